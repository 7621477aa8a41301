/* Tools choose their options, and some an MPI library, by words in `mpirun --version`. So a name
 * that belongs to one family has only that family's words, and each family has one line. */
#include "launcher/version.h"

#include "common/basics.h"
#include "launcher/commands.h"

enum family { OPEN_MPI = 1, MPICH = 2, INTEL = 4, MVAPICH = 8, PALS = 16, EVERY_FAMILY = 31 };

/* The versions are those whose options Pando takes, written where tools expect them. */
static const struct {
    enum family family;
    const char *launcher;
} launchers[] = {
    {OPEN_MPI, "mpirun (Open MPI) 4.1 and 5, and orterun (OpenRTE) 4.1"},
    {MPICH, "HYDRA, the mpiexec of MPICH, Version: 5.0"},
    {INTEL, "mpiexec.hydra of the Intel(R) MPI Library, Version 2021"},
    {MVAPICH, "mpirun_rsh of MVAPICH"},
    {PALS, "mpiexec of Cray PALS"},
};

static unsigned families_of(const char *name)
{
    static const struct {
        const char *name;
        unsigned families;
    } names[] = {
        {"mpiexec", EVERY_FAMILY},
        {"mpirun", EVERY_FAMILY},
        {"mpiexec.hydra", MPICH | INTEL},
        {"mpiexec.mpich", MPICH},
        {"mpirun.mpich", MPICH},
        {"mpiexec.mpd", MPICH},
        {"mpiexec.openmpi", OPEN_MPI},
        {"mpirun.openmpi", OPEN_MPI},
        {"orterun", OPEN_MPI},
        {"prterun", OPEN_MPI},
        {"oshrun", OPEN_MPI},
        {"shmemrun", OPEN_MPI},
        {"mpirun_rsh", MVAPICH},
    };
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (text_is(name, names[i].name))
            return names[i].families;
    return 0;
}

void version_print(const char *name, bool details, FILE *out)
{
    unsigned families = families_of(name);
    if (details && !families)
        families = EVERY_FAMILY;
    fputs(VERSION_LINE "\n", out);
    for (size_t i = 0; i < COUNT_OF(launchers); i++)
        if (families & launchers[i].family)
            fprintf(out, "Stands in for %s\n", launchers[i].launcher);
    if (details)
        fputs("Launchers available: ssh rsh slurm pbs pbsdsh lsf sge fork\n"
              "Resource managers available: slurm pbs lsf sge\n",
              out);
}
