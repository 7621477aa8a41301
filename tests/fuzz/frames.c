/* Frames and all that they hold. The first byte chooses between a link, a handshake, and damage to
 * a valid job or to valid orders. */
#include <sodium.h>
#include <sys/socket.h>

#include "common/wire/findings.h"
#include "common/wire/job_spec.h"
#include "common/wire/mail.h"
#include "common/wire/query.h"
#include "common/wire/timings.h"
#include "kvs/store.h"
#include "pm/tree/handshake.h"
#include "tests/fuzz/fuzz.h"

static void decode_job(struct msg_reader msg)
{
    struct error error = {""};
    struct job_spec spec;
    if (succeeded(job_spec_decode(&spec, &msg, &error), &error)) {
        job_spec_daemon_of(&spec, spec.placement.size - 1);
        require(job_spec_app_of(&spec, spec.placement.size - 1) < spec.app_count);
    }
    job_spec_release(&spec);
}

static void decode_events(struct bytes encoded)
{
    struct log_events events = log_events_sorted(encoded);
    for (size_t i = 0; i < events.count; i++) {
        struct log_line line = log_event_format(&events.list[i], true);
        for (const char *at = line.text; at[1]; at++)
            require(*at >= ' ' && *at <= '~');
    }
    free(events.list);
}

static int decode(void *context, struct msg_reader *msg, struct error *unused)
{
    struct error error = {""};
    struct orders orders = {0};
    struct mail mail;
    struct findings findings = {0};
    struct timings timings = {0};
    struct msg again = {0};
    if (msg->type == MSG_JOB)
        decode_job(*msg);
    else if (msg->type == MSG_ORDERS)
        succeeded(orders_decode(&orders, msg, &error), &error);
    else if (msg->type == MSG_MAIL && succeeded(mail_decode(&mail, msg, &error), &error))
        succeeded(name_request_decode(&(struct name_request){0}, mail.body, &error), &error);
    else if (msg->type == MSG_FINDINGS &&
             succeeded(findings_get(&findings, msg, 1000, &error), &error))
        findings_put(&again, &findings);
    else if (msg->type == MSG_KVS_GROUP_FENCE)
        succeeded(kvs_group_fence_decode(&(struct kvs_group_fence){0}, msg, &error), &error);
    else if (msg->type == MSG_DONE && succeeded(timings_get(&timings, msg, &error), &error))
        timings_put(&again, &timings);
    else if (msg->type == MSG_LOG)
        decode_events(msg_rest(msg));
    else if (msg->type == MSG_QUERY)
        require(query_get(msg).kind < QUERY_KIND_COUNT);
    else if (msg->type == MSG_HOST_STATE)
        require(host_record_get(msg).state < HOST_STATE_COUNT);
    else if (msg->type == MSG_REPORT)
        require(job_record_get(msg).alias && check_record_get(msg).text);
    orders_release(&orders);
    findings_release(&findings);
    timings_release(&timings);
    msg_release(&again);
    return 0;
}

static void on_closed(void *loop, const char *why)
{
    require(*why);
    event_base_loopbreak(loop);
}

static void on_handshake_ended(void *loop, struct handshake *handshake, const char *fault)
{
    require(fault);
    on_closed(loop, fault);
}

static void stream(struct bytes input, bool to_handshake)
{
    static const struct link_ops ops = {decode, on_closed};
    static const struct orders orders = {.host_count = 1};
    int pair[2];
    struct event_base *loop = loop_create(false, &(struct error){""});
    require(loop && sodium_init() >= 0 &&
            socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, pair) == 0);
    require(write(pair[1], input.data, input.size) >= 0 && shutdown(pair[1], SHUT_WR) == 0);
    struct link_fds fds = {pair[0], pair[0]};
    struct handshake *handshake =
        to_handshake ? handshake_start(loop, fds, NULL, &orders, on_handshake_ended, loop) : NULL;
    struct link *link = to_handshake ? NULL : link_create(loop, fds, NULL, &ops, loop);
    require(event_base_dispatch(loop) == 0);
    handshake_destroy(handshake);
    link_destroy(link);
    fd_close(&pair[1]);
    event_base_free(loop);
}

static struct msg valid_job(void)
{
    const char *words[] = {"A=b", "c", NULL};
    struct job_app app = {6, words, "/", "", true, words, words};
    return job_spec_encode(
        &(struct job_spec){.id = 1,
                           .apps = &app,
                           .app_count = 1,
                           .environment = words,
                           .binding = {.cpu_list = "", .cpu_map = ""},
                           .placement = {6, 6, 3, 1, &(struct placement_block){0, 3, 2}},
                           .nodes = {&(struct daemon_run){1, 3}, 1}});
}

static struct msg valid_orders(void)
{
    struct orders_host hosts[] = {{"a", "", 22, 1}, {"b", "me", 0, 2}};
    return orders_encode(
        &(struct orders){{{0}, STARTER_SSH, "ssh", "pandod", "", "/tmp", "", "", "", "", 2, 1000},
                         1,
                         &(struct contact){0, 1, (const char *[]){"::1", NULL}},
                         1,
                         hosts,
                         2});
}

static void damage(struct msg msg, struct bytes input)
{
    struct error error = {""};
    struct msg_reader reader;
    for (size_t i = 0; i + 1 < input.size; i += 2)
        msg.data[(unsigned char)input.data[i] % msg.size] = input.data[i + 1];
    if (succeeded(msg_open(&reader, msg_bytes(&msg), &error), &error))
        decode(NULL, &reader, &error);
    msg_release(&msg);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (!size)
        return 0;
    struct bytes rest = {(const char *)data + 1, size - 1};
    if (*data % 4 == 1 || *data % 4 == 2)
        damage(*data % 4 == 1 ? valid_job() : valid_orders(), rest);
    else
        stream(rest, *data % 4 == 3);
    return 0;
}
