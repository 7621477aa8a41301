/* Exactly-once delivery to one peer, across any number of connections, with no I/O of its own.
 *
 * A letter is what one receive buffer takes: one packet, or several that had to wait. A failed
 * completion does not prove that nothing arrived. So letters are numbered, the sender keeps each
 * until the peer has acknowledged it and sends it again on a new connection, and the receiver drops
 * those that it has seen. A letter belongs to this list alone, from its first byte to its
 * acknowledgement: what is posted is always a copy. */
#ifndef PANDO_CLIENT_CHANNEL_VERBS_LETTERS_H
#define PANDO_CLIENT_CHANNEL_VERBS_LETTERS_H

#include "client/channel/transport.h"

enum { LETTER_SIZE = 4096 };

struct letter_header {
    uint32_t number;       /* means nothing if no packet follows */
    uint32_t acknowledged; /* how many letters the sender of this one has taken */
    uint32_t credits;
    uint32_t unused;
};

enum { LETTER_ROOM = LETTER_SIZE - sizeof(struct letter_header) };

struct letter {
    struct letter *prev, *next;
    uint32_t number, size, room;
    char packets[];
};

/* A zeroed one has sent and taken nothing. */
struct letters {
    struct letter *kept;   /* the oldest first */
    struct letter *unsent; /* the first of those that this connection has not carried */
    uint32_t written, taken;
};

/* Begins a letter with this packet, and with room for more if `is_open`. False if there is no
 * memory. */
bool letters_write(struct letters *letters, const struct packet *packet, const void *payload,
                   bool is_open);
/* Adds to the last letter, if that is unsent and has room. */
bool letters_append(struct letters *letters, const struct packet *packet, const void *payload);
/* The first unsent letter has been posted, and takes no more packets. */
void letters_note_sent(struct letters *letters);
/* For a new connection: all that are kept are unsent again. */
void letters_rewind(struct letters *letters);
void letters_release(struct letters *letters);

typedef void letters_deliver_fn(struct transport_host *host, struct peer *peer,
                                const struct packet *packet, const void *payload);

/* Takes a letter that has come, with its header. False if it is malformed or out of turn. */
bool letters_take(struct letters *letters, const char *whole, size_t size,
                  letters_deliver_fn *deliver, struct transport_host *host, struct peer *peer);

#endif
