#include "tests/sim/commands.h"

#include <stdlib.h>

#include "common/wire/link.h"
#include "tests/sim/faults.h"
#include "tests/sim/hosts.h"

enum { LONGEST_LIFE_IF_KILLED_MS = 40 };

struct command {
    struct link *link;
    struct command_history *history;
    bool awaits_roster, forgets;
    uint32_t first; /* the host with which an addition's list begins */
    struct event *kill;
};

bool commands_are_idle(void)
{
    FOR_EACH_COMMAND (command)
        if (!command->ended_at)
            return false;
    return true;
}

static void leave(struct command *command)
{
    TRACE("query %d ends, obeyed by hosts %#x", command->history->kind, command->history->obeyed);
    command->history->ended_at = world.now;
    command->history->alive_at_end = hosts_alive();
    link_destroy(command->link);
    loop_free(&command->kill);
    free(command);
}

static void post(struct command *command, struct msg *msg)
{
    link_send(command->link, msg_bytes(msg));
    msg_release(msg);
}

static void ask(struct command *command, struct query query)
{
    struct msg question = msg_begin(MSG_QUERY, 1 + (uint64_t)random_below(UINT32_MAX));
    query_put(&question, &query);
    post(command, &question);
}

static void take_ping(struct command_history *ping, struct msg_reader *msg)
{
    uint32_t id = msg_get_u32(msg), host = history.daemons[id].host;
    EXPECT(!(ping->obeyed & HOST(host)) || ping->ids[host] != id, "h%u answers a ping twice", host);
    ping->obeyed |= HOST(host);
    ping->ids[host] = id;
}

static void take_halt_record(struct command_history *command, struct halt_record record)
{
    if (record.outcome == HALT_OBEYED || record.outcome == HALT_UNDER_WAY)
        command->obeyed |= HOST(history.daemons[record.id].host);
    else if (record.outcome != HALT_GONE)
        command->blamed |= HOST(host_named(record.name));
}

/* A host that is down gets no order, but the root can forget it. */
static void take_roster(struct command *command, struct msg_reader *msg)
{
    struct command_history *own = command->history;
    command->awaits_roster = false;
    if (msg_has_more(msg))
        roster_heading_get(msg);
    while (msg_has_more(msg)) {
        struct host_record host = host_record_get(msg);
        bool forgets = host.state == HOST_DOWN && own->kind == QUERY_RETIRE;
        if ((host.state == HOST_UP || host.state == HOST_DRAINING || forgets) &&
            host_named(host.name) == own->subject) {
            own->subject_id = host.id;
            command->forgets = forgets;
        }
    }
    if (!own->subject_id) {
        leave(command);
        return;
    }
    fault_note_delay(own);
    ask(command, (struct query){command->forgets ? QUERY_FORGET : own->kind, own->subject_id});
}

static void take_addition(struct command *command, struct msg_reader *msg)
{
    static const char *const words[] = {"has started", "was up", "has failed", "is undone"};
    struct command_history *own = command->history;
    own->refusal = phrase_format("%s", addition_heading_get(msg).refusal);
    for (uint32_t i = 0; i < MOST_HOSTS && !*own->refusal.text; i++) {
        uint32_t host = (command->first + i) % MOST_HOSTS;
        if (!(own->addition.hosts & HOST(host)))
            continue;
        struct addition_outcome outcome = addition_outcome_get(msg);
        TRACE("h%u %s, as daemon %u. %s", host, words[outcome.result], outcome.id, outcome.reason);
        EXPECT(outcome.id < MOST_IDS && outcome.slots == history.scenario.slots[host],
               "h%u is added with %u slots", host, outcome.slots);
        own->results[outcome.result] |= HOST(host);
        own->ids[host] = outcome.id;
        struct daemon_history *daemon = &history.daemons[outcome.id];
        if (outcome.result <= ADDITION_WAS_UP && !daemon->promised_at)
            daemon->promised_at = world.now;
    }
    EXPECT(!msg->malformed && !msg_has_more(msg), "an addition's report is malformed");
}

static int on_received(void *context, struct msg_reader *msg, struct error *error)
{
    struct command *command = context;
    enum query_kind kind = command->history->kind;
    if (msg->type != MSG_REPORT)
        return 0;
    if (command->awaits_roster) {
        take_roster(command, msg);
        return 0;
    }
    command->history->has_report = kind != QUERY_ADD || msg_has_more(msg);
    while (msg_has_more(msg)) {
        if (kind == QUERY_PING)
            take_ping(command->history, msg);
        else if (kind == QUERY_ADD)
            take_addition(command, msg);
        else if (command->forgets)
            command->history->obeyed |= HOST(history.daemons[msg_get_u32(msg)].host);
        else if (kind == QUERY_JOBS)
            world_fail("job number %u is still listed", job_record_get(msg).number);
        else
            take_halt_record(command->history, halt_record_get(msg));
    }
    leave(command);
    return 0;
}

static void on_closed(void *command, const char *why)
{
    leave(command);
}

static struct command *begin(uint32_t host, enum query_kind kind)
{
    static const struct link_ops ops = {on_received, on_closed};
    int fd = hosts_open_console(host);
    if (fd < 0)
        return NULL;
    struct command *command = mem_new(struct command);
    *command = (struct command){
        link_create(&world.outside.loop, (struct link_fds){fd, fd}, NULL, &ops, command),
        &history.commands[history.command_count++]};
    *command->history = (struct command_history){kind,
                                                 host,
                                                 .origin = hosts_console_id(host),
                                                 .began_at = world.now,
                                                 .members = hosts_members(),
                                                 .down = hosts_down()};
    struct msg hello = msg_begin(MSG_HELLO, 0);
    msg_put_number(&hello, PROTOCOL_VERSION);
    post(command, &hello);
    return command;
}

const struct command_history *commands_give(uint32_t host, enum query_kind kind, uint32_t subject)
{
    struct command *command = begin(host, kind);
    if (!command)
        return NULL;
    TRACE("h%u is given query %d, about h%u", host, kind, subject);
    struct command_history *own = command->history;
    bool has_subject = kind == QUERY_RETIRE || kind == QUERY_DRAIN;
    own->subject = subject;
    /* Where the id is known, the order can come at steps at which a roster would be held back. */
    command->awaits_roster = has_subject && scenario_reshapes(&history.scenario);
    own->subject_id = has_subject && !command->awaits_roster ? subject : 0;
    ask(command, (struct query){command->awaits_roster ? QUERY_ROSTER : kind, own->subject_id});
    return own;
}

static void on_killed(evutil_socket_t fd, short what, void *command)
{
    leave(command);
}

void commands_add(uint32_t host, const struct addition_plan *plan)
{
    struct command *command = begin(host, QUERY_ADD);
    if (!command)
        return;
    TRACE("h%u is told to add hosts %#x%s", host, plan->hosts,
          plan->keeps_going ? ", and to keep going" : "");
    command->history->addition = *plan;
    command->first = random_below(MOST_HOSTS);
    char names[MOST_HOSTS][16];
    struct orders_host hosts[MOST_HOSTS];
    struct addition_request request = {plan->keeps_going, .hosts = hosts};
    for (uint32_t i = 0; i < MOST_HOSTS; i++) {
        uint32_t added = (command->first + i) % MOST_HOSTS;
        /* A host of the boot keeps its slots. */
        uint32_t slots = added < history.scenario.host_count ? 0 : history.scenario.slots[added];
        snprintf(names[i], sizeof names[i], "h%u", added);
        if (plan->hosts & HOST(added))
            hosts[request.count++] = (struct orders_host){names[i], .slots = slots};
    }
    struct msg fields = {0};
    addition_request_put(&fields, &request);
    ask(command,
        (struct query){QUERY_ADD, command->history->origin, .addition = msg_bytes(&fields)});
    msg_release(&fields);
    if (!plan->is_killed)
        return;
    command->kill = loop_timer(&world.outside.loop, on_killed, command);
    loop_after(command->kill, random_below(LONGEST_LIFE_IF_KILLED_MS));
}
