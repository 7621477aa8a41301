/* The server side of the PMI-1 wire protocol for one rank, with no I/O of its own.
 *
 * It also has the commands that Pando's own clients use once `init` has announced them:
 *
 *   cmd=pando_attach                  init, all that a client asks at first, and the table's
 * descriptor cmd=pando_detach                  finalize, with no reply cmd=pando_post key=K value=V
 * files a value under the rank; there is no reply cmd=pando_ask rank=R key=K cmd=pando_answer
 * rank=R rc=0 value=V, whenever R has posted; other requests may follow meanwhile cmd=pando_segment
 * size=N          the descriptor of memory that the host's ranks share cmd=pando_notice key=K
 * message=M  tells the user, once for each K in the job; there is no reply cmd=pando_fail message=M
 * ends the job with this reason cmd=pando_counters                what this daemon's store has done
 * so far
 */
#ifndef PANDO_PM_PMI_PMI1_H
#define PANDO_PM_PMI_PMI1_H

#include "common/wire/pmi_line.h"
#include "kvs/store.h"

enum name_action { NAME_PUBLISH, NAME_LOOKUP, NAME_UNPUBLISH };

struct pmi1_job {
    char kvsname[PMI_MAX_KVSNAME];
    const char *host;
    uint32_t size, universe_size;
    int table_fd;
};

/* A failure of one of these ends the job. The four below answer through pmi1_got, pmi1_released,
 * pmi1_named and pmi1_answered, before they return or later. */
struct pmi1_ops {
    void (*reply)(void *context, struct bytes line, int passed_fd);
    int (*put)(void *context, struct bytes key, struct bytes value, struct error *error);
    int (*post)(void *context, struct bytes key, struct bytes value, struct error *error);
    void (*abort)(void *context, int code, const char *message);
    struct kvs_counters (*counters)(void *context);
    /* Returns a descriptor, which stays the callee's. */
    int (*segment)(void *context, uint64_t size, struct error *error);
    void (*notice)(void *context, const char *topic, const char *text);
    void (*fail)(void *context, const char *reason);

    void (*get)(void *context, struct bytes key);
    int (*barrier)(void *context, struct error *error);
    void (*name)(void *context, enum name_action action, const char *service, const char *port);
    void (*ask)(void *context, uint32_t owner, struct bytes key);
};

struct pmi1;

struct pmi1 *pmi1_create(const struct pmi1_job *job, uint32_t appnum, const struct pmi1_ops *ops,
                         void *context);
void pmi1_destroy(struct pmi1 *pmi1);

/* Takes one line without its newline, and changes it. */
int pmi1_handle(struct pmi1 *pmi1, char *text, struct error *error);
/* While it waits to answer, it must be given only urgent lines: those that end the job. */
bool pmi1_is_waiting(const struct pmi1 *pmi1);
bool pmi1_is_urgent(struct bytes line);

/* Whether the rank has begun something that its peers may rely on it to finish. */
bool pmi1_is_unfinished(const struct pmi1 *pmi1);

/* `value` is NULL for none, and `port` is NULL on failure. */
void pmi1_got(struct pmi1 *pmi1, const struct bytes *value);
void pmi1_released(struct pmi1 *pmi1);
void pmi1_named(struct pmi1 *pmi1, const char *port);
void pmi1_answered(struct pmi1 *pmi1, uint32_t owner, const struct bytes *value);

#endif
