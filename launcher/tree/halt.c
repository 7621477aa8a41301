#include "launcher/tree/halt.h"

#include <poll.h>
#include <stdio.h>
#include <stdlib.h>

#include "launcher/hosts/host_source.h"
#include "launcher/tree/roster.h"

enum { FIRST_LOOK_MS = 10, LOOK_AGAIN_MS = 250 };

/* What a halt's report says of one daemon. */
struct fate {
    bool is_stopped, is_gone;
    const char *name, *fault; /* as its neighbour has them */
    bool is_named;
};

struct fates {
    struct fate *of; /* by id */
    uint32_t count;
    bool has_met_other_halt;
};

static struct fates read_fates(struct msg_reader report, uint32_t known)
{
    struct fates fates = {.count = known};
    for (struct msg_reader copy = report; msg_has_more(&copy);) {
        uint32_t id = halt_record_get(&copy).id;
        fates.count = MAX(fates.count, id + 1);
    }
    fates.of = mem_array(fates.count, sizeof *fates.of);
    while (msg_has_more(&report)) {
        struct halt_record record = halt_record_get(&report);
        struct fate *fate = &fates.of[record.id];
        fates.has_met_other_halt |= record.outcome == HALT_UNDER_WAY;
        fate->is_stopped |= record.outcome == HALT_OBEYED || record.outcome == HALT_UNDER_WAY;
        fate->is_gone |= record.outcome == HALT_GONE;
        if (record.outcome == HALT_UNANSWERED || record.outcome == HALT_STALLED) {
            fate->name = record.name;
            fate->fault = record.outcome == HALT_STALLED ? "its daemon is stalled"
                                                         : "its daemon does not answer";
        }
    }
    return fates;
}

/* Why the host may still have a daemon, or NULL. Its parent has been judged. */
static const char *judge(const struct fates *fates, const struct host_record *host)
{
    const struct fate *fate = &fates->of[host->id];
    if (fate->is_stopped)
        return NULL;
    if (fate->fault || fate->is_gone || host->state == HOST_RETIRED)
        return fate->fault;
    bool was_up = host->state == HOST_UP || host->state == HOST_DRAINING;
    bool is_beyond = host->parent < host->id && fates->of[host->parent].is_named;
    return (is_beyond && (was_up || host->is_orphaned)) || (was_up && !fates->has_met_other_halt)
               ? "the halt has not reached it"
               : NULL;
}

/* Without the root's roster, only the neighbours of those that have stopped are known. */
static int name_the_rest(const struct tree_client *client, const struct roster *roster,
                         struct msg_reader report, struct error *error)
{
    struct fates fates = read_fates(report, roster->count);
    uint32_t left = 0;
    for (uint32_t id = 0; id < fates.count; id++) {
        struct host_record host = {id, .state = HOST_DOWN, .name = fates.of[id].name};
        if (id < roster->count && roster->hosts[id].name)
            host = roster->hosts[id];
        const char *fault = judge(&fates, &host);
        if (!fault)
            continue;
        fprintf(stderr, "pando: cannot stop %s%s: %s\n", error_excerpt(host.name).text,
                roster->count ? "" : ", or any host beyond it", fault);
        fates.of[id].is_named = true;
        left++;
    }
    bool has_root = roster->count || fates.has_met_other_halt ||
                    (fates.count && (fates.of[0].is_stopped || fates.of[0].is_gone));
    free(fates.of);
    if (!left && has_root)
        return 0;
    return error_set(error,
                     "the tree '%s' is halted only in part; its other daemons exit once they run "
                     "and find the root gone",
                     client->name);
}

int tree_halt_later(struct tree_client *client, struct error *error)
{
    struct own_name machine;
    struct error silence = *error;
    if (host_source_own_name(&machine, error) < 0 ||
        tree_client_send_query(client, (struct query){QUERY_HALT}, error) < 0)
        return -1;
    return error_set(error, "cannot stop %s, or any host beyond it: %s; it halts when it wakes",
                     machine.text, silence.text);
}

/* The roster says whom to expect, and waits for hosts that are between parents. */
int tree_halt(struct tree_client *client, struct error *error)
{
    struct roster roster;
    struct msg_reader report;
    int result = roster_fetch(&roster, client, error);
    if (result < 0)
        roster_release(&roster);
    if (client->is_silent)
        return tree_halt_later(client, error);
    if (!client->has_gone &&
        tree_client_ask_some(client, (struct query){QUERY_HALT}, &report, error) == 0)
        result = name_the_rest(client, &roster, report, error);
    else
        result = client->farewell == FAREWELL_HALTS ? 0 : -1;
    roster_release(&roster);
    return result;
}

static bool has_left(const struct roster *roster, uint32_t id)
{
    return id >= roster->count || !roster->hosts[id].name ||
           roster->hosts[id].state == HOST_RETIRED;
}

/* Returns whether the root has taken out that host, as it does if that is down. */
static int forget(struct tree_client *client, uint32_t id, struct error *error)
{
    struct msg_reader report;
    return tree_client_ask(client, (struct query){QUERY_FORGET, id}, &report, error) < 0
               ? -1
               : msg_has_more(&report);
}

/* Another command may have taken the host out meanwhile. */
static int explain_silence(struct tree_client *client, enum query_kind kind,
                           const struct host_record *host, struct error *error)
{
    const char *verb = kind == QUERY_DRAIN ? "drain" : "stop";
    if (client->gap)
        return error_set(error, "cannot %s %s: %s", verb, host->name, client->gap);
    struct roster now = {0};
    bool is_out =
        roster_fetch_host(&now, client, host->name, error) == 0 && has_left(&now, host->id);
    roster_release(&now);
    if (is_out)
        return 0;
    return error_set(error, "cannot %s %s: its daemon does not answer; %s", verb, host->name,
                     kind == QUERY_RETIRE && forget(client, host->id, error) > 0
                         ? "it is out of the tree, and exits when it wakes"
                         : "it may yet obey when it wakes");
}

struct target {
    uint32_t id;
    struct phrase name; /* as the tree spells it */
};

/* Gives the order to that host's daemon, and notes who that is. */
static int order(struct tree_client *client, enum query_kind kind, const char *name,
                 struct target *target, struct error *error)
{
    struct roster roster;
    struct msg_reader report;
    int result = roster_fetch(&roster, client, error);
    const struct host_record *host = result < 0 ? NULL : roster_find(&roster, name);
    bool is_down = host && host->state == HOST_DOWN;
    int is_forgotten = is_down && kind == QUERY_DRAIN ? forget(client, host->id, error) : 0;
    if (is_forgotten)
        result = MIN(is_forgotten, 0);
    else if (is_down && kind == QUERY_RETIRE)
        result = error_set(error,
                           "no host %s is up in the tree '%s'; --drain takes out one that is down",
                           host->name, client->name);
    else if (result == 0 && (!host || host->state == HOST_STARTING || host->state == HOST_RETIRED))
        result = error_set(error, "no host %s is up in the tree '%s'", error_excerpt(name).text,
                           client->name);
    else if (result == 0 && host->id == 0)
        result = error_set(error, "%s is the tree's root, and goes only with the whole tree",
                           host->name);
    if (result == 0)
        *target = (struct target){host->id, phrase_format("%s", host->name)};
    if (result == 0 && !is_forgotten)
        result = tree_client_ask_some(client, (struct query){kind, host->id}, &report, error);
    if (result == 0 && !is_forgotten && !msg_has_more(&report))
        result = explain_silence(client, kind, host, error);
    roster_release(&roster);
    return result;
}

static bool has_own_host_left(const struct tree_client *client, uint32_t id)
{
    return client->daemon == id && client->farewell == FAREWELL_RETIRES;
}

int tree_retire(struct tree_client *client, const char *name, struct error *error)
{
    struct target target = {0};
    return order(client, QUERY_RETIRE, name, &target, error) == 0 ||
                   has_own_host_left(client, target.id)
               ? 0
               : -1;
}

/* Returns whether the host has left, or -1 if to wait is of no use. */
static int look_at_drain(struct tree_client *client, const char *name, uint32_t id,
                         struct error *error)
{
    struct roster roster;
    int result = roster_fetch_host(&roster, client, name, error);
    const struct host_record *host = result < 0 ? NULL : &roster.hosts[id % roster.count];
    if (!host && !strstr(error->text, FAREWELL_OF_HALT))
        error_format_prefix(error, "cannot wait for %s, whose drain goes on",
                            error_excerpt(name).text);
    else if (host && has_left(&roster, id))
        result = 1;
    else if (host && host->state == HOST_DOWN)
        result = error_set(error, "%s is down, and its drain goes on if it comes back: %s",
                           host->name, error_one_line(host->reason).text);
    else if (host && host->state == HOST_DRAINING && *host->reason)
        result = error_set(error,
                           "%s takes no new jobs, but has to stay: %s; it leaves once the hosts "
                           "below it are drained or halted",
                           host->name, error_one_line(host->reason).text);
    roster_release(&roster);
    return result;
}

int tree_drain(struct tree_client *client, const char *name, struct error *error)
{
    struct target target = {0};
    int result = order(client, QUERY_DRAIN, name, &target, error);
    for (int pause_ms = FIRST_LOOK_MS; result == 0; pause_ms = MIN(2 * pause_ms, LOOK_AGAIN_MS)) {
        (void)poll(NULL, 0, pause_ms); /* to wake early does no harm */
        result = look_at_drain(client, target.name.text, target.id, error);
    }
    return result > 0 || has_own_host_left(client, target.id) ? 0 : -1;
}
