#include "launcher/tree/log_fetch.h"

#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/random.h>

#include "common/console_address.h"
#include "launcher/hosts/allocation.h"

enum { MOST_CRASH_BYTES = 64 << 10, MOST_CRASHES = 8, REPORT_WAIT_MS = 1000, LOOK_AGAIN_MS = 50 };

int log_ask(struct tree_client *client, struct log_query query, struct error *error)
{
    uint64_t id;
    if (getrandom(&id, sizeof id, 0) != sizeof id)
        return error_errno(error, "cannot make a query's id");
    struct msg msg = msg_begin(MSG_LOG_QUERY, id);
    log_query_put(&msg, &query);
    return tree_client_send(client, &msg, error);
}

int log_await(struct tree_client *client, struct log_report *report, struct error *error)
{
    struct msg_reader msg;
    do {
        if (tree_client_receive(client, &msg, error) < 0)
            return -1;
    } while (msg.type != MSG_LOG_REPORT);
    *report = log_report_get(&msg);
    return msg_end(&msg, error);
}

int log_fetch(struct tree_client *client, struct log_query query, struct log_report *report,
              struct error *error)
{
    return log_ask(client, query, error) < 0 ? -1 : log_await(client, report, error);
}

void log_print(struct bytes events, bool with_date, FILE *out)
{
    struct log_events sorted = log_events_sorted(events);
    for (size_t i = 0; i < sorted.count; i++)
        fputs(log_event_format(&sorted.list[i], with_date).text, out);
    free(sorted.list);
}

static int open_crash(const char *tree)
{
    struct console_address address;
    struct error unused;
    if (console_address_make(&address, tree_console_base(), tree, allocation_find().tag, &unused) <
        0)
        return -1;
    int directory = console_address_open_directory(&address, &unused);
    struct phrase path = console_address_crash_path(&address);
    int fd = directory < 0 ? -1 : open(path.text, O_RDONLY | O_CLOEXEC);
    fd_close(&directory);
    return fd;
}

/* The keeper may be writing it just now. Its own event comes last. */
bool log_read_crash(const char *tree, struct msg *events)
{
    char *content = mem_resize(NULL, MOST_CRASH_BYTES);
    int fd = open_crash(tree);
    ssize_t size = fd < 0 ? 0 : read(fd, content, MOST_CRASH_BYTES);
    struct log_events found = log_events_sorted((struct bytes){content, (size_t)MAX(size, 0)});
    bool is_whole = found.count && found.list[found.count - 1].topic == LOG_OF_CRASH;
    for (size_t i = 0; is_whole && i < found.count; i++)
        log_event_put(events, &found.list[i]);
    fd_close(&fd);
    free(found.list);
    free(content);
    return is_whole;
}

static bool fetch_crashes(struct tree_client *client, uint64_t since_ns, struct msg *events)
{
    struct log_report report;
    struct error unused;
    if (log_fetch(client, (struct log_query){LOG_CRASHES, LOG_DETAIL}, &report, &unused) < 0)
        return false;
    struct log_events all = log_events_sorted(report.events);
    uint64_t age_ns = clock_ns() - since_ns;
    const struct log_event *end = all.list + all.count;
    unsigned crashes = 0;
    for (const struct log_event *crash = all.list; crash < end && crashes < MOST_CRASHES; crash++) {
        if (crash->topic != LOG_OF_CRASH || crash->time_ns + age_ns < report.now_ns)
            continue;
        crashes++;
        for (const struct log_event *event = all.list; event <= crash; event++)
            if (event->has_crashed && text_is(event->host, crash->host))
                log_event_put(events, event);
    }
    free(all.list);
    return crashes;
}

void log_print_crashes(struct tree_client *client, uint64_t since_ns)
{
    struct msg events = {0};
    if (fetch_crashes(client, since_ns, &events))
        log_print(msg_bytes(&events), false, stderr);
    msg_release(&events);
}

void log_explain_loss(const char *tree, bool is_own_daemon, uint64_t since_ns)
{
    struct tree_client client = {.socket = -1};
    struct msg events = {0};
    struct error unused;
    bool may_ask = !is_own_daemon && tree_client_open(&client, tree, &unused) == 0;
    uint64_t end_ns = clock_ns() + (uint64_t)REPORT_WAIT_MS * 1000000;
    while (!(may_ask ? fetch_crashes(&client, since_ns, &events) : log_read_crash(tree, &events)) &&
           clock_ns() < end_ns && poll(NULL, 0, LOOK_AGAIN_MS) == 0)
        continue;
    log_print(msg_bytes(&events), false, stderr);
    msg_release(&events);
    tree_client_close(&client);
}
