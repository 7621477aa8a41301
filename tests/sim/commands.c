#include "tests/sim/commands.h"

#include <stdlib.h>

#include "common/wire/link.h"
#include "tests/sim/hosts.h"

struct command {
    struct link *link;
    struct command_history *history;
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
    free(command);
}

static void take_ping(struct command_history *ping, struct msg_reader *msg)
{
    uint32_t host = msg_get_u32(msg);
    EXPECT(!(ping->obeyed & HOST(host)), "h%u answers a ping twice", host);
    ping->obeyed |= HOST(host);
}

static void take_halt_record(struct command_history *command, struct halt_record record)
{
    if (record.outcome == HALT_OBEYED || record.outcome == HALT_UNDER_WAY)
        command->obeyed |= HOST(record.id);
    else if (record.outcome != HALT_GONE)
        command->blamed |= HOST(record.id);
}

static int on_received(void *context, struct msg_reader *msg, struct error *error)
{
    struct command *command = context;
    if (msg->type != MSG_REPORT)
        return 0;
    command->history->has_report = true;
    while (msg_has_more(msg)) {
        if (command->history->kind == QUERY_PING)
            take_ping(command->history, msg);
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

static void post(struct command *command, struct msg *msg)
{
    link_send(command->link, msg_bytes(msg));
    msg_release(msg);
}

const struct command_history *commands_give(uint32_t host, struct query query)
{
    static const struct link_ops ops = {on_received, on_closed};
    int fd = hosts_open_console(host);
    if (fd < 0)
        return NULL;
    TRACE("h%u is given query %d, about h%u", host, query.kind, query.subject);
    struct command *command = mem_new(struct command);
    *command = (struct command){
        link_create(&world.outside.loop, (struct link_fds){fd, fd}, NULL, &ops, command),
        &history.commands[history.command_count++]};
    *command->history = (struct command_history){query.kind, host, query.subject, world.now};
    struct msg hello = msg_begin(MSG_HELLO, 0),
               question = msg_begin(MSG_QUERY, 1 + (uint64_t)random_below(UINT32_MAX));
    msg_put_number(&hello, PROTOCOL_VERSION);
    query_put(&question, &query);
    post(command, &hello);
    post(command, &question);
    return command->history;
}
