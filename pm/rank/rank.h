/* One rank's process and its descriptors. When the process exits, what is left of its process group
 * has a second to finish writing, and is then killed. */
#ifndef PANDO_PM_RANK_RANK_H
#define PANDO_PM_RANK_RANK_H

#include "pm/pmi/socket.h"
#include "pm/process/spawner.h"
#include "pm/rank/launch.h"
#include "pm/rank/stream.h"

/* What the daemon holds for a running rank, and how many more while it is being spawned. */
enum { RANK_DESCRIPTORS = 3, RANK_SPAWN_DESCRIPTORS = 4 };

struct rank_plan {
    struct event_base *loop;
    struct spawner *spawner;
    const struct launch *launch;
    uint32_t rank, local_index;
    bool merges_streams; /* its standard error is its standard output */
    bool takes_input;
    const struct winsize *window; /* NULL unless its standard output is to be a terminal */
    const struct gpu_request *gpus;
    struct rank_binding *binding; /* may be NULL */
    struct pmi_engine *engine;
    struct stream_sink *sink;
};

/* The first three come once each, in this order. */
struct rank_ops {
    void (*spawned)(void *context);
    void (*exited)(void *context, struct spawn_fault fault, int status);
    /* Its output has all been passed on. The callee destroys the rank. */
    void (*finished)(void *context);

    void (*input_wanted)(void *context, size_t bytes);
    void (*pmi_fault)(void *context, const char *fault);
    /* Some of its process group outstayed it, and are being killed. */
    void (*left_processes)(void *context);
};

/* A connection that a program has made, for lack of the inherited one. */
struct rank_call {
    int fd;
    pid_t pid;   /* of the caller; 0 if unknown */
    ino_t inode; /* of the caller's end; 0 unless it is TCP */
};

struct rank;

struct rank *rank_start(const struct rank_plan *plan, const struct rank_ops *ops, void *context,
                        struct error *error);
void rank_destroy(struct rank *rank);

/* 0 unless its process runs. */
pid_t rank_pid(const struct rank *rank);
/* The same, but known as soon as the process can make a request. */
pid_t rank_own_pid(const struct rank *rank);
/* NULL once it has exited. */
struct pmi_socket *rank_pmi_socket(const struct rank *rank);
/* That of its end of the PMI socket: of the inherited one, unless a call's is known. */
ino_t rank_pmi_inode(const struct rank *rank);

void rank_signal(struct rank *rank, int signal);
/* Its group may stay until SIGKILL: a wrapper script dies before the program that saves its state.
 */
void rank_grant_grace(struct rank *rank);
/* Standard input, for the rank that takes it. */
void rank_feed(struct rank *rank, struct bytes input);
/* Takes over the call's descriptor, whether or not it succeeds, and serves that from now on, until
 * a later program speaks on the inherited one. It fails while a program has not finalized. The rank
 * must not have exited. */
int rank_reconnect(struct rank *rank, struct rank_call call, struct error *error);
/* A line for its PMI socket, with a descriptor or -1. */
void rank_reply(struct rank *rank, struct bytes line, int passed_fd);

#endif
