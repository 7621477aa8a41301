/* Ranks that send far ahead of rank 0 do not fill its memory. With the argument "unsafe", rank 0
 * first waits for what comes after the flood. */
#include <sys/resource.h>

#include "contexts.h"

enum { FLOOD = 10000, INTS = 2000, GROWTH_KB = 30 << 10 };

static long peak_kb(void)
{
    struct rusage usage;
    CHECK(getrusage(RUSAGE_SELF, &usage) == 0);
    return usage.ru_maxrss;
}

static void take_flood(void)
{
    int numbers[INTS], flag;
    for (int i = 0; i < FLOOD; i++) {
        for (int sender = 1; sender < world_size; sender++) {
            /* Each probe takes in more than a receive takes away. */
            for (int probes = 0; probes < 4; probes++)
                WORKS(MPI_Iprobe(sender, 1, WORLD, &flag, MPI_STATUS_IGNORE));
            WORKS(MPI_Recv(numbers, INTS, MPI_INT, sender, 0, WORLD, MPI_STATUS_IGNORE));
            CHECK(numbers[INTS - 1] == i);
        }
    }
}

int main(int argc, char **argv)
{
    int numbers[INTS] = {0};
    begin(MPI_THREAD_SINGLE);
    long before = peak_kb();
    for (int i = 0; world_rank && i < FLOOD; i++) {
        numbers[INTS - 1] = i;
        WORKS(MPI_Send(numbers, INTS, MPI_INT, 0, 0, WORLD));
    }
    if (argc > 1)
        WORKS(MPI_Barrier(WORLD));
    if (!world_rank)
        take_flood();
#ifndef __SANITIZE_ADDRESS__ /* which keeps freed memory */
    CHECK(argc > 1 || peak_kb() - before < GROWTH_KB);
#endif
    (void)before;
    return end();
}
