/* The opening of a link, in which both ends prove that they hold the tree's secret.
 *
 *   parent -> child   id, nonce
 *   child -> parent   id, nonce, proof
 *   parent -> child   id, nonce, proof
 *
 * Proofs and link keys are keyed BLAKE2b hashes of both ids and nonces. The parent speaks last, so
 * it picks the one winner among a child's racing connections. Greetings have one fixed size, so a
 * stranger costs no more memory than that. */
#ifndef PANDO_PM_TREE_HANDSHAKE_H
#define PANDO_PM_TREE_HANDSHAKE_H

#include "common/wire/link.h"
#include "common/wire/orders.h"

struct handshake;

/* `fault` is NULL if the other end has proved itself. The callee destroys the handshake. */
typedef void handshake_ended_fn(void *context, struct handshake *handshake, const char *fault);

/* Takes over the descriptors, which may still be connecting. `parent` is whom we call, or NULL if
 * we are called. It and the orders must outlive the handshake. */
struct handshake *handshake_start(struct event_base *loop, struct link_fds fds,
                                  const struct contact *parent, const struct orders *orders,
                                  handshake_ended_fn *ended, void *context);
void handshake_destroy(struct handshake *handshake);

/* These three are for a handshake that has ended well. */
/* The peer's id, and the end of its subtree's. */
uint32_t handshake_peer_range(const struct handshake *handshake, uint32_t *end);
/* Whether all that the peer has proved is a note, which makes no link. */
bool handshake_is_halt_note(const struct handshake *handshake);
struct link *handshake_accept(struct handshake *handshake, const struct link_ops *ops,
                              void *context);

/* For one that has ended ill: the errno of the connection, ECONNREFUSED also if another answered,
 * or 0 if the peer hung up. */
int handshake_cause(const struct handshake *handshake);

/* Instead of a handshake: see halt_note.h. A failure shows nowhere, as nobody could act on it. */
void handshake_write_halt(int fd, const struct orders *orders);

#endif
