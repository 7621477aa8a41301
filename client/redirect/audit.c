/* `--mpi bundled`, as an LD_AUDIT module. The loader shows it each name that it is asked for and
 * each path that it tries, whatever DT_RPATH says. Where that is MPICH, it gets the bundled MPI
 * instead, which lies beside this module. A program that loads no MPI is not changed. */
#include <limits.h>
#include <link.h>
#include <stdbool.h>
#include <sys/syscall.h>

#include "client/redirect/family.h"

#define OWN_NAME "/redirect-audit.so"

/* The loader's interface has nowhere else to keep these. */
static char library[PATH_MAX];
static bool speaks_for_job;

/* Takes this module's folder from a list of paths. */
static void find_library(const char *list)
{
    for (const char *start = list, *at = list; *at; at++) {
        size_t length = (size_t)(at - start);
        if (text_after(at, OWN_NAME) && length + sizeof "/" BUNDLED_LIBRARY <= sizeof library) {
            for (size_t i = 0; i < length + sizeof "/" BUNDLED_LIBRARY; i++)
                library[i] = *(i < length ? &start[i] : &"/" BUNDLED_LIBRARY[i - length]);
            return;
        }
        start = *at == ':' ? at + 1 : start;
    }
}

__attribute__((constructor)) static void read_environment(int argc, char **argv, char **entries)
{
    for (; *entries; entries++) {
        const char *list = text_after(*entries, "LD_AUDIT=");
        if (list)
            find_library(list);
        speaks_for_job |= text_after(*entries, "OMPI_COMM_WORLD_RANK=0") != NULL;
    }
}

/* What this module uses is the same in every version. */
unsigned la_version(unsigned version)
{
    return *library ? version : 0;
}

char *la_objsearch(const char *name, uintptr_t *cookie, unsigned flag)
{
    static const char notice[] =
        "pando: --mpi bundled: the program loads Open MPI, whose ABI the bundled MPI lacks, so it "
        "runs on Open MPI\n";
    enum family family = family_of(name);
    if (family == FAMILY_OPEN_MPI && speaks_for_job) {
        /* There is nobody to tell if it fails. */
        (void)raw_syscall(SYS_write, 2, (long)notice, sizeof notice - 1, 0);
        speaks_for_job = false;
    }
    return family == FAMILY_MPICH ? library : (char *)name;
}
