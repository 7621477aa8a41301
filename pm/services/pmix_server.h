/* The process of a job's PMIx server. A job costs one listening socket on loopback until a rank
 * connects, and then pando-pmix is started. */
#ifndef PANDO_PM_SERVICES_PMIX_SERVER_H
#define PANDO_PM_SERVICES_PMIX_SERVER_H

#include "common/wire/link.h"
#include "pm/job/service.h"
#include "pm/rank/environment.h"

/* It starts zeroed. */
struct pmix_server {
    struct job *job;
    const struct link_ops *link_ops; /* called with the job */
    struct pmix_contact contact;
    uint32_t first_caller; /* the inode of its socket */
    struct gate *gate;
    char *argv[2];
    char **environment; /* where it is to load a client's library */
    struct program program;
    struct child *process;
    struct link *link;
    struct stream *complaints;
    bool has_directory;
    bool is_ready; /* it has said so, and takes clients */
};

int pmix_server_listen(struct pmix_server *server, struct job *job, const struct link_ops *link_ops,
                       struct error *error);
/* For a job that was held. */
void pmix_server_proceed(struct pmix_server *server);
/* Dropped if there is no server. */
void pmix_server_send(struct pmix_server *server, struct bytes message);
/* It has said why it cannot go on. */
void pmix_server_note_failure(struct pmix_server *server, const char *why);
void pmix_server_fail_if_dying(struct pmix_server *server);
/* As a service's hooks. */
bool pmix_server_stop(struct pmix_server *server);
void pmix_server_release(struct pmix_server *server);

#endif
