/* The mpiexec and mpirun of MPD, as MPICH2 and Intel MPI had them. */
#include "launcher/dialects/dialect.h"
#include "launcher/dialects/reasons.h"

static const struct dialect_option options[] = {
    {"-ghost", "HOST", MEANS, "-host %1"},
    {"-gumask", "MASK", MEANS, "-umask %1"},
    {"-gsoft", "A:B:STEP,...", MEANS, "-soft %1"},
    {"-1", "", IGNORED, "ranks start on the first of the hosts; --nolocal leaves this one out"},
    {"-m", "", IGNORED, "lines that are alike are not merged"},
    {"-ifhn", "NAME", IGNORED, "daemons find each other's addresses; -iface picks a network"},
    {"-recvtimeout", "SECONDS", IGNORED, NO_SUCH_DAEMONS},
    {"-bnr", "", IGNORED, "every rank is offered PMI"},
    {"-ecfn", "FILE", REFUSED, "Pando writes no XML file of exit codes; use -print-all-exitcodes"},
    {"-garch", "NAME", REFUSED, NO_ARCHITECTURES},
    {"-gdb", "", REFUSED, NO_GDB},
    {"-gdba", "JOB", REFUSED, NO_GDB},
    {"-tv, -tvsu", "", REFUSED, NO_TOTALVIEW},
    {{0}},
};

const struct dialect dialect_mpd = {
    "MPD",
    "-n, -np, -gn, -gnp, -host, -machinefile, -nolocal, -soft, -wdir, -gwdir, -path, -gpath, "
    "-umask, -env, "
    "-envlist, -envall, -envnone, -genv, -genvlist, -genvall, -genvnone, -configfile, -l, -s, -a",
    options};
