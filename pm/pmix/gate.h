/* The daemon's port for a job's PMIx clients. OpenPMIx believes what a client says of itself, so we
 * ask the kernel whose each connection is. One of this user's that names the job's namespace is
 * queued for the server, as a packet with its descriptor. */
#ifndef PANDO_PM_PMIX_GATE_H
#define PANDO_PM_PMIX_GATE_H

#include "common/loop.h"
#include "common/wire/job_name.h"

struct gate;

struct gate_packet {
    uint32_t inode;      /* of the client's socket */
    char greeting[2048]; /* as much as has been read */
};

/* Neither may destroy the gate. */
struct gate_ops {
    /* The first client is queued. */
    void (*called)(void *context, uint32_t inode);
    /* Clients are then left waiting: one that is sent away would run as a job of its own. */
    void (*fault)(void *context, const char *why);
};

/* Takes over the listener, and is made closed. */
struct gate *gate_create(struct event_base *loop, int listener, const struct job_name *job,
                         const struct gate_ops *ops, void *context);
void gate_open(struct gate *gate);
/* The end to receive packets from, after `called`. It stays the gate's. */
int gate_queue(const struct gate *gate);
/* Accepts NULL. */
void gate_destroy(struct gate *gate);

#endif
