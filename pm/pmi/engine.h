/* The server side of the PMI-1 and PMI-2 wire protocols for one rank, with no I/O of its own. The
 * rank's `init` picks the version. */
#ifndef PANDO_PM_PMI_ENGINE_H
#define PANDO_PM_PMI_ENGINE_H

#include "common/wire/job_name.h"
#include "common/wire/mail.h"
#include "common/wire/pmi_line.h"
#include "kvs/store.h"

/* The name of a file with the host's topology. Each daemon answers for itself. */
#define PMI_TOPOLOGY_KEY "PMI_hwloc_xmlfile"

struct pmi_job {
    struct job_name_text kvsname, spawner; /* the latter is empty unless the job was spawned */
    const char *host;
    uint32_t size, universe_size;
    int table_fd;
    uint32_t traced_run;                 /* how many requests of a run are traced */
    char placement[PMI_SHORT_PLACEMENT]; /* empty if it is too long */
    uint32_t node, local_count;
    const uint32_t *local_ranks; /* ascending */
};

/* The rank's program of the bundled MPI, or its next one. See generations.c. */
struct pmi_program {
    uint32_t generation; /* how many have ended before it */
    bool has_begun;
    bool needs_all;       /* it cannot finish unless every rank runs one of this generation */
    bool last_needed_all; /* the same of the one before */
};

enum pmi_program_event { PMI_PROGRAM_BEGAN, PMI_PROGRAM_NEEDS_ALL, PMI_PROGRAM_ENDED };

/* A failure of one of these ends the job. Those from `get` on are answered through
 * pmi_engine_answer, unless they say otherwise, before they return or later. */
struct pmi_ops {
    void (*reply)(void *context, struct bytes text, int passed_fd);
    int (*put)(void *context, struct bytes key, struct bytes value, struct error *error);
    int (*post)(void *context, struct bytes key, struct bytes value, struct error *error);
    void (*put_attribute)(void *context, const char *key, const char *value);
    void (*abort)(void *context, int code, const char *message);
    struct kvs_counters (*counters)(void *context);
    /* With so many bytes a local rank. Returns a descriptor, which stays the callee's. */
    int (*segment)(void *context, uint64_t size, struct error *error);
    void (*notice)(void *context, const char *topic, const char *text);
    void (*fail)(void *context, const char *reason);
    void (*tell)(void *context, uint32_t rank, const char *word);

    void (*get)(void *context, struct bytes key);
    void (*get_attribute)(void *context, const char *key, bool waits);
    int (*barrier)(void *context, struct error *error);
    void (*name)(void *context, enum mail_kind action, const char *service, const char *port);
    /* The value is the new job's kvsname. */
    void (*spawn)(void *context, struct msg *items);
    /* Through pmi_engine_ring_closed. */
    void (*ring)(void *context, const char *value);
    /* Through pmi_engine_posted. */
    void (*ask)(void *context, uint32_t owner, struct bytes key);
    /* Optional: a get of PMI_TOPOLOGY_KEY. */
    void (*get_topology)(void *context);
    /* Optional, and not answered: the rank has initialized or finalized. */
    void (*joined_or_left)(void *context, bool has_joined);
    void (*program_changed)(void *context, enum pmi_program_event event); /* the same */
    /* Optional: a request and its key, which may be NULL, or a remark on the last one. Of a run of
     * one kind of request, only the first few are traced, and then the count of the rest. */
    void (*trace)(void *context, const char *what, const char *key);
    /* Optional: a PMI-1 command that the engine does not know. Returns 1 if the callee does, and
     * then replies by itself. */
    int (*other_command)(void *context, const char *name, const struct pmi_line *line,
                         struct error *error);
};

enum pmi_wait {
    PMI_WAIT_NONE,
    PMI_WAIT_VALUE,
    PMI_WAIT_ATTRIBUTE,
    PMI_WAIT_BARRIER,
    PMI_WAIT_RING,
    PMI_WAIT_PUBLISH,
    PMI_WAIT_LOOKUP,
    PMI_WAIT_UNPUBLISH,
    PMI_WAIT_SPAWN,
    PMI_WAIT_DEBUGGER,
    PMI_WAIT_DEATH
};

struct pmi_engine;

struct pmi_engine *pmi_engine_create(const struct pmi_job *job, uint32_t rank, uint32_t appnum,
                                     const struct pmi_ops *ops, void *context);
void pmi_engine_destroy(struct pmi_engine *engine);

/* Handles the request that the input begins with, changes it, and returns its size. Returns 0 if it
 * is not whole yet, or with `only_urgent`, unless it is one that may come at any time. While the
 * engine waits, it must be given only those. */
int pmi_engine_take(struct pmi_engine *engine, char *input, size_t size, bool only_urgent,
                    struct error *error);

enum pmi_wait pmi_engine_wait(const struct pmi_engine *engine);
bool pmi_engine_has_joined(const struct pmi_engine *engine);
/* Of its latest client. Only Pando's own libraries do. */
bool pmi_engine_has_used_extensions(const struct pmi_engine *engine);
/* Whether the rank has begun something that its peers may rely on it to finish. */
bool pmi_engine_is_unfinished(const struct pmi_engine *engine);
/* Whether it has had only sessions, though its parent waits for its MPI_Init. */
bool pmi_engine_owes_init(const struct pmi_engine *engine);
/* Whether its barrier is that of the bundled MPI_Finalize, which it marks with `last=1`. */
bool pmi_engine_is_finalizing(const struct pmi_engine *engine);

struct pmi_program pmi_engine_program(const struct pmi_engine *engine);
/* Another client has come, by whatever protocol. */
void pmi_engine_end_program(struct pmi_engine *engine);

/* It takes no request until it is answered. */
void pmi_engine_hold(struct pmi_engine *engine);

/* `value` is NULL for none, or for a refusal. One that the wire cannot carry is refused too, with a
 * notice. */
void pmi_engine_answer(struct pmi_engine *engine, const struct bytes *value);
void pmi_engine_ring_closed(struct pmi_engine *engine, uint32_t position, const char *left,
                            const char *right);
/* `word` is NULL if that rank's program has ended. */
void pmi_engine_told(struct pmi_engine *engine, uint32_t rank, const struct bytes *word);
void pmi_engine_tell_awaited(struct pmi_engine *engine);
void pmi_engine_posted(struct pmi_engine *engine, uint32_t owner, const struct bytes *value);

#endif
