/* What a program does with communicators. These check their arguments. Where a process may be left
 * out of a new communicator, that comes through `made`, which is NULL for it and after a failure.
 */
#ifndef PANDO_CLIENT_MPI_COMMUNICATOR_COMMUNICATOR_H
#define PANDO_CLIENT_MPI_COMMUNICATOR_COMMUNICATOR_H

#include "client/mpi/core/comm.h"
#include "client/mpi/core/errhandler.h"
#include "client/mpi/core/info.h"
#include "client/mpi/core/request.h"

int comm_check_intra(const struct comm *comm, struct error *error);
int comm_check_inter(const struct comm *comm, struct error *error);
/* The longest is the ABI's to say. */
int comm_check_string_tag(const char *tag, size_t longest, struct error *error);

enum comparison comm_compare(const struct comm *one, const struct comm *other);
/* Also of NULL. */
const char *comm_get_name(const struct world *world, const struct comm *comm);

void comm_set_info(struct comm *comm, const struct info *info);
struct info *comm_get_info(const struct comm *comm, struct error *error);

/* As the program frees it: deletes its attributes, and waits for what its buffer has to send. The
 * caller then drops its reference. */
int comm_free(struct comm *comm, struct error *error);

struct comm *comm_dup(struct comm *comm, const struct info *info, struct error *error);
struct comm *comm_idup(struct comm *comm, const struct info *info, struct request **request,
                       struct error *error);

/* MPI_Comm_create, MPI_Comm_create_group and MPI_Comm_create_from_group. */
int comm_create_part(struct comm *comm, struct group *group, struct comm **made,
                     struct error *error);
int comm_create_group(struct comm *comm, struct group *group, int tag, struct comm **made,
                      struct error *error);
int comm_create_from_group(struct world *world, struct group *group, const char *tag,
                           const struct info *info, struct errhandler *handler, struct comm **made,
                           struct error *error);

/* The colour of a process that is to be in no part. */
#define COLOUR_NONE UINT64_MAX

int comm_split(struct comm *comm, uint64_t colour, int key, struct comm **made,
               struct error *error);

enum split_type {
    COMM_TYPE_SHARED,
    COMM_TYPE_HW_GUIDED,
    COMM_TYPE_HW_UNGUIDED,
    COMM_TYPE_RESOURCE_GUIDED
};

/* The type may also be UNDEFINED. An unguided split tells `info` what it has split by. */
int comm_split_type(struct comm *comm, int type, int key, struct info *info, struct comm **made,
                    struct error *error);

/* Only the local leader reads the last three. If they are bad, its whole side fails. */
struct comm *intercomm_create(struct comm *local, int local_leader, struct comm *peer,
                              int remote_leader, int tag, struct error *error);

/* The same for leaders that have found each other in some other way, and agree on a seed for their
 * meeting. If the leader's `result` is -1, its whole side fails with its error. The others give 0.
 */
struct comm *intercomm_join(struct comm *local, int leader, int result, struct process other,
                            uint64_t meeting, struct error *error);

/* One side of an intercommunicator. */
struct side {
    struct group *group;
    int leader;
};

int intercomm_create_from_groups(struct world *world, struct side local, struct side remote,
                                 const char *tag, const struct info *info,
                                 struct errhandler *handler, struct comm **made,
                                 struct error *error);
struct comm *intercomm_merge(struct comm *comm, bool high, struct error *error);

#endif
