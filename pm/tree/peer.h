/* A neighbour of this daemon: its parent, a child, or a launcher. It can be sent messages before it
 * is linked, and they wait for it. */
#ifndef PANDO_PM_TREE_PEER_H
#define PANDO_PM_TREE_PEER_H

#include "common/wire/daemon_runs.h"
#include "common/wire/leaving.h"
#include "common/wire/link.h"
#include "pm/log/log.h"

enum peer_kind { PEER_PARENT, PEER_CHILD, PEER_CONSOLE };

/* What becomes of a link whose child has been handed over. */
enum link_stage {
    STAGE_CURRENT,
    STAGE_SUPERSEDED, /* the child has another parent */
    STAGE_WITHDRAWN,  /* the old one claims its ids no more */
    STAGE_SPENT       /* only the jobs that have it in their routes still use it */
};

struct peer {
    enum peer_kind kind;
    uint32_t first, end; /* the ids in a child's subtree, its own first; a parent's id */
    const char *name;    /* of a daemon's host; a parent has it once it is linked */
    struct link *link;
    char *loss; /* once it is lost: a sentence for the user */
    struct held_message *backlog;
    bool was_linked;
    uint32_t serial; /* a child counts its links, from 0 for that which its login led to */
    uint64_t linked_ns;
    bool is_dormant;     /* a child that is not started until tree_wake */
    bool is_proxied;     /* a child that the root logs in to */
    bool is_greeted;     /* a launcher that speaks our protocol */
    bool has_hung_up;    /* rather than fallen silent */
    bool has_job;        /* a launcher that has asked to start one */
    bool is_unannounced; /* an adopted child whose serial number has yet to come */
    enum link_stage stage;
    enum farewell_kind farewell;
    struct remnant *remnant; /* of a child that has fallen silent */
    unsigned holders;

    /* The tree's. */
    struct tree *tree;
    struct log *log;          /* NULL for a launcher, which gets no stamps */
    uint64_t stamp;           /* the last that it was sent */
    struct daemon_runs reach; /* the ids that a child leads to; empty until it has said */
    char *obstacle;           /* why it could not be handed over */
    struct login *login;
    struct tunnel *tunnel; /* to the login of a proxy login */
    struct probes *probes; /* of the hosts below a child that has not linked */
    struct event *deadline;
    struct peer *prev, *next;
};

/* A peer is freed when its last holder drops it. */
struct peer *peer_hold(struct peer *peer);
void peer_drop(struct peer *peer);

void peer_send(struct peer *peer, struct bytes message);
/* Sends the message and releases it. */
void peer_post(struct peer *peer, struct msg *msg);
/* For a peer that has no link yet: ahead of what waits for one. */
void peer_put_first(struct peer *peer, struct bytes message);

/* A message to a daemon has a MSG_STAMP around it if there has been an event since the last. This
 * takes that off. False if no message is left. */
bool peer_unwrap(struct msg_reader *msg, uint64_t *stamp);

/* If the peer has never been linked, drops the job's waiting messages and returns true. */
bool peer_withdraw(struct peer *peer, uint64_t job);

/* Takes over the link, and sends what has waited. */
void peer_attach(struct peer *peer, struct link *link);
/* Closes the link and drops what waits. */
void peer_detach(struct peer *peer);

#endif
