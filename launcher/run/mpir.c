/* The interface is these global names. The file is built with -g whatever the flags, since
 * debuggers read the table's layout from there. */
#include "launcher/run/mpir.h"

#include <stdlib.h>

#include "common/memory.h"
#include "common/wire/job_messages.h"

typedef struct {
    char *host_name;
    char *executable_name;
    int pid;
} MPIR_PROCDESC;

enum { MPIR_NULL, MPIR_DEBUG_SPAWNED };

#define FOR_DEBUGGERS __attribute__((used, visibility("default")))

FOR_DEBUGGERS MPIR_PROCDESC *MPIR_proctable;
FOR_DEBUGGERS volatile int MPIR_proctable_size;
FOR_DEBUGGERS volatile int MPIR_being_debugged;
FOR_DEBUGGERS volatile int MPIR_debug_state;
/* These two speak by being there: the launcher is no rank, and it releases the ranks itself. */
FOR_DEBUGGERS int MPIR_i_am_starter;
FOR_DEBUGGERS int MPIR_partial_attach_ok;

void MPIR_Breakpoint(void);

FOR_DEBUGGERS __attribute__((noinline)) void MPIR_Breakpoint(void)
{
    __asm__ volatile("" ::: "memory");
}

bool mpir_is_debugged(void)
{
    return MPIR_being_debugged;
}

/* The names of a job's programs follow the table, in the same block. */
static MPIR_PROCDESC *make_table(const struct family *family, const struct family_job *job)
{
    const struct job_spec *spec = &job->spec;
    size_t text_size = 0;
    for (const struct job_app *app = spec->apps; app < spec->apps + spec->app_count; app++)
        text_size += strlen(app->directory) + strlen(app->argv[0]) + 2;
    MPIR_PROCDESC *table = mem_array(1, spec->placement.size * sizeof *table + text_size);
    char *text = (char *)(table + spec->placement.size);
    uint32_t rank = 0;
    for (const struct job_app *app = spec->apps; app < spec->apps + spec->app_count; app++) {
        for (uint32_t end = rank + app->ranks; rank < end; rank++)
            table[rank] =
                (MPIR_PROCDESC){family->layout->hosts.hosts[family_host_of(job, rank)].name, text};
        if (*app->argv[0] != '/' && strchr(app->argv[0], '/'))
            text = stpcpy(stpcpy(text, app->directory), "/");
        text = stpcpy(text, app->argv[0]) + 1;
    }
    return table;
}

int mpir_receive(const struct family *family, const struct family_job *job, struct msg_reader *msg,
                 bool *is_last, struct error *error)
{
    if (!MPIR_proctable)
        MPIR_proctable = make_table(family, job);
    struct pid_part part = pid_part_get(msg);
    struct msg_reader pids = msg_open_fields(part.pids);
    while (msg_has_more(&pids)) {
        struct rank_pid process = rank_pid_get(&pids);
        if (pids.malformed || process.rank >= job->spec.placement.size)
            return msg_refuse(msg, error);
        MPIR_proctable[process.rank].pid = process.pid;
    }
    *is_last = part.is_last;
    if (*is_last) {
        MPIR_proctable_size = (int)job->spec.placement.size;
        MPIR_debug_state = MPIR_DEBUG_SPAWNED;
        MPIR_Breakpoint();
    }
    return msg_end(msg, error);
}

void mpir_release(void)
{
    MPIR_proctable_size = 0;
    MPIR_debug_state = MPIR_NULL;
    free(MPIR_proctable);
    MPIR_proctable = NULL;
}
