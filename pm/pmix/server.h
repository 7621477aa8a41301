/* pando-pmix: OpenPMIx's server for one job on one host. The library calls up on a thread of its
 * own. Each upcall is only noted there, and is acted on by the main thread, which has the link to
 * the daemon and may make blocking calls into the library. */
#ifndef PANDO_PM_PMIX_SERVER_H
#define PANDO_PM_PMIX_SERVER_H

#include <pmix_server.h>
#include <pthread.h>

#include "common/containers.h"
#include "common/loop.h"
#include "common/wire/job_spec.h"
#include "common/wire/link.h"
#include "common/wire/mail.h"
#include "kvs/messages.h"
#include "pm/pmix/event.h"
#include "pm/pmix/info.h"

/* A job that the library has been told of. */
struct known_job {
    char *message;
    struct job_spec spec;
    UT_hash_handle hh;
};

struct server {
    struct event_base *loop;
    struct link *link;
    uint32_t daemon;
    char *directory;
    const struct job_spec *job;
    struct known_job *known;
    struct bytes masks; /* as in its setup */
    struct hwloc_topology *topology;
    int listener; /* the library's, or 0 */
    struct relay *relay;
    struct finished_rank *finished;
    struct request *open; /* by number */
    uint64_t last_number;

    int doorbell;
    pthread_mutex_t lock; /* guards `fresh` */
    struct request *fresh;
};

/* The one global, as upcalls take no context. */
extern struct server server;

/* An upcall in progress. The library keeps its arguments until the callback. */
struct request {
    void (*begin)(struct request *request);
    /* For each answer to its mail. */
    void (*answered)(struct request *request, const struct mail *answer);
    /* For the end of its group fence. */
    void (*ended)(struct request *request, pmix_status_t status,
                  const struct kvs_group_fence *fence);
    union {
        pmix_info_cbfunc_t info;
        pmix_op_cbfunc_t plain;
        pmix_modex_cbfunc_t modex;
        pmix_lookup_cbfunc_t lookup;
        pmix_spawn_cbfunc_t spawn;
    } callback;
    void *callback_data;

    pmix_proc_t proc;
    struct msg body;
    enum mail_kind kind;
    struct mail_address address;
    uint32_t step;
    pmix_status_t status;
    struct msg_reader rest; /* of the body */
    pmix_proc_t *procs;
    size_t proc_count;
    pmix_pdata_t *found;
    size_t found_count;
    char *group;
    uint64_t fence, token;
    uint64_t earlier; /* the number of another request */

    uint64_t number;
    struct request *prev, *next;
    UT_hash_handle hh;
};

/* requests.c. The first two are for any thread. */
struct request *request_make(void (*begin)(struct request *), const pmix_proc_t *proc,
                             void *callback_data);
pmix_status_t request_submit(struct request *request);
void requests_begin_fresh(void);
struct request *request_find(uint64_t number);
void request_mail(struct request *request, enum mail_kind kind, struct mail_address to,
                  struct bytes body);
void request_end(struct request *request);
/* Calls a plain callback, if there is one, and ends the request. */
void request_complete(struct request *request, pmix_status_t status);

/* events.c */
void events_offer(pmix_server_module_t *module);
/* Ends the job. */
void server_fail(const char *text);
void server_say_ready(void);

/* jobs.c */
/* NULL unless the library has been told of that job. */
const struct job_spec *jobs_find(const char *nspace);
/* Tells the library of a job, unless it knows it. The first is the server's own. */
const struct job_spec *jobs_learn(struct bytes message, struct error *error);
/* Asks the job's root for what jobs_learn takes. False if that is no name of Pando's. */
bool jobs_ask_for(struct request *request, const char *nspace);
void jobs_forget(uint64_t id);

/* fences.c */
enum purpose { FOR_FENCE, FOR_CONNECT, FOR_DISCONNECT, FOR_CONSTRUCT, FOR_DESTRUCT };
void fences_offer(pmix_server_module_t *module);
/* For any thread. The request's body is its payload. */
struct request *fences_make(enum purpose purpose, const pmix_proc_t procs[], size_t count,
                            void *data);
int fences_receive(struct msg_reader *msg, struct error *error);

/* groups.c */
void groups_offer(pmix_server_module_t *module);

/* fetches.c */
void fetches_offer(pmix_server_module_t *module);
void fetches_serve(const struct mail *mail);
void fetches_note_joined(uint32_t rank);
void fetches_note_finished(uint32_t rank);
/* Hands bytes to a modex callback, and ends the request. */
void request_complete_with_data(struct request *request, pmix_status_t status, struct bytes data);

/* topology.c */
int topology_discover(const struct job_spec *job, struct info_list *for_library,
                      struct error *error);
void topology_share(struct info_list *list);
/* Nothing, for an empty mask. */
void topology_add_binding(struct info_list *list, struct bytes mask);

/* names.c */
void names_offer(pmix_server_module_t *module);

/* spawn.c */
void spawn_offer(pmix_server_module_t *module);

static inline int server_check(pmix_status_t status, const char *call, struct error *error)
{
    return status == PMIX_SUCCESS || status == PMIX_OPERATION_SUCCEEDED
               ? 0
               : error_set(error, "%s: %s", call, PMIx_Error_string(status));
}

#endif
