/* Ports, and how two roots agree to connect at one.
 *
 * A port's name is a number and its owner's contact, so it serves from any job that can reach the
 * host. The client calls. The owner refuses at once if the port is not open, and answers when it is
 * in an accept. The client then confirms, unless it has hung up by then. So both sides go on, or
 * neither does, and a client that gives up or dies costs the owner nothing. */
#include <stdio.h>
#include <stdlib.h>
#include <utlist.h>

#include "client/mpi/dynamic/internal.h"

#define PREFIX "pando:"

_Static_assert(sizeof PREFIX "ffffffff:" - 1 + sizeof(struct contact) <= PORT_NAME_SIZE,
               "a port's name must fit");

struct port {
    uint32_t number;
    struct port *prev, *next;
};

/* A message's tag, which becomes the state of the call. */
enum step { CALLED, REFUSED, ANSWERED, CONFIRMED, HUNG_UP };

struct message {
    uint64_t ticket; /* random, and the seed of the meeting */
    uint64_t port;
};

/* It holds the other process tentatively. */
struct port_call {
    struct process other;
    struct message message;
    enum step step;
    bool is_taken; /* by an accept, which will end it */
    struct port_call *prev, *next;
};

static int say(struct dynamic *dynamic, const struct port_call *call, enum step step,
               struct error *error)
{
    return channel_send_active(dynamic->world->channel, call->other,
                               (struct envelope){dynamic->listener.context, 0, step},
                               (struct bytes){(const char *)&call->message, sizeof call->message},
                               (struct bytes){0}, error);
}

static struct port *find_port(const struct dynamic *dynamic, uint64_t number)
{
    struct port *port;
    DL_SEARCH_SCALAR(dynamic->ports, port, number, number);
    return port;
}

static void end_incoming(struct dynamic *dynamic, struct port_call *call)
{
    channel_release(dynamic->world->channel, call->other, HOLD_TENTATIVE);
    DL_DELETE(dynamic->incoming, call);
    free(call);
}

static int take_call(struct dynamic *dynamic, const struct port_call *call, struct error *error)
{
    if (!find_port(dynamic, call->message.port))
        return say(dynamic, call, REFUSED, error);
    struct port_call *kept = allocate(1, sizeof *kept, error);
    if (!kept)
        return -1;
    *kept = *call;
    channel_hold(dynamic->world->channel, call->other, HOLD_TENTATIVE);
    DL_APPEND(dynamic->incoming, kept);
    return 0;
}

int port_handle(struct listener *listener, const struct active_message *message,
                struct error *error)
{
    struct dynamic *dynamic = CONTAINER_OF(listener, struct dynamic, listener);
    struct port_call heard = {message->from, .step = (enum step)message->envelope.tag}, *call;
    if (message->size != sizeof heard.message)
        return error_set(error, "a malformed message came for a port");
    memcpy(&heard.message, message->data, sizeof heard.message);
    if (heard.step == CALLED)
        return take_call(dynamic, &heard, error);
    bool is_from_client = heard.step == CONFIRMED || heard.step == HUNG_UP;
    struct port_call *calls = is_from_client ? dynamic->incoming : dynamic->outgoing;
    DL_SEARCH_SCALAR(calls, call, message.ticket, heard.message.ticket);
    if (call && is_from_client && !call->is_taken)
        end_incoming(dynamic, call);
    else if (call)
        call->step = heard.step;
    return 0;
}

static int refuse_name(const char *name, const char *fault, struct error *error)
{
    return error_raise(error, ERR_PORT, "'%s' %s", error_excerpt(name).text, fault);
}

/* Makes the owner known to the channel. */
static int read_name(struct world *world, const char *name, struct process *owner, uint64_t *number,
                     struct error *error)
{
    if (!name)
        return error_raise(error, ERR_PORT, "the name of the port is NULL");
    char *end = NULL;
    if (text_starts(name, PREFIX))
        *number = strtoull(name + strlen(PREFIX), &end, 16);
    int result = end && *end == ':' ? channel_introduce(world->channel, end + 1, owner, error) : 0;
    if (result == 0)
        return refuse_name(name, "is not a name that MPI_Open_port of this library has given",
                           error);
    return result < 0 ? -1 : 0;
}

static struct port *find_own_port(struct dynamic *dynamic, const char *name, struct error *error)
{
    struct process owner;
    uint64_t number = 0;
    if (read_name(dynamic->world, name, &owner, &number, error) < 0)
        return NULL;
    struct port *port =
        process_equal(owner, dynamic->world->process) ? find_port(dynamic, number) : NULL;
    if (!port)
        refuse_name(name, "is no open port of this process", error);
    return port;
}

int port_open(struct world *world, char name[PORT_NAME_SIZE], struct error *error)
{
    struct contact contact;
    struct dynamic *dynamic = dynamic_of(world, error);
    struct port *port;
    if (!dynamic || channel_contact(world->channel, &contact, error) < 0 ||
        !(port = allocate(1, sizeof *port, error)))
        return -1;
    port->number = ++dynamic->last_port;
    DL_APPEND(dynamic->ports, port);
    snprintf(name, PORT_NAME_SIZE, PREFIX "%x:%s", port->number, contact.text);
    return 0;
}

static int close_port(struct dynamic *dynamic, struct port *port, struct error *error)
{
    int result = 0;
    struct port_call *call, *next;
    DL_FOREACH_SAFE (dynamic->incoming, call, next) {
        if (call->message.port == port->number && !call->is_taken && result == 0) {
            result = say(dynamic, call, REFUSED, error);
            end_incoming(dynamic, call);
        }
    }
    DL_DELETE(dynamic->ports, port);
    free(port);
    return result;
}

int port_close(struct world *world, const char *name, struct error *error)
{
    struct dynamic *dynamic = dynamic_of(world, error);
    struct port *port = dynamic ? find_own_port(dynamic, name, error) : NULL;
    return port ? close_port(dynamic, port, error) : -1;
}

int port_close_all(struct dynamic *dynamic, struct error *error)
{
    while (dynamic->ports)
        if (close_port(dynamic, dynamic->ports, error) < 0)
            return -1;
    return 0;
}

/* Returns 1 if the client has confirmed, and 0 if it has hung up or gone. */
static int answer(struct dynamic *dynamic, struct port_call *call, struct agreement *agreement,
                  struct error *error)
{
    struct world *world = dynamic->world;
    call->is_taken = true;
    int result = say(dynamic, call, ANSWERED, error);
    while (result == 0 && call->step == CALLED && !channel_absence(world->channel, call->other))
        result = progress_wait(world, error);
    if (result == 0 && call->step == CONFIRMED) {
        *agreement = (struct agreement){call->other, call->message.ticket};
        channel_hold(world->channel, call->other, HOLD_TENTATIVE);
        result = 1;
    }
    end_incoming(dynamic, call);
    return result;
}

int port_accept(struct world *world, const char *name, struct agreement *agreement,
                struct error *error)
{
    struct dynamic *dynamic = dynamic_of(world, error);
    const struct port *port = dynamic ? find_own_port(dynamic, name, error) : NULL;
    if (!port)
        return -1;
    for (uint32_t number = port->number; find_port(dynamic, number);) {
        struct port_call *call = dynamic->incoming;
        while (call && (call->is_taken || call->message.port != number))
            call = call->next;
        int result = call ? answer(dynamic, call, agreement, error) : progress_wait(world, error);
        if (result != 0)
            return result < 0 ? -1 : 0;
    }
    return refuse_name(name, "has been closed by another thread", error);
}

static int await_answer(struct dynamic *dynamic, const struct port_call *call, int64_t timeout_ms,
                        struct error *error)
{
    struct world *world = dynamic->world;
    uint64_t deadline = timeout_ms < 0 ? UINT64_MAX : clock_ns() + (uint64_t)timeout_ms * 1000000;
    while (call->step == CALLED) {
        const char *absence = channel_absence(world->channel, call->other);
        if (absence)
            return error_raise(error, ERR_PORT, "the port's owner is gone: %s", absence);
        if (clock_ns() >= deadline)
            return say(dynamic, call, HUNG_UP, error) < 0
                       ? -1
                       : error_raise(error, ERR_PORT,
                                     "nobody has accepted at the port in %g s; the info key "
                                     "'timeout' or PANDO_CONNECT_TIMEOUT allows more",
                                     (double)timeout_ms / 1000);
        if (timeout_ms >= 0)
            channel_set_alarm(world->channel, deadline);
        if (progress_wait(world, error) < 0)
            return -1;
    }
    if (call->step == REFUSED)
        return error_raise(error, ERR_PORT, "the port has been closed");
    return say(dynamic, call, CONFIRMED, error);
}

/* To hang up a call that was never made means nothing. */
int port_greet_owner(struct world *world, const char *name, struct process *owner,
                     struct error *error)
{
    struct port_call call = {0};
    if (read_name(world, name, &call.other, &call.message.port, error) < 0)
        return -1;
    *owner = call.other;
    channel_hold(world->channel, call.other, HOLD_FIRM);
    return say(world->dynamic, &call, HUNG_UP, error);
}

int port_connect(struct world *world, const char *name, int64_t timeout_ms,
                 struct agreement *agreement, struct error *error)
{
    struct dynamic *dynamic = dynamic_of(world, error);
    struct port_call call = {.step = CALLED};
    if (!dynamic || seed_draw(&call.message.ticket, error) < 0 ||
        read_name(world, name, &call.other, &call.message.port, error) < 0)
        return -1;
    channel_hold(world->channel, call.other, HOLD_TENTATIVE);
    DL_APPEND(dynamic->outgoing, &call);
    int result = say(dynamic, &call, CALLED, error) < 0
                     ? -1
                     : await_answer(dynamic, &call, timeout_ms, error);
    DL_DELETE(dynamic->outgoing, &call);
    if (result < 0)
        channel_release(world->channel, call.other, HOLD_TENTATIVE);
    *agreement = (struct agreement){call.other, call.message.ticket};
    return result;
}
