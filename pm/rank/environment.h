/* A rank's environment: the caller's, less what belongs to another host, login or job, plus what
 * tells the rank who it is. */
#ifndef PANDO_PM_RANK_ENVIRONMENT_H
#define PANDO_PM_RANK_ENVIRONMENT_H

#include "common/wire/job_spec.h"
#include "common/wire/orders.h"
#include "pm/rank/scheduling.h"
#include "pm/rank/slurm_variables.h"

/* Whose variables of a login, such as DISPLAY, ranks get. A booted daemon's login is long past.
 */
enum login_variables { LOGIN_OF_CALLER, LOGIN_OF_DAEMON, LOGIN_NONE };

/* How Intel MPI finds out which ranks share a host, and the way that needs no mapping. */
#define INTEL_NODEMAP_VARIABLE "I_MPI_NODEMAP_ALGORITHM"
#define INTEL_NODEMAP_BY_NAMES "pmi_alltoall"

/* What all local ranks of a job share. */
struct environment {
    const char **entries;
    size_t count;
    char **made; /* the entries that it owns */
    size_t made_count;
    enum job_protocols protocols;
    struct slurm_variables *slurm; /* NULL outside its allocations */
    bool has_pmi_port;
};

/* Where a job's PMIx server will be. */
struct pmix_contact {
    uint16_t port;
    char *directory;
};

struct environment_source {
    const struct job_spec *spec;
    const struct job_app *app;
    uint32_t local_ranks;
    enum login_variables login;
    struct slurm_place place;
    const struct tree_settings *tree;
    struct scheduling scheduling;
    bool mapping_repeats;
    uint16_t pmi_port; /* 0 for none */
    const struct pmix_contact *pmix;
    const char *timing_path; /* NULL unless the job is timed */
};

struct environment environment_make(const struct environment_source *source);
/* Adds an item to a variable that is a list with colons. */
void environment_append(struct environment *environment, const char *name, const char *value);
void environment_release(struct environment *environment);

/* NULL-terminated, in one block to free. `pid_text` is for the spawn_plan. */
const char **environment_of_rank(const struct environment *shared, uint32_t rank,
                                 uint32_t local_index, char **pid_text);

/* The value of PMI_SOCKET_VARIABLE, which the caller frees. */
char *environment_socket_name(const struct job_spec *spec);

/* As getenv. */
const char *environment_find(const char *const *entries, const char *name);

#endif
