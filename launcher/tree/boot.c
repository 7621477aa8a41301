#include "launcher/tree/boot.h"

#include <stdlib.h>

#include "common/memory.h"
#include "common/wire/orders.h"
#include "launcher/hosts/host_source.h"
#include "launcher/tree/boot_log.h"
#include "launcher/tree/halt.h"
#include "launcher/tree/log_fetch.h"
#include "launcher/tree/root_daemon.h"
#include "launcher/tree/roster.h"

enum { STALL_MARGIN_MS = 5000, HALT_WAIT_MS = 5000 };

struct progress {
    enum host_state *states; /* by daemon id; one that has failed stays down */
    uint32_t count, up, failed;
    bool has_seen_loss;
    bool is_shown, names_faults, has_told_of_deployment;
    struct boot_log log;
};

static void show(const struct progress *progress)
{
    if (progress->is_shown)
        fprintf(stderr, "\r\033[Kpando: %u of %u daemons up", progress->up, progress->count);
}

static void hide(const struct progress *progress)
{
    if (progress->is_shown)
        fputs("\r\033[K", stderr);
}

static void note(struct progress *progress, uint32_t id, const char *fault)
{
    if (id >= progress->count || progress->states[id] == HOST_DOWN ||
        (progress->states[id] == HOST_UP && !fault))
        return;
    bool is_loss = progress->states[id] == HOST_UP;
    progress->has_seen_loss |= is_loss;
    progress->up += !fault - is_loss;
    progress->states[id] = fault ? HOST_DOWN : HOST_UP;
    progress->failed += fault != NULL;
    if (fault && progress->names_faults) {
        hide(progress);
        fprintf(stderr, "pando: %s\n", error_one_line(fault).text);
    }
    show(progress);
}

static void tell_of_deployment(struct progress *progress, const char *taker)
{
    if (!*taker || !progress->names_faults || progress->has_told_of_deployment)
        return;
    progress->has_told_of_deployment = true;
    hide(progress);
    fprintf(stderr, "pando: " DEPLOYMENT_NOTICE "\n", error_excerpt(taker).text);
}

/* Hosts whose starter has died are not reported by anyone. Other logins have deadlines. */
static int give_up_on_the_rest(struct progress *progress, struct tree_client *client,
                               struct error *error)
{
    struct roster roster;
    int result = roster_fetch(&roster, client, error);
    for (uint32_t id = 0; result == 0 && id < MIN(roster.count, progress->count); id++) {
        struct error fault;
        error_format(&fault, HOST_WITHOUT_STARTER, roster.hosts[id].name);
        if (progress->states[id] == HOST_STARTING)
            note(progress, id, roster.hosts[id].state == HOST_UP ? NULL : fault.text);
    }
    roster_release(&roster);
    return result;
}

static int follow(struct progress *progress, struct tree_client *client, struct error *error)
{
    for (uint64_t last_news = clock_ns(); progress->up + progress->failed < progress->count;) {
        struct msg_reader msg;
        if (boot_log_receive(&progress->log, client, &msg, error) < 0)
            return -1;
        if (msg.type == MSG_HELLO) {
            note(progress, 0, NULL);
        } else if (msg.type == MSG_HOST_STATE) {
            struct host_record host = host_record_get(&msg);
            tell_of_deployment(progress, host.taker);
            note(progress, host.id, host.state == HOST_UP ? NULL : host.reason);
            last_news = clock_ns();
        } else if (progress->has_seen_loss &&
                   (clock_ns() - last_news) / 1000000 > client->timeout_ms + STALL_MARGIN_MS) {
            return boot_log_await(&progress->log, client, error) < 0
                       ? -1
                       : give_up_on_the_rest(progress, client, error);
        }
    }
    return 0;
}

static int grow(struct tree_client *client, struct root_daemon *root, struct progress *progress,
                struct error *error)
{
    client->socket = root->socket;
    progress->count = root->daemon_count;
    progress->states = mem_array(progress->count, sizeof *progress->states);
    progress->is_shown = isatty(STDERR_FILENO) && !progress->log.verbosity;
    bool has_grown = tree_client_send(client, &root->orders, error) == 0 &&
                     tree_client_say_hello(client, error) == 0 &&
                     follow(progress, client, error) == 0;
    hide(progress);
    free(progress->states);
    has_grown = has_grown && boot_log_end(&progress->log, client,
                                          progress->failed && progress->names_faults, error) == 0;
    return has_grown ? 0 : root_daemon_explain(root, error);
}

static int keep_or_halt(struct tree_client *client, const struct progress *progress,
                        bool keep_going, struct error *error)
{
    if (progress->failed && !keep_going)
        return tree_halt(client, error) < 0 ? -1
                                            : error_set(error,
                                                        "the tree is halted, as %u of its hosts "
                                                        "failed; --keep-going boots without them",
                                                        progress->failed);
    struct msg keep = msg_begin(MSG_KEEP, 0);
    if (progress->is_shown)
        fprintf(stderr, "pando: the tree '%s' is up, with %u daemons\n", client->name,
                progress->up);
    return tree_client_send(client, &keep, error);
}

int tree_boot(const struct tree_options *options, struct host_list *hosts, bool keep_going,
              enum log_level verbosity, struct error *error)
{
    struct tree_client client;
    int result = tree_client_find(&client, options->name, error);
    if (result == 0 && client.socket >= 0)
        result = error_set(
            error, "the tree '%s' runs already; halt it, choose another --name, or give --add",
            client.name);
    tree_client_close(&client);
    struct root_daemon root;
    if (result < 0 || host_source_confine(hosts, options, error) < 0 ||
        root_daemon_start(&root, options, client.name, hosts, hosts->count, -1, error) < 0)
        return -1;
    struct progress progress = {.names_faults = true, .log = {verbosity}};
    client.timeout_ms = (uint32_t)options->timeout_ms;
    bool has_grown = grow(&client, &root, &progress, error) == 0;
    result = has_grown ? keep_or_halt(&client, &progress, keep_going, error) : -1;
    if (result < 0 && client.farewell == FAREWELL_HALTS &&
        !(has_grown && progress.failed && !keep_going))
        error_format(error, "the tree '%s' was halted before its boot had ended", client.name);
    tree_client_close(&client);
    root_daemon_await(&root, result < 0 ? HALT_WAIT_MS : 0);
    struct msg crash = {0};
    if (client.has_gone && log_read_crash(client.name, &crash))
        log_print(msg_bytes(&crash), false, stderr);
    msg_release(&crash);
    return result;
}

int tree_visit(const struct tree_options *options, struct host_list *hosts, tree_visit_fn *visit,
               void *context, struct error *error)
{
    const char *name = ROOT_DAEMON_VISIT;
    struct tree_client client = {.name = name, .timeout_ms = (uint32_t)options->timeout_ms};
    struct root_daemon root;
    if (host_source_confine(hosts, options, error) < 0 ||
        root_daemon_start(&root, options, name, hosts, hosts->count, -1, error) < 0)
        return -1;
    int result = grow(&client, &root, &(struct progress){0}, error) < 0
                     ? -1
                     : visit(context, &client, error);
    if (result >= 0 && tree_halt(&client, error) < 0)
        result = -1;
    tree_client_close(&client);
    root_daemon_await(&root, HALT_WAIT_MS);
    return result;
}
