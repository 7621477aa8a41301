/* What the parts of the libfabric transport share.
 *
 * A rank has one reliable datagram endpoint (FI_EP_RDM) for all its peers. That gives neither
 * connections nor order nor limits, so a link adds them: a greeting, a number on each frame, and a
 * window of frames that the peer has not acknowledged. */
#ifndef PANDO_CLIENT_CHANNEL_OFI_INTERNAL_H
#define PANDO_CLIENT_CHANNEL_OFI_INTERNAL_H

#include <rdma/fabric.h>
#include <rdma/fi_domain.h>
#include <rdma/fi_endpoint.h>
#include <rdma/fi_errno.h>

#define HASH_NONFATAL_OOM 1
#include <uthash.h>

#include "client/channel/ofi/ofi.h"

enum {
    FRAME_SIZE = 16 << 10, /* the most that cxi, opx and rxm send without a rendezvous */
    WINDOW = 64,
    TICK_MS = 250,
};

/* Each is a bit of a link's `owed`. The first two are numbered, and so are taken in order. */
enum frame_kind { FRAME_PACKET, FRAME_CLOSE, FRAME_HELLO, FRAME_WELCOME, FRAME_PROBE, FRAME_ACK };

struct frame_header {
    uint64_t token;    /* the receiver's name for the link, which only its peer has been told */
    uint16_t sequence; /* of this frame */
    uint16_t received; /* the sequence that the sender expects next */
    uint32_t kind;
};

/* The body of a hello or a welcome. */
struct greeting {
    uint64_t token;
    uint32_t epoch;
    struct welcome welcome;
    struct hello hello;
    struct ofi_address address;
};

/* What a provider is given for a send, a receive, a read or a write. It may use all of this until
 * the completion (FI_CONTEXT2, FI_ASYNC_IOV). */
struct operation {
    struct fi_context2 context;
    enum { OPERATION_RECEIVE, OPERATION_SEND, OPERATION_ACCESS } kind;
    struct iovec part;
    void *descriptor;
    struct link *link;
    struct operation *next;
};

struct link {
    struct ofi *ofi;
    struct peer *peer; /* NULL once it is forgotten */
    fi_addr_t address;
    uint64_t token, their_token;
    unsigned owed;      /* the kinds of frame, without a packet, that are to be sent */
    unsigned in_flight; /* operations */
    bool has_accepted, is_open, is_busy;

    uint16_t sent, acknowledged, received, reported; /* sequences, which wrap round */
    bool last_was_goodbye;
    struct early_frame *early; /* by sequence */

    struct rma *accesses; /* that wait to be posted */
    unsigned accesses_in_flight;

    bool was_heard, was_pinged;
    bool is_refused; /* the latest post met FI_EAGAIN */
    unsigned probes; /* since it was last heard */
    uint64_t silent_ms, probe_due_ms, unreached_ms, refused_ms, leaves_at_ns;
    uint64_t behind_ms; /* for which the peer has answered, and still lacked the same frame */
    bool was_behind;    /* since the last tick */
    int fault;          /* a libfabric error number, until it has been reported */
    bool has_ended;

    struct link *prev_busy, *next_busy;
    UT_hash_handle hh;
};

struct provider {
    char name[8];
    bool is_automatic;    /* PANDO_TRANSPORT=auto takes it */
    bool has_connections; /* beneath the endpoint: FI_EAGAIN on an idle link means it has broken */
    bool sizes_its_queue; /* by a variable, which a size of ours would override */
    bool repeats_in_software; /* so what is lost is sent again only while the sender is in MPI */
    unsigned most_probes;     /* that a peer which computes has room for */
};

struct ofi {
    struct transport transport;
    const struct provider *provider;
    struct fi_info *info;
    char name[128]; /* such as "cxi device cxi0" */
    struct fid_fabric *fabric;
    struct fid_domain *domain;
    struct fid_av *addresses;
    struct fid_cq *completions;
    struct fid_ep *endpoint;
    struct watch watch; /* its fd is -1 if the provider has no wait object */
    bool is_armed;

    size_t frame_size;
    struct slab *slabs;
    struct operation *free_frames, *unposted_receives;
    unsigned in_flight;

    struct link *links; /* by token */
    struct link *busy;  /* those with something to post */
    bool has_faults, was_active, was_refused;
    unsigned polls;
    uint64_t active_at_ns, tick_due_ns;

    bool is_shut_down;
    pid_t closer; /* the process that closes the endpoint as it exits, or 0 */
};

static inline struct ofi *ofi_of(const struct transport *transport)
{
    return CONTAINER_OF(transport, struct ofi, transport);
}

static inline bool ofi_requires(const struct ofi *ofi, int mr_mode)
{
    return ofi->info->domain_attr->mr_mode & mr_mode;
}

static inline uint32_t ofi_megabits(const struct fi_info *info)
{
    return info->nic && info->nic->link_attr ? (uint32_t)(info->nic->link_attr->speed / 1000000)
                                             : 0;
}

/* ofi.c. `result` is what libfabric has returned. */
void ofi_fail(struct ofi *ofi, const char *step, ssize_t result);

/* provider.c: sets `provider`, `info` and `name`. */
int ofi_choose_provider(struct ofi *ofi, struct error *error);

/* isolation.c */
/* It must come before any call of libfabric. */
int ofi_set_variables(const struct transport_host *host, struct error *error);
bool ofi_may_use(const struct fi_info *info);
/* Gives `info` the job's key, and sets the fabric of our address. */
int ofi_join_fabric(struct ofi *ofi, struct error *error);

/* frames.c */
int ofi_open_frames(struct ofi *ofi, struct error *error);
void ofi_post_receives(struct ofi *ofi);
/* False if it has not left. The body has two parts. */
bool ofi_post_frame(struct link *link, enum frame_kind kind, struct bytes first,
                    struct bytes second);
/* Returns whether the provider has taken the operation, given what its post has returned. */
bool ofi_note_post(struct link *link, ssize_t result);
void ofi_deregister_frames(struct ofi *ofi);
void ofi_free_frames(struct ofi *ofi);

/* links.c */
void ofi_connect(struct transport *transport, struct peer *peer);
void ofi_abandon(struct transport *transport, struct peer *peer);
void ofi_forget(struct transport *transport, struct peer *peer);
void ofi_take_hello(struct ofi *ofi, const struct greeting *greeting);
void ofi_take_welcome(struct link *link, const struct greeting *greeting);
/* For a frame that shows that the peer has opened the link. Returns whether it is open here. */
bool ofi_take_confirmation(struct link *link);
/* Posts what it can of what the link owes. */
void ofi_owe(struct link *link, enum frame_kind kind);
void ofi_attend(struct link *link);
void ofi_free_link(struct link *link);

/* stream.c */
bool ofi_send(struct transport *transport, struct peer *peer, struct packet *packet,
              const void *payload);
void ofi_take_frame(struct ofi *ofi, const char *frame, size_t size);
void ofi_drop_early_frames(struct link *link);
bool ofi_is_drained(struct transport *transport, struct peer *peer);

/* progress.c */
bool ofi_poll(struct transport *transport);
int ofi_prepare_to_sleep(struct transport *transport, bool blocked);
void ofi_on_completions(struct watch *watch, uint32_t events);

/* faults.c */
void ofi_note_fault(struct link *link, int fault);
/* Returns whether there were any. */
bool ofi_report_faults(struct ofi *ofi);
/* To be called every TICK_MS. */
void ofi_check_links(struct ofi *ofi);

/* memory.c. Returns 0, or a negative libfabric error number. */
int ofi_register(struct ofi *ofi, void *memory, size_t size, uint64_t rights,
                 struct fid_mr **registration);
/* NULL, after a notice, if it cannot. */
struct fid_mr *ofi_try_to_register(struct ofi *ofi, void *memory, size_t size, uint64_t rights);
void *ofi_register_memory(struct transport *transport, struct region *region, size_t size,
                          bool is_writable);
void ofi_deregister_memory(struct transport *transport, void *registration);

/* access.c */
enum access_result ofi_access(struct transport *transport, struct transfer *transfer);
/* False if the provider has refused one for now. */
bool ofi_post_accesses(struct link *link);
void ofi_complete_access(struct operation *operation, bool has_failed);
void ofi_drop_accesses(struct link *link);

#endif
