/* It follows the hosts as launcher/tree/boot.c does. */
#include "tests/sim/boot.h"

#include "common/wire/link.h"
#include "tests/sim/checks.h"
#include "tests/sim/hosts.h"

enum { STALL_MARGIN_MS = 5000 };

static struct boot {
    struct link *link;
    struct event *silence;
    host_set up, failed;
    bool has_seen_loss, has_given_up;
} boot;

bool boot_is_running(void)
{
    return boot.link;
}

struct msg boot_write_orders(void)
{
    const struct scenario *scenario = &history.scenario;
    char names[MOST_HOSTS][16];
    struct orders_host hosts[MOST_HOSTS];
    for (uint32_t i = 0; i < scenario->host_count; i++) {
        snprintf(names[i], sizeof names[i], "h%u", i);
        hosts[i] = (struct orders_host){names[i], .slots = scenario->slots[i], .position = i};
    }
    return orders_encode(&(struct orders){.settings = {.starter = STARTER_SSH,
                                                       .remote_shell = "rsh",
                                                       .daemon_path = "pandod",
                                                       .name = scenario->is_booted ? "sim" : "",
                                                       .console_base = "/",
                                                       .fanout = scenario->fanout,
                                                       .timeout_ms = HOST_TIMEOUT_MS},
                                          .hosts = hosts,
                                          .host_count = scenario->host_count,
                                          .dormant_count = scenario->dormant_count});
}

static void post(struct msg msg)
{
    link_send(boot.link, msg_bytes(&msg));
    msg_release(&msg);
}

static void leave(void)
{
    link_destroy(boot.link);
    loop_free(&boot.silence);
    boot = (struct boot){0};
}

static void keep(void)
{
    TRACE("the boot ends, with hosts %#x up", boot.up);
    history.booted_at = world.now;
    FOR_EACH_HOST (host, boot.up)
        history.daemons[host].promised_at = world.now;
    FOR_EACH_HOST (host, history.harm_count ? 0 : HOST(history.scenario.host_count) - 1)
        EXPECT(boot.up & HOST(host) || history.scenario.flaws[host] == FLAW_DOWN ||
                   check_told_to_leave(QUERY_DRAIN, world.now) & HOST(host),
               "h%u does not boot", host);
    post(msg_begin(MSG_KEEP, 0));
    leave();
}

static void note(struct host_record host)
{
    boot.has_seen_loss |= host.state != HOST_UP && boot.up & HOST(host.id);
    boot.failed |= host.state == HOST_UP ? 0 : HOST(host.id);
    boot.up = (boot.up | HOST(host.id)) & ~boot.failed;
}

static void on_silence(evutil_socket_t fd, short what, void *context)
{
    struct msg msg = msg_begin(MSG_QUERY, 1);
    query_put(&msg, &(struct query){QUERY_ROSTER});
    post(msg);
    boot.has_given_up = true;
}

static int on_received(void *context, struct msg_reader *msg, struct error *error)
{
    if (msg->type == MSG_HELLO) {
        note((struct host_record){0, .state = HOST_UP});
    } else if (msg->type == MSG_HOST_STATE && !boot.has_given_up) {
        note(host_record_get(msg));
        if (boot.has_seen_loss)
            loop_after(boot.silence, HOST_TIMEOUT_MS + STALL_MARGIN_MS);
    } else if (msg->type == MSG_REPORT && msg_has_more(msg)) {
        for (roster_heading_get(msg); msg_has_more(msg);)
            note(host_record_get(msg));
    }
    if ((boot.up | boot.failed) == HOST(history.scenario.host_count) - 1)
        keep();
    return 0;
}

static void on_closed(void *context, const char *why)
{
    EXPECT(check_may_leave(0, world.now), "the boot loses its root");
    leave();
}

void boot_begin(void)
{
    static const struct link_ops ops = {on_received, on_closed};
    int fd = hosts_start_root();
    boot.link = link_create(&world.outside.loop, (struct link_fds){fd, fd}, NULL, &ops, NULL);
    boot.silence = loop_timer(&world.outside.loop, on_silence, NULL);
    struct msg hello = msg_begin(MSG_HELLO, 0);
    msg_put_number(&hello, PROTOCOL_VERSION);
    post(boot_write_orders());
    post(hello);
}
