#include "pm/rank/environment.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/memory.h"
#include "common/timing_slot.h"
#include "common/variables.h"
#include "common/wire/pmi_address.h"
#include "common/wire/pmi_line.h"
#include "pm/pmix/event.h"
#include "pm/process/clone.h"
#include "pm/process/scratch.h"
#include "pm/rank/batch_variables.h"
#include "pm/rank/idling.h"

/* Ours to set, or an outer job's. All begin with M, O or P. */
static const char *const of_the_job[] = {"PMI_FD=",
                                         "PMI_RANK=",
                                         "PMI_SIZE=",
                                         "PMI_PORT=",
                                         "PMI_ID=",
                                         "PMI_SPAWNED=",
                                         "PMI_JOBID=",
                                         "PMI_VERSION=",
                                         "PMI_SUBVERSION=",
                                         "PMI_HOSTNAME=",
                                         "PMIX_RANK=",
                                         "PMIX_NAMESPACE=",
                                         "PMIX_SERVER_",
                                         "PMIX_HOSTNAME=",
                                         "PMIX_GDS_MODULE=",
                                         "PMIX_SECURITY_MODE=",
                                         "PMIX_BFROP_BUFFER_TYPE=",
                                         "MPI_LOCALRANKID=",
                                         "MPI_LOCALNRANKS=",
                                         "OMPI_COMM_WORLD_",
                                         "MV2_COMM_WORLD_",
                                         "MVP_COMM_WORLD_",
                                         "MPIRUN_RANK=",
                                         "MPIRUN_NPROCS=",
                                         "PMI_LOCAL_RANK=",
                                         "PMI_LOCAL_SIZE=",
                                         "PALS_RANKID=",
                                         "PALS_NODEID=",
                                         "PALS_LOCAL_",
                                         "PWD=",
                                         "PANDO_OWN_CORE=",
                                         "OMPI_UNIVERSE_SIZE=",
                                         "PANDO_DAEMON_PID=",
                                         "PANDO_DAEMON_SOCKET=",
                                         "PANDO_DAEMON_PORT=",
                                         "PANDO_TIMING=",
                                         NULL};

/* On another host, ranks get these from the daemon's login. */
static const char *const of_the_login[] = {"HOSTNAME=",      "HOST=",
                                           "SSH_AUTH_SOCK=", "SSH_AGENT_PID=",
                                           "SSH_CLIENT=",    "SSH_CONNECTION=",
                                           "SSH_TTY=",       "XDG_RUNTIME_DIR=",
                                           "XDG_SESSION_",   "DBUS_SESSION_BUS_ADDRESS=",
                                           "KRB5CCNAME=",    "DISPLAY=",
                                           "XAUTHORITY=",    NULL};

/* And these too, where that login is another user's. */
static const char *const of_the_user[] = {"HOME=", "USER=", "LOGNAME=", "MAIL=", NULL};

/* These name services on one host's adapters, so another host has its own or none. */
static const char *const of_the_host[] = {"SLINGSHOT_", NULL};

/* What wrapper scripts read under each launcher. PALS_APID, PALS_PMI and MPIRUN_RSH_LAUNCH are
 * left out, since libraries take those as a sign that they may call that launcher.
 * The first two and the last of a rank's depend on the protocols. */
static const char *const rank_variables[] = {
    "PMI_RANK=",    "PMI_ID=",      "MV2_COMM_WORLD_RANK=",
    "MPIRUN_RANK=", "PALS_RANKID=", "OMPI_COMM_WORLD_RANK=",
    "PMIX_RANK="};
static const char *const size_variables[] = {"MV2_COMM_WORLD_SIZE", "MPIRUN_NPROCS",
                                             "OMPI_COMM_WORLD_SIZE"};
static const char *const local_index_variables[] = {"MPI_LOCALRANKID=",
                                                    "MV2_COMM_WORLD_LOCAL_RANK=",
                                                    "MVP_COMM_WORLD_LOCAL_RANK=",
                                                    "PALS_LOCAL_RANKID=",
                                                    "PMI_LOCAL_RANK=",
                                                    "OMPI_COMM_WORLD_LOCAL_RANK=",
                                                    "OMPI_COMM_WORLD_NODE_RANK="};
static const char *const local_size_variables[] = {
    "MPI_LOCALNRANKS", "MV2_COMM_WORLD_LOCAL_SIZE", "MVP_COMM_WORLD_LOCAL_SIZE", "PALS_LOCAL_SIZE",
    "PMI_LOCAL_SIZE",  "OMPI_COMM_WORLD_LOCAL_SIZE"};

enum { RANK_ENTRIES = COUNT_OF(rank_variables) + COUNT_OF(local_index_variables), ENTRY_SIZE = 48 };

const char *environment_find(const char *const *entries, const char *name)
{
    size_t length = strlen(name);
    for (; *entries; entries++)
        if (strncmp(*entries, name, length) == 0 && (*entries)[length] == '=')
            return *entries + length + 1;
    return NULL;
}

static void add(struct environment *environment, const char *entry)
{
    environment->entries = mem_grow(environment->entries, environment->count, sizeof entry);
    environment->entries[environment->count++] = entry;
}

static void add_made(struct environment *environment, char *entry)
{
    environment->made = mem_grow(environment->made, environment->made_count, sizeof entry);
    environment->made[environment->made_count++] = entry;
    add(environment, entry);
}

static bool is_of_the_job(const char *entry)
{
    /* The first letter spares most of a caller's variables the list. */
    return (strchr("MOP", *entry) && variable_is_listed(entry, of_the_job)) ||
           (text_starts(entry, "OMPI_MCA_btl_") && strstr(entry, "=" SCRATCH_PREFIX));
}

static bool comes_from_login(const char *entry, const struct environment_source *source,
                             bool as_other_user)
{
    return source->login != LOGIN_OF_CALLER &&
           (variable_is_listed(entry, of_the_login) || variable_is_listed(entry, of_the_host) ||
            (as_other_user && variable_is_listed(entry, of_the_user)));
}

/* A name that ends in `*` stands for all that begin so. */
static bool is_in_lists(const char *entry, const char *const *lists)
{
    for (; *lists; lists++) {
        for (const char *name = *lists; *name; name += strcspn(name, ","), name += *name == ',') {
            size_t length = strcspn(name, ",");
            bool is_prefix = length && name[length - 1] == '*';
            if (strncmp(name, entry, length - is_prefix) == 0 &&
                (is_prefix || entry[length] == '='))
                return true;
        }
    }
    return false;
}

/* Pando's own settings always pass, since options of `pando run` travel that way. */
static bool is_passed(const char *entry, const struct job_app *app)
{
    return ((app->passes_all || is_in_lists(entry, app->passed)) &&
            !is_in_lists(entry, app->withheld)) ||
           text_starts(entry, "PANDO_");
}

/* Removes the variable that `name` begins with, and returns its value or NULL. */
static const char *take_out(struct environment *environment, const char *name)
{
    size_t length = strcspn(name, "=");
    for (size_t i = 0; i < environment->count; i++) {
        const char *entry = environment->entries[i];
        if (strncmp(entry, name, length) == 0 && entry[length] == '=') {
            environment->entries[i] = environment->entries[--environment->count];
            return entry + length + 1;
        }
    }
    return NULL;
}

static void inherit(struct environment *environment, const struct environment_source *source)
{
    const char *caller = environment_find(source->spec->environment, "USER"),
               *user = getenv("USER");
    bool as_other_user = caller && user && !text_is(caller, user);
    bool is_elsewhere = source->login != LOGIN_OF_CALLER;
    for (const char **entry = source->spec->environment; *entry; entry++)
        if (is_passed(*entry, source->app) && !is_of_the_job(*entry) &&
            !comes_from_login(*entry, source, as_other_user) &&
            !(environment->slurm && slurm_variables_replace(environment->slurm, *entry)) &&
            !(is_elsewhere && batch_variable_is_foreign(source->tree, *entry)))
            add(environment, *entry);
    for (char **entry = environ; *entry; entry++)
        if ((comes_from_login(*entry, source, as_other_user) &&
             !(source->login == LOGIN_NONE && variable_is_listed(*entry, of_the_login))) ||
            (is_elsewhere &&
             batch_variable_is_local(source->tree, *entry, source->spec->environment)))
            add(environment, *entry);
    if (environment->slurm)
        for (char *const *entry = slurm_variables_of_host(environment->slurm); *entry; entry++)
            add(environment, *entry);
}

/* Whether it has the variable that the entry sets. */
static bool has(const struct environment *environment, const char *entry)
{
    size_t length = strcspn(entry, "=") + 1;
    for (size_t i = 0; i < environment->count; i++)
        if (strncmp(environment->entries[i], entry, length) == 0)
            return true;
    return false;
}

/* Takes over the entry, and drops it if the user has set that variable. */
static void add_default(struct environment *environment, char *entry)
{
    if (has(environment, entry))
        free(entry);
    else
        add_made(environment, entry);
}

char *environment_socket_name(const struct job_spec *spec)
{
    return mem_format("pando-%d-%" PRIx64, getpid(), spec->id);
}

static void offer_pmi(struct environment *environment, const struct job_spec *spec, uint16_t port)
{
    _Static_assert((int)PMI_RANK_FD == SPAWN_EXTRA_FD, "clients know where their socket is");
    /* A library that sees both takes the descriptor. */
    environment->has_pmi_port = port;
    if (port) {
        add_made(environment, mem_format("PMI_PORT=127.0.0.1:%u", port));
        add_made(environment, mem_format(PMI_PORT_VARIABLE "=127.0.0.1:%u", port));
    } else {
        add_made(environment, mem_format("PMI_FD=%d", PMI_RANK_FD));
    }
    add_made(environment, mem_format("PMI_SIZE=%u", spec->placement.size));
    add_made(environment, mem_format(PMI_DAEMON_VARIABLE "=%d", getpid()));
    char *name = environment_socket_name(spec);
    add_made(environment, mem_format(PMI_SOCKET_VARIABLE "=%s", name));
    free(name);
    if (spec->name.spawn)
        add(environment, "PMI_SPAWNED=1");
    /* MPICH 5 refuses to choose between the two. */
    if (spec->protocols == JOB_ALL_PROTOCOLS)
        add_default(environment, mem_string("MPIR_CVAR_PMI_VERSION=1"));
}

/* What PMIx_server_setup_fork would say, if the server ran already. */
static void offer_pmix(struct environment *environment, const struct environment_source *source)
{
    static const int client_versions[] = {41, 4, 3, 21};
    for (size_t i = 0; i < COUNT_OF(client_versions); i++)
        add_made(environment,
                 mem_format("PMIX_SERVER_URI%d=" SERVER_NSPACE ".0;tcp4://127.0.0.1:%u",
                            client_versions[i], source->pmix->port));
    add_made(environment,
             mem_format("PMIX_NAMESPACE=%s", job_name_nspace(&source->spec->name).text));
    add(environment, "PMIX_GDS_MODULE=hash");
    add(environment, "PMIX_SECURITY_MODE=native");
    /* Or Open MPI 4 ignores the server, and each rank runs alone. */
    add_default(environment, mem_string("OMPI_MCA_schizo=ompi"));
    /* Bound or not, Open MPI 4 then believes the server, and leaves the binding alone. */
    if (!has(environment, "OMPI_MCA_hwloc_base_binding_policy="))
        add_default(environment, mem_string("OMPI_MCA_orte_bound_at_launch=1"));
    /* PSM2's job key, which a job must share with those that it spawns. */
    add_default(environment,
                mem_format("OMPI_MCA_orte_precondition_transports=%016" PRIx64 "-%016" PRIx64,
                           source->spec->name.family, source->spec->name.family));
    /* So that a kill leaves no file, and daemons on one machine do not share their names. */
    add_default(environment,
                mem_format("OMPI_MCA_btl_vader_backing_directory=%s", source->pmix->directory));
}

/* A rank's terminal has no keyboard, so a pager would show one page and drop the rest. */
static void turn_pagers_off(struct environment *environment)
{
    static const char *const pagers[] = {"PAGER=cat", "GIT_PAGER=cat", "MANPAGER=cat",
                                         "SYSTEMD_PAGER=cat"};
    for (size_t i = 0; i < COUNT_OF(pagers); i++) {
        take_out(environment, pagers[i]);
        add(environment, pagers[i]);
    }
}

static void tell_how_to_idle(struct environment *environment, enum idling idling)
{
    const char *settings[IDLING_MOST_SETTINGS];
    size_t count = idling_settings(idling, environment->entries, environment->count, settings);
    for (size_t i = 0; i < count; i++)
        add(environment, settings[i]);
    add_default(environment, mem_format("PANDO_OWN_CORE=%d", idling == IDLE_SPINS));
}

struct environment environment_make(const struct environment_source *source)
{
    struct environment environment = {.protocols = source->spec->protocols};
    environment.slurm = slurm_variables_create(source->spec, source->app, &source->place);
    inherit(&environment, source);
    if (source->spec->is_on_terminal)
        turn_pagers_off(&environment);
    for (const char **variable = source->app->variables; *variable; variable++) {
        take_out(&environment, *variable);
        if (!is_of_the_job(*variable) || text_starts(*variable, "PANDO_OWN_CORE="))
            add(&environment, *variable);
    }
    add_made(&environment, mem_format("PWD=%s", source->app->directory));
    tell_how_to_idle(&environment, source->scheduling.idling);
    add_made(&environment, mem_format("OMPI_UNIVERSE_SIZE=%u", source->spec->universe_size));
    if (source->timing_path)
        add_made(&environment, mem_format(TIMING_VARIABLE "=%s", source->timing_path));
    /* Or a Fortran rank that is killed loses the reason that it printed. */
    add_default(&environment, mem_string("GFORTRAN_UNBUFFERED_PRECONNECTED=y"));
    /* Omni-Path's job key, which a job must share with those that it spawns. */
    add_default(&environment, mem_format("FI_OPX_UUID=%016" PRIx64 "%016" PRIx64,
                                         source->spec->name.family, source->spec->name.family));
    if (environment.protocols != JOB_ONLY_PMIX)
        offer_pmi(&environment, source->spec, source->pmi_port);
    if (source->mapping_repeats)
        add_default(&environment, mem_string(INTEL_NODEMAP_VARIABLE "=" INTEL_NODEMAP_BY_NAMES));
    if (environment.protocols != JOB_ONLY_PMI)
        offer_pmix(&environment, source);
    for (size_t i = 0; i < COUNT_OF(size_variables); i++)
        add_made(&environment,
                 mem_format("%s=%u", size_variables[i], source->spec->placement.size));
    for (size_t i = 0; i < COUNT_OF(local_size_variables); i++)
        add_made(&environment, mem_format("%s=%u", local_size_variables[i], source->local_ranks));
    add_made(&environment, mem_format("PALS_NODEID=%u", source->place.node));
    return environment;
}

void environment_append(struct environment *environment, const char *name, const char *value)
{
    const char *old = take_out(environment, name);
    add_made(environment, mem_format("%s=%s%s%s", name, old ? old : "", old ? ":" : "", value));
}

void environment_release(struct environment *environment)
{
    for (size_t i = 0; i < environment->made_count; i++)
        free(environment->made[i]);
    free(environment->made);
    slurm_variables_destroy(environment->slurm);
    free(environment->entries);
    *environment = (struct environment){0};
}

const char **environment_of_rank(const struct environment *shared, uint32_t rank,
                                 uint32_t local_index, char **pid_text)
{
    size_t pointers = shared->count + RANK_ENTRIES + 1, room = (size_t)RANK_ENTRIES * ENTRY_SIZE;
    char **more = shared->slurm ? slurm_variables_of_rank(shared->slurm, rank, local_index) : NULL;
    for (char **entry = more; entry && *entry; entry++, pointers++)
        room += strlen(*entry) + 1;
    const char **entries = mem_resize(NULL, pointers * sizeof *entries + room);
    const char **next = mempcpy(entries, shared->entries, shared->count * sizeof *entries);
    char *text = (char *)(entries + pointers);
    *pid_text = NULL;
    for (char **entry = more; entry && *entry; entry++) {
        *pid_text = entry[1] ? NULL : text + strlen(SLURM_PID_ENTRY);
        *next++ = text;
        text = stpcpy(text, *entry) + 1;
    }
    mem_free_strings(more);
    char rank_text[16], index_text[16];
    snprintf(rank_text, sizeof rank_text, "%u", rank);
    snprintf(index_text, sizeof index_text, "%u", local_index);
    for (size_t i = 0; i < RANK_ENTRIES; i++, text += ENTRY_SIZE) {
        if ((i == 0 && shared->protocols == JOB_ONLY_PMIX) || (i == 1 && !shared->has_pmi_port) ||
            (i == COUNT_OF(rank_variables) - 1 && shared->protocols == JOB_ONLY_PMI))
            continue;
        if (i < COUNT_OF(rank_variables))
            stpcpy(stpcpy(text, rank_variables[i]), rank_text);
        else
            stpcpy(stpcpy(text, local_index_variables[i - COUNT_OF(rank_variables)]), index_text);
        *next++ = text;
    }
    *next = NULL;
    return entries;
}
