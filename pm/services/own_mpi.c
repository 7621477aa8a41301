/* Under --mpi bundled, says so if a rank runs on another MPI all the same. The loader cannot see
 * one that is linked statically, but it talks to the daemon in another way than the bundled one. */
#include "common/memory.h"
#include "pm/services/notices.h"
#include "pm/services/pmi.h"

#include <stdlib.h>

static void rank_changed(struct member *member, enum rank_event event)
{
    if (!job_spec(member->job)->on_bundled_mpi ||
        (event != RANK_FENCED && event != RANK_FINALIZED) ||
        pmi_engine_has_used_extensions(pmi_service_engine(member)))
        return;
    char *text =
        mem_format("rank %u on %s: --mpi bundled: the program runs on its own MPI, which is "
                   "linked statically, has another name, or is behind a script that drops LD_AUDIT",
                   member->rank, job_host(member->job));
    notices_add(member->job, "own_mpi", text);
    free(text);
}

const struct job_service own_mpi_service = {.rank_changed = rank_changed};
