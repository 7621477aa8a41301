/* A rank's PMI socket: it feeds the engine one request at a time, and stops reading
 * from a rank that does not read its replies. */
#ifndef PANDO_PM_PMI_SOCKET_H
#define PANDO_PM_PMI_SOCKET_H

#include "common/loop.h"
#include "pm/pmi/engine.h"

struct pmi_socket;

/* The rank broke the protocol, or its request failed. Nothing more is read from it. */
typedef void pmi_socket_fault_fn(void *context, const char *fault);

/* For the daemon's end, or a listener, before anything is sent: lets it know its senders. */
int pmi_socket_prepare(int fd, struct error *error);

/* Takes over the descriptor. */
struct pmi_socket *pmi_socket_create(struct event_base *loop, int fd, struct pmi_engine *engine,
                                     pmi_socket_fault_fn *fault, void *context);
void pmi_socket_destroy(struct pmi_socket *self);
/* The same, but returns the descriptor instead of closing it. */
int pmi_socket_dismantle(struct pmi_socket *self);
/* Whether the rank's side has closed it, as far as it has been read. */
bool pmi_socket_is_at_end(const struct pmi_socket *self);

/* `passed_fd` goes with the line, unless it is -1 or the line has to queue. */
void pmi_socket_reply(struct pmi_socket *self, struct bytes line, int passed_fd);

/* The process that sent the greeting, or 0. Once it is tracked, that of the latest request. */
pid_t pmi_socket_sender(const struct pmi_socket *self);
/* For a TCP connection, of which the kernel does not tell. */
void pmi_socket_assume_sender(struct pmi_socket *self, pid_t sender);
void pmi_socket_track_sender(struct pmi_socket *self);

/* Handles what a rank wrote just before it ended. */
void pmi_socket_drain(struct pmi_socket *self);

#endif
