/* The last rank leaves between two barriers, in the way that argv[1] names:
 *
 *   exit     with status 3
 *   helper   the same, but a copy that it has forked stays
 *   fork     a copy goes on in its place, after three seconds
 *   daemon   a daemon does, after eight */
#include <pmi.h>
#include <string.h>
#include <unistd.h>

#include "check.h"

static void leave(const char *way)
{
    if (strcmp(way, "daemon") == 0)
        CHECK(daemon(1, 1) == 0);
    else if (strcmp(way, "exit") == 0 || fork())
        _exit(3);
    sleep(strcmp(way, "helper") == 0 ? 600 : strcmp(way, "fork") == 0 ? 3 : 8);
}

int main(int argc, char **argv)
{
    int spawned, rank, size;
    CHECK(argc == 2 && PMI_Init(&spawned) == PMI_SUCCESS);
    CHECK(PMI_Get_rank(&rank) == PMI_SUCCESS && PMI_Get_size(&size) == PMI_SUCCESS);
    CHECK(PMI_Barrier() == PMI_SUCCESS);
    if (rank == size - 1)
        leave(argv[1]);
    CHECK(PMI_Barrier() == PMI_SUCCESS && PMI_Finalize() == PMI_SUCCESS);
    return puts("done") < 0;
}
