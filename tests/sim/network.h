/* Streams, ports and descriptors in memory. A stream keeps order, has room for anything, and takes
 * a random time to carry each write. */
#ifndef PANDO_TESTS_SIM_NETWORK_H
#define PANDO_TESTS_SIM_NETWORK_H

#include "tests/sim/world.h"

/* One end of a stream, or a port. Ends last until network_end. */
struct end {
    struct end *peer;
    struct process *owner;
    unsigned descriptor_count;
    struct event *reader;

    struct chunk *chunks; /* what has come or is on its way, in order */
    struct event *arrival;
    uint64_t held_until;
    bool has_eof;   /* after the chunks */
    bool is_closed; /* nothing more leaves it or reaches it */

    bool is_dialed; /* the child's end of a connection between daemons */
    bool is_refused, is_shut_down;
    uint16_t port;
    struct end *caller; /* the queue of those that a port has yet to accept */
    struct end *next;
};

/* `jitter` is the most time that a write takes. */
void network_begin(uint32_t jitter);
void network_end(void);
/* A list of all, through `next`. */
struct end *network_ends(void);

struct end *end_create(void);
void end_pair(struct end *end, struct end *other);
bool end_is_readable(const struct end *end);
/* As the system calls of these names. */
ssize_t end_read(struct end *end, void *data, size_t size);
void end_write(struct end *end, struct bytes bytes);
void end_shut_down(struct end *end);
void end_listen(struct end *end);
void end_connect(struct end *end, uint16_t number);
struct end *end_accept(struct end *port);

/* Its owner and its peer both read the end of the stream, the latter after what was written. */
void end_close(struct end *end);
/* What is on its way to it comes no sooner than this. */
void end_hold(struct end *end, uint64_t until);
/* What is on its way to it is lost, and so is all that follows. */
void end_deafen(struct end *end);

int descriptor_add(struct process *process, struct end *end);
struct end *descriptor_end(const struct process *process, int fd);
/* Moves a descriptor to standard input, output or error of another process. */
void descriptor_pass(struct process *from, int fd, struct process *to, int standard_fd);
void descriptor_close(struct process *process, int fd);
/* Simulated descriptors beyond the standard ones are far above the real ones. */
bool descriptor_is_simulated(int fd);

#endif
