/* A job as its caller describes it. Every daemon gets the same message and derives its share. */
#ifndef PANDO_COMMON_WIRE_JOB_SPEC_H
#define PANDO_COMMON_WIRE_JOB_SPEC_H

#include <sys/ioctl.h>
#include <sys/resource.h>

#include "common/placement.h"
#include "common/wire/bind_request.h"
#include "common/wire/daemon_runs.h"
#include "common/wire/job_name.h"
#include "common/wire/log_event.h"
#include "common/wire/rank_cpus.h"
#include "common/wire/staging.h"

/* One of the job's programs. Each takes the next so many ranks. */
struct job_app {
    uint32_t ranks;
    const char **argv;
    const char *directory;
    const char *search;     /* before PATH; may be empty */
    bool passes_all;        /* of the caller's variables, or only those that are */
    const char **passed;    /* in these lists of names with commas */
    const char **withheld;  /* but for those in these */
    const char **variables; /* NAME=VALUE, to be set in this order */
    bool has_own_binding;   /* or else it has the job's */
    struct bind_request binding;
};

RECORD(job_app)
{
    codec_u32(codec, &self->ranks);
    codec_texts(codec, &self->argv);
    codec_text(codec, &self->directory);
    codec_text(codec, &self->search);
    codec_flag(codec, &self->passes_all);
    codec_texts(codec, &self->passed);
    codec_texts(codec, &self->withheld);
    codec_texts(codec, &self->variables);
    codec_flag(codec, &self->has_own_binding);
    if (self->has_own_binding)
        bind_request_fields(codec, &self->binding);
    codec_require(codec, self->argv && self->argv[0]);
}

void job_app_release(struct job_app *app);

enum job_protocols { JOB_ALL_PROTOCOLS, JOB_ONLY_PMI, JOB_ONLY_PMIX };

struct job_spec {
    uint64_t id; /* that of its name */
    struct job_name name;
    uint32_t
        number; /* by which users know its family: a booted tree's count, or the launcher's pid */
    struct {
        uint32_t spawn, rank; /* who spawned it */
        bool waits;           /* in MPI_Comm_spawn, until the ranks call MPI_Init */
    } parent;
    const char **presets; /* keys and values in turn, for its store */
    const char *alias;
    struct job_app *apps;
    uint32_t app_count;
    const char **environment;
    uint32_t input_rank;     /* past the last, for none or several */
    const char *input_ranks; /* a rank list, for several; or empty */
    uint32_t umask;
    uint64_t soft_limits[RLIM_NLIMITS];
    uint32_t universe_size;
    uint32_t slot_width; /* the slots that a rank takes */
    uint32_t grace_ms;
    uint32_t idle_machine; /* the launcher's machine_id, if that was not busy; or 0 */
    uint32_t kvs_threshold;
    uint64_t
        timed_since_ns; /* when the launcher began, on its host's clock; 0 unless it is timed */
    bool on_bundled_mpi, keep_going;
    bool merges_streams, lists_exit_codes;
    bool is_on_terminal;   /* its standard output ends on one */
    struct winsize window; /* the rows and columns of that */
    bool has_pmi_port;
    bool is_held; /* until MSG_PROCEED */
    enum log_level verbosity;
    enum job_protocols protocols;
    struct bind_request binding;
    struct rank_cpus rank_cpus;
    struct staging staging;
    struct placement placement;
    const char *hosts;        /* the names of its nodes, as host ranges */
    struct daemon_runs nodes; /* the daemon of each of the placement's nodes */
    struct daemon_runs share; /* once decoded: those that the receiver must reach */
    size_t share_offset;
};

static inline const struct bind_request *job_app_binding(const struct job_spec *spec,
                                                         const struct job_app *app)
{
    return app->has_own_binding ? &app->binding : &spec->binding;
}

/* With all nodes as the share. */
struct msg job_spec_encode(const struct job_spec *spec);
/* The message that the spec was decoded from, with another share. */
struct msg job_spec_reshare(const struct job_spec *spec, struct bytes message,
                            const struct daemon_runs *share);

/* The strings point into the message. Release the spec whether or not this succeeds. */
int job_spec_decode(struct job_spec *spec, struct msg_reader *msg, struct error *error);
/* The same for a whole message. */
int job_spec_open(struct job_spec *spec, struct bytes message, struct error *error);
/* Frees the arrays, not the strings. */
void job_spec_release(struct job_spec *spec);

uint32_t job_spec_daemon_of(const struct job_spec *spec, uint32_t rank);
uint32_t job_spec_app_of(const struct job_spec *spec, uint32_t rank);
/* A program and its arguments, as far as they fit. `argv` may be NULL. */
struct phrase job_command(const char *const *argv);
/* For a job that was spawned. */
struct job_name job_spec_parent(const struct job_spec *spec);
/* The value that the user gives a program, or NULL. */
const char *job_app_variable(const struct job_spec *spec, const struct job_app *app,
                             const char *name);

#endif
