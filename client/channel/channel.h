/* Ordered, tagged messages between the ranks of a job: through shared memory within a host, and
 * through verbs or TCP between hosts.
 *
 * There is no progress thread, so things happen only inside these calls. After any of them has
 * failed, the job cannot go on. */
#ifndef PANDO_CLIENT_CHANNEL_CHANNEL_H
#define PANDO_CLIENT_CHANNEL_CHANNEL_H

#include "client/channel/settings.h"
#include "client/pmi/client.h"

#define CONTAINER_OF(pointer, type, member) ((type *)((char *)(pointer)-offsetof(type, member)))

enum { CHANNEL_ANY = -1 };

/* What receives are matched by. The channel gives no meaning to the numbers, except that a
 * receive's source and tag may be CHANNEL_ANY. */
struct envelope {
    uint32_t context;
    int32_t source, tag;
};

/* Memory that a peer may read directly. */
struct region {
    uint64_t address;
    uint32_t key;
};

/* A send or a receive. It belongs to the channel, and must stay in place, until it is done. */
struct transfer {
    /* The caller's to fill in, with the rest zero. A receive gets the message's envelope. */
    struct envelope envelope;
    bool done, cancelled; /* the channel's */
    void *buffer;
    size_t size;

    /* Optional, and may be set while it is under way. It is called as the transfer becomes done,
     * and may release the buffer, but must leave the transfer in place and the channel alone. */
    void (*finished)(struct transfer *transfer);

    size_t message_size; /* of a receive; only `size` bytes of a larger message are kept */

    struct peer *peer;
    uint64_t remote_id;
    struct region remote;
    size_t wanted, moved;
    void *registration;
    struct transfer *prev, *next;
};

struct channel;

/* Collective. The client and the settings must outlive the channel. */
struct channel *channel_create(struct pmi_client *pmi, const struct settings *settings,
                               struct error *error);
/* Collective. Keeps making progress until every rank has called it. */
int channel_finish(struct channel *channel, struct error *error);
/* For a client that has not greeted its launcher yet. */
void channel_prepare_greeting(struct pmi_client *pmi, const struct settings *settings);
void channel_destroy(struct channel *channel);

/* A synchronous send is not done until a receive has matched it. */
int channel_send(struct channel *channel, struct transfer *send, uint32_t rank, bool synchronous,
                 struct error *error);
int channel_receive(struct channel *channel, struct transfer *receive, struct error *error);

/* Whether a message waits that would match. If so, the envelope becomes that message's. */
bool channel_probe(struct channel *channel, struct envelope *envelope, size_t *size);

/* The transfer becomes done, at once or later, and is then either cancelled or complete. */
int channel_cancel(struct channel *channel, struct transfer *transfer, struct error *error);

/* Does what can be done. With `wait`, it returns only when something has happened. */
int channel_progress(struct channel *channel, bool wait, struct error *error);

/* A number that the ranks which share memory with this one have too, and no others. */
uint32_t channel_node(const struct channel *channel);
/* Whether a pair connects at its first message. */
bool channel_is_on_demand(const struct channel *channel);

/* One line of `name=count` fields: connections, and the bytes that each transport has sent. */
struct error channel_counters(const struct channel *channel);

#endif
