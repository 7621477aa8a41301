/* Ordered, tagged messages, active messages and remote memory between processes: through shared
 * memory among a job's ranks on one host, and otherwise through verbs or TCP.
 *
 * There is no progress thread, so things happen only inside these calls. After any of them has
 * failed, the job cannot go on, unless its comment says otherwise. */
#ifndef PANDO_CLIENT_CHANNEL_CHANNEL_H
#define PANDO_CLIENT_CHANNEL_CHANNEL_H

#include "client/channel/port_description.h"
#include "client/channel/process.h"
#include "client/channel/settings.h"
#include "client/channel/transfer.h"
#include "client/pmi/client.h"
#include "common/call_slot.h"

struct channel;

/* Under Pando no other rank need take part. The client and the settings must outlive the channel.
 */
struct channel *channel_create(struct pmi_client *pmi, const struct settings *settings,
                               struct error *error);
/* Collective and optional. Connects all pairs, unless the job is one that connects on demand. */
int channel_connect_all(struct channel *channel, struct error *error);
/* Collective, and once at most. Keeps making progress until every rank of this job has called it.
 * With `is_last` the channel is then paused, and has let go of other jobs. */
int channel_finish(struct channel *channel, bool is_last, struct error *error);
/* After this the process may exit: all that it has sent will arrive, and no peer sees a fault.
 * It waits until each large or synchronous send within the job has been received. */
int channel_pause(struct channel *channel, struct error *error);
/* It must come before any further use. What was sent to the channel meanwhile has not been lost. */
void channel_resume(struct channel *channel);
/* For a client that has not greeted its launcher yet. */
void channel_prepare_greeting(struct pmi_client *pmi, const struct settings *settings);
void channel_destroy(struct channel *channel);

struct process channel_self(const struct channel *channel);
/* True of this process too, and never of one of another job. */
bool channel_shares_memory(const struct channel *channel, struct process process);
/* A number that the ranks which share memory with this one have too, and no others of its job. */
uint32_t channel_node(const struct channel *channel);
/* Whether a pair connects at its first message. */
bool channel_is_on_demand(const struct channel *channel);
/* Where the rank notes the call that it waits in. It lasts as long as the channel. */
struct call_slot *channel_call_slot(struct channel *channel);
/* One line of `name=count` fields: connections, and the bytes that each transport has sent. */
struct phrase channel_counters(const struct channel *channel);

/* Messages. */

/* A synchronous send is not done until a receive has matched it. */
int channel_send(struct channel *channel, struct transfer *send, struct process to,
                 bool synchronous, struct error *error);
int channel_receive(struct channel *channel, struct transfer *receive, struct error *error);

/* Whether a message waits that would match. If so, the envelope becomes that message's. */
bool channel_probe(struct channel *channel, struct envelope *envelope, size_t *size);
/* The same, but no other receive can then have the message. NULL if none waits. */
struct unexpected *channel_match(struct channel *channel, struct envelope *envelope, size_t *size);
/* Takes over the message. */
int channel_receive_matched(struct channel *channel, struct transfer *receive,
                            struct unexpected *message, struct error *error);

/* The transfer becomes done, at once or later, and is then either cancelled or complete. */
int channel_cancel(struct channel *channel, struct transfer *transfer, struct error *error);

/* Does what can be done. With `wait`, it sleeps if there is nothing, so call it in a loop that
 * tests what you wait for. */
int channel_progress(struct channel *channel, bool wait, struct error *error);

/* Makes the next wait return by this time of clock_ns. */
void channel_set_alarm(struct channel *channel, uint64_t at_ns);

/* Other jobs. A process can send to one of another job once it has been given that one's contact,
 * or has heard from it. Each of these calls may also be used for a process of this job. */

/* A process's name and address, in letters, digits, '-' and '_'. It holds the password. */
struct contact {
    char text[232];
};

/* This process's own. */
int channel_contact(struct channel *channel, struct contact *contact, struct error *error);
/* Returns 1, or 0 if the text is no contact. Hold the process before the next progress. */
int channel_introduce(struct channel *channel, const char *contact, struct process *process,
                      struct error *error);

/* A process is remembered while it is held. If one that is held firmly cannot be reached, or ends
 * without having paused, the channel fails. Otherwise active messages to it are just dropped. */
enum hold { HOLD_TENTATIVE, HOLD_FIRM, HOLD_KINDS };

void channel_hold(struct channel *channel, struct process process, enum hold hold);
void channel_release(struct channel *channel, struct process process, enum hold hold);
/* Why a process that is held is gone, with its rank and host. NULL unless it is known to be. */
const char *channel_absence(const struct channel *channel, struct process process);

/* Diagnosis. */

/* Fills in the note's terms and stray, each time that the channel is about to sleep. */
typedef void describe_fn(void *context, struct wait_note *note);
void channel_set_describer(struct channel *channel, describe_fn *describe, void *context);
/* Writes it now. It stands until the channel next wakes or resumes. */
void channel_write_note(struct channel *channel);
/* Of a send that is under way. */
struct process channel_peer_of(const struct transfer *send);
/* Looks among the oldest unexpected messages for one with this tag, whose context differs only
 * within the mask. Returns the bits that differ, or 0. */
uint64_t channel_find_stray(const struct channel *channel, struct envelope wanted, uint64_t mask,
                            struct process *from);

/* Gives a channel that has no launcher the contact of another rank of its job. */
int channel_meet(struct channel *channel, const char *contact, struct process *process,
                 struct error *error);
/* The transport and port that lead to a rank which has been met, or with NULL, the first choice for
 * other hosts. Returns the transport's name, or NULL if none is open. */
const char *channel_describe(struct channel *channel, const struct process *process,
                             struct port_description *description);

/* Threads. The caller holds one lock in every call of the channel. A channel_progress that waits
 * releases it while it sleeps and between turns of its spin. Other threads may then call anything,
 * but only one thread waits at a time. The wait ends if another thread's call makes progress. */

struct channel_lock {
    void (*release)(void *context);
    void (*acquire)(void *context);
    void *context;
};

/* The hooks are copied. NULL takes them away. A failure is returned by the next call. */
void channel_set_lock(struct channel *channel, const struct channel_lock *lock);
/* Makes the channel_progress that is waiting return. It does nothing if none is. */
void channel_wake(struct channel *channel);

/* Active messages. They need no receive. Those from one process to one context are handled exactly
 * once and in order, and those that come before their listener wait for it. */

enum { CHANNEL_MAX_ACTIVE = 32 << 10 };

struct active_message {
    struct process from;
    struct envelope envelope; /* its source and tag are the sender's to use */
    const void *data;         /* aligned as by malloc; it lasts for the call */
    size_t size;
};

struct listener {
    uint64_t context;
    /* Called only by channel_progress. It may call anything of the channel but that. If it returns
     * -1, the channel fails with its error. */
    int (*handle)(struct listener *listener, const struct active_message *message,
                  struct error *error);
    struct listener *prev, *next; /* the channel's */
};

/* The listener must stay in place until channel_unlisten. */
void channel_listen(struct channel *channel, struct listener *listener);
void channel_unlisten(struct channel *channel, struct listener *listener);

/* Sends a copy of `header` and then `data`, which together have at most CHANNEL_MAX_ACTIVE bytes.
 * It never waits: what cannot leave at once leaves in channel_progress. */
int channel_send_active(struct channel *channel, struct process to, struct envelope envelope,
                        struct bytes header, struct bytes data, struct error *error);
/* The bytes of active messages that have not left yet, for a sender that must hold back. */
size_t channel_active_backlog(const struct channel *channel);

/* Remote memory. Reads and writes need no call by the peer. They are in no order with each other or
 * with messages. One that a broken link cuts short is made again, so until it is done, nothing else
 * may change those bytes. */

struct registration {
    struct region region; /* for the peers */
    void *handle;
};

/* Memory that a device refuses is no failure: it is then out of reach from other hosts. */
int channel_register(struct channel *channel, struct registration *registration, void *memory,
                     size_t size, struct error *error);
void channel_deregister(struct channel *channel, struct registration *registration);

/* Each moves the transfer's `size` bytes, and cannot be cancelled. It returns 1 if the transfer has
 * begun or is done, and 0 if this peer's memory is out of reach for now, so that messages must
 * serve. A write that is done is in the peer's memory. */
int channel_read(struct channel *channel, struct transfer *read, struct process from,
                 struct region region, struct error *error);
int channel_write(struct channel *channel, struct transfer *write, struct process to,
                  struct region region, struct error *error);

/* Maps zeroed memory that `count` processes share, for all of which channel_shares_memory holds.
 * Each calls this once with the same arguments, and none waits for another. The key is one that no
 * other set is using. Release it with munmap. A failure, NULL, leaves the channel usable. */
void *channel_map_shared(struct channel *channel, uint64_t key, size_t size, uint32_t count,
                         struct error *error);

/* A wait for a counter in such memory to reach a value. It is progress when it does. */
struct counter_wait {
    const _Atomic uint64_t *counter;
    uint64_t value;
    bool done;                 /* the channel's */
    struct counter_wait *next; /* the channel's */
};

/* It must stay in place until it is ended, done or not. */
void channel_begin_counter_wait(struct channel *channel, struct counter_wait *wait);
void channel_end_counter_wait(struct channel *channel, struct counter_wait *wait);
/* For whoever has raised a counter: wakes that process of this host, if it sleeps. */
void channel_wake_process(struct channel *channel, struct process process);

#endif
