/* What a new daemon reads first on its standard input: who it is, how to reach its parent, and the
 * hosts below it. Daemons are numbered in preorder, so every subtree is a range of ids. */
#ifndef PANDO_COMMON_WIRE_ORDERS_H
#define PANDO_COMMON_WIRE_ORDERS_H

#include "common/placement.h"
#include "common/wire/record.h"

enum { ORDERS_SECRET_SIZE = 32, ORDERS_MAX_FANOUT = 1024 };

enum starter {
    STARTER_SSH,
    STARTER_SLURM,
    STARTER_PBS,
    STARTER_LSF,
    STARTER_GRID_ENGINE,
    STARTER_LOCAL
};

/* These start one task on one host, in place of ssh. */
static inline bool starter_is_batch_tool(enum starter starter)
{
    return starter == STARTER_PBS || starter == STARTER_LSF || starter == STARTER_GRID_ENGINE;
}

struct orders_host {
    const char *name;
    const char *user;                    /* empty for the default */
    uint16_t port;                       /* of ssh; 0 for the default */
    uint32_t slots, max_slots, position; /* as its user listed it */
    uint32_t addition;                   /* which of them brought it, from 1; or 0 */
    /* No daemon is to be started: the host has failed, or the id is vacant and has no name. */
    bool is_skipped;
};

RECORD(orders_host)
{
    codec_text(codec, &self->name);
    codec_text(codec, &self->user);
    CODEC_NUMBER(codec, &self->port, UINT16_MAX);
    codec_u32(codec, &self->slots);
    codec_u32(codec, &self->max_slots);
    codec_u32(codec, &self->position);
    CODEC_NUMBER(codec, &self->addition, PLACEMENT_MAX_NODES);
    codec_flag(codec, &self->is_skipped);
}

/* The same for every daemon of a tree. */
struct tree_settings {
    unsigned char secret[ORDERS_SECRET_SIZE];
    enum starter starter;
    const char *remote_shell;
    const char *daemon_path;
    const char *name; /* of a booted tree; empty for one that ends with its job */
    const char *console_base, *allocation; /* see console_address.h */
    const char *interface, *ports;         /* see network.h */
    const char *login_options;             /* more arguments of the remote shell, between blanks */
    uint32_t fanout;
    uint32_t timeout_ms; /* how long a host may stay silent, in its login or later */
    bool may_use_ssh;    /* where a batch system's tool fails; the login's options are then ssh's */
    const char *cache;   /* the directory that holds it on each host; empty for the default */
};

RECORD(tree_settings)
{
    codec_array(codec, self->secret, sizeof self->secret);
    CODEC_NUMBER(codec, &self->starter, STARTER_LOCAL);
    codec_text(codec, &self->remote_shell);
    codec_text(codec, &self->daemon_path);
    codec_text(codec, &self->name);
    codec_text(codec, &self->console_base);
    codec_text(codec, &self->allocation);
    codec_text(codec, &self->interface);
    codec_text(codec, &self->ports);
    codec_text(codec, &self->login_options);
    CODEC_NUMBER(codec, &self->fanout, ORDERS_MAX_FANOUT);
    codec_u32(codec, &self->timeout_ms);
    codec_flag(codec, &self->may_use_ssh);
    codec_text(codec, &self->cache);
    codec_require(codec, self->fanout && self->timeout_ms);
}

/* Where a daemon listens. */
struct contact {
    uint32_t id;
    uint16_t port;
    const char **addresses; /* numeric, NULL-terminated */
    const char *name;       /* of its host */
};

struct orders {
    struct tree_settings settings;
    uint32_t id;
    struct contact *ancestors; /* the parent first; the root, whose id is 0, has none */
    uint32_t ancestor_count;
    struct orders_host *hosts; /* hosts[i] runs daemon id + i */
    uint32_t host_count;
    bool is_ticket;     /* it tells only where the root is: see pm/tree/slurm.h */
    bool is_probe;      /* the daemon only exits, to show that the login works */
    uint32_t spread_ms; /* within which the holders of a ticket call, so that not all do at once */
    uint64_t time_ns;   /* on the tree's clock, when they were handed over */
    /* Not sent: the daemon learns these from how it is started. */
    bool is_deployed, is_newly_deployed;
    char **texts; /* of the hosts that were put in later */
    size_t text_count;
    /* For the root. */
    uint32_t dormant_count; /* the last hosts, whose daemons start only when a job needs them */
    uint32_t anchor;        /* a process whose end halts the tree, or 0 */
};

static inline bool orders_are_booted(const struct orders *orders)
{
    return *orders->settings.name;
}

/* PBS's tools need the node file, which only a job's first host is sure to have. And a task ends
 * with its tool, so a booted daemon would not outlive a parent that had run that. */
static inline bool orders_leave_logins_to_root(const struct orders *orders)
{
    return orders->settings.starter == STARTER_PBS ||
           (starter_is_batch_tool(orders->settings.starter) && orders_are_booted(orders));
}

/* A root with this argument keeps one more descriptor open: the lock by which its job has slots. */
#define ORDERS_ROLE_HEIR "--heir"
enum { ORDERS_LOCK_FD = STDERR_FILENO + 1 };

/* How a daemon's refusal of another version's orders ends, in every release. */
#define ORDERS_OF_OTHER_VERSION "install the same Pando on every host"

/* For the user, with the name of a host. */
#define DEPLOYMENT_TOPIC "deployed"
#define DEPLOYMENT_NOTICE                                                                          \
    "%s lacks Pando " PACKAGE_VERSION ", so Pando has copied itself to such hosts; 'pando cache' " \
    "lists and clears the copies"

struct msg orders_encode(const struct orders *orders);
/* The same orders, with another time. Malformed ones stay as they are. */
struct msg orders_restamp(struct bytes encoded, uint64_t time_ns);

/* The strings point into the message. Release the orders whether or not this succeeds. */
int orders_decode(struct orders *orders, struct msg_reader *msg, struct error *error);
void orders_release(struct orders *orders);

/* Copies a host into decoded orders, for a vacant id or the one past the last. That may move the
 * array of hosts, but no name. */
void orders_put_host(struct orders *orders, uint32_t id, struct orders_host host);

#endif
