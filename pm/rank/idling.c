#include "pm/rank/idling.h"

#include "common/basics.h"

/* MPICH and its kin know each variable under several prefixes, so rivals are the ends of names. */
static const struct {
    enum idling from;
    const char *setting, *rivals[5];
} table[] = {
    /* MPICH 5 */
    {IDLE_YIELDS, "MPIR_CVAR_CH4_PROGRESS_THROTTLE=1", {"_CH4_PROGRESS_THROTTLE"}},
    {IDLE_YIELDS,
     "MPIR_CVAR_CH4_PROGRESS_THROTTLE_NO_PROGRESS_COUNT=16",
     {"_CH4_PROGRESS_THROTTLE_NO_PROGRESS_COUNT"}},
    {IDLE_SLEEPS, "MPIR_CVAR_ENABLE_HEAVY_YIELD=1", {"_ENABLE_HEAVY_YIELD"}},
    /* MPICH on ch3 */
    {IDLE_YIELDS, "MPIR_CVAR_POLLS_BEFORE_YIELD=16", {"_POLLS_BEFORE_YIELD"}},
    /* MVAPICH, whose other yield is built as nothing */
    {IDLE_YIELDS, "MVP_ENABLE_HEAVY_YIELD=1", {"_ENABLE_HEAVY_YIELD"}},
    {IDLE_YIELDS,
     "I_MPI_WAIT_MODE=1",
     {"MPI_WAIT_MODE", "MPI_THREAD_YIELD", "MPI_THREAD_SLEEP", "I_MPI_SPIN_COUNT"}},
    {IDLE_YIELDS, "OMPI_MCA_mpi_yield_when_idle=1", {"_yield_when_idle"}},
    /* Open MPI from 5 */
    {IDLE_SLEEPS,
     "OMPI_MCA_threads_pthreads_yield_strategy=nanosleep",
     {"_threads_pthreads_yield_strategy"}},
};

_Static_assert(COUNT_OF(table) <= IDLING_MOST_SETTINGS, "callers have room for all");

static bool is_rival(const char *entry, const char *const *rivals)
{
    size_t length = strcspn(entry, "=");
    for (; *rivals; rivals++) {
        size_t end = strlen(*rivals);
        if (end <= length && memcmp(entry + length - end, *rivals, end) == 0)
            return true;
    }
    return false;
}

size_t idling_settings(enum idling idling, const char *const *entries, size_t count,
                       const char *settings[IDLING_MOST_SETTINGS])
{
    size_t made = 0;
    for (size_t row = 0; row < COUNT_OF(table); row++) {
        bool is_wanted = idling >= table[row].from;
        for (size_t i = 0; i < count && is_wanted; i++)
            is_wanted = !is_rival(entries[i], table[row].rivals);
        if (is_wanted)
            settings[made++] = table[row].setting;
    }
    return made;
}
