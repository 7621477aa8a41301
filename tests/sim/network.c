#include "tests/sim/network.h"

#include <errno.h>
#include <stdlib.h>

#include "common/containers.h"

/* Times are multiples of the tick, so that one poll often finds several streams ready. */
enum { TICK = 50, DESCRIPTOR_BASE = 1 << 20 };

/* One with no bytes is the end of the stream. */
struct chunk {
    struct chunk *prev, *next;
    uint64_t due;
    size_t size, taken;
    char data[];
};

static struct {
    struct end *ends;
    uint32_t jitter;
    uint16_t last_port;
} network;

void network_begin(uint32_t jitter)
{
    network.jitter = jitter;
    network.last_port = 0;
}

struct end *network_ends(void)
{
    return network.ends;
}

static void drop_chunk(struct end *end, struct chunk *chunk)
{
    CHAIN_REMOVE(end->chunks, chunk);
    free(chunk);
}

static void drop_chunks(struct end *end)
{
    while (end->chunks)
        drop_chunk(end, end->chunks);
}

void network_end(void)
{
    for (struct end *end; (end = network.ends); free(end)) {
        network.ends = end->next;
        drop_chunks(end);
        loop_free(&end->arrival);
    }
}

static uint64_t next_due(const struct end *end)
{
    return end->chunks ? MAX(end->chunks->due, end->held_until) : UINT64_MAX;
}

bool end_is_readable(const struct end *end)
{
    return end->has_eof || (end->port && end->caller) || next_due(end) <= world.now;
}

/* Keeps the reader on the agenda for just as long as it has something to read. */
static void review(struct end *end)
{
    bool is_readable = end_is_readable(end);
    if (end->reader && !is_readable)
        world_unschedule(end->reader);
    else if (end->reader && !end->reader->place)
        world_schedule(end->reader, world.now);
    if (!is_readable && next_due(end) != UINT64_MAX)
        world_schedule(end->arrival, next_due(end));
}

static void on_arrival(evutil_socket_t fd, short what, void *end)
{
    review(end);
}

struct end *end_create(void)
{
    struct end *end = mem_new(struct end);
    end->arrival = loop_timer(&world.outside.loop, on_arrival, end);
    LL_PREPEND(network.ends, end);
    return end;
}

void end_pair(struct end *end, struct end *other)
{
    end->peer = other;
    other->peer = end;
}

static void carry(struct end *to, struct bytes bytes)
{
    if (!to || to->is_closed || to->held_until == UINT64_MAX)
        return;
    struct chunk *chunk = mem_resize(NULL, sizeof *chunk + bytes.size);
    uint64_t ticks = world.now / TICK + 1 + random_below(network.jitter / TICK + 1);
    *chunk = (struct chunk){.due = ticks * TICK, .size = bytes.size};
    memcpy(chunk->data, bytes.data, bytes.size);
    DL_APPEND(to->chunks, chunk);
    review(to);
}

void end_write(struct end *end, struct bytes bytes)
{
    if (bytes.size && !end->is_closed)
        carry(end->peer, bytes);
}

void end_shut_down(struct end *end)
{
    end->is_shut_down = true;
    if (!end->is_closed)
        carry(end->peer, bytes_of(""));
}

ssize_t end_read(struct end *end, void *data, size_t size)
{
    size_t done = 0;
    errno = ECONNREFUSED;
    if (end->is_refused && end_is_readable(end))
        return -1;
    while (done < size && !end->has_eof && end->chunks && next_due(end) <= world.now) {
        struct chunk *chunk = end->chunks;
        size_t part = MIN(size - done, chunk->size - chunk->taken);
        memcpy((char *)data + done, chunk->data + chunk->taken, part);
        done += part;
        end->has_eof = !chunk->size;
        if ((chunk->taken += part) == chunk->size)
            drop_chunk(end, chunk);
    }
    review(end);
    errno = EAGAIN;
    return done || end->has_eof ? (ssize_t)done : -1;
}

void end_close(struct end *end)
{
    end_shut_down(end);
    for (struct end *caller; end->port && (caller = end_accept(end));)
        end_close(caller);
    end->is_closed = true;
    end->has_eof = !end->port;
    drop_chunks(end);
    review(end);
}

void end_hold(struct end *end, uint64_t until)
{
    end->held_until = MAX(end->held_until, until);
    review(end);
}

void end_deafen(struct end *end)
{
    drop_chunks(end);
    end_hold(end, UINT64_MAX);
}

void end_listen(struct end *end)
{
    end->port = ++network.last_port;
}

void end_connect(struct end *end, uint16_t number)
{
    struct end *port = network.ends, *accepted = end_create();
    while (port && port->port != number)
        port = port->next;
    EXPECT(port, "nobody has ever had port %u", number);
    end_pair(end, accepted);
    end->is_dialed = true;
    accepted->owner = port->owner;
    if (port->held_until == UINT64_MAX)
        return;
    if (port->is_closed || end->owner->is_cut_off) {
        end->is_refused = true;
        end_close(accepted);
        return;
    }
    LL_APPEND2(port->caller, accepted, caller);
    review(port);
}

struct end *end_accept(struct end *port)
{
    struct end *accepted = port->caller;
    if (accepted)
        port->caller = accepted->caller;
    review(port);
    return accepted;
}

static int slot_of(int fd)
{
    return fd <= STDERR_FILENO ? fd : fd - DESCRIPTOR_BASE;
}

bool descriptor_is_simulated(int fd)
{
    return fd <= STDERR_FILENO || fd > DESCRIPTOR_BASE;
}

int descriptor_add(struct process *process, struct end *end)
{
    int slot = STDERR_FILENO + 1;
    while (process->descriptors[slot])
        EXPECT(++slot < MOST_DESCRIPTORS, "%s has run out of descriptors", process->name);
    process->descriptors[slot] = end;
    end->owner = process;
    end->descriptor_count++;
    return DESCRIPTOR_BASE + slot;
}

struct end *descriptor_end(const struct process *process, int fd)
{
    EXPECT(fd >= 0 && descriptor_is_simulated(fd) && process->descriptors[slot_of(fd)],
           "%s uses descriptor %d, which is not open in the simulation", process->name, fd);
    return process->descriptors[slot_of(fd)];
}

void descriptor_pass(struct process *from, int fd, struct process *to, int standard_fd)
{
    to->descriptors[standard_fd] = descriptor_end(from, fd);
    to->descriptors[standard_fd]->owner = to;
    from->descriptors[slot_of(fd)] = NULL;
}

void descriptor_close(struct process *process, int fd)
{
    struct end *end = descriptor_end(process, fd);
    process->descriptors[slot_of(fd)] = NULL;
    if (!--end->descriptor_count)
        end_close(end);
}
