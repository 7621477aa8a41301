/* MPICH's mpiexec, up to version 5, and the keys that the MPI standard reserves. */
#include "launcher/dialects/dialect.h"
#include "launcher/dialects/reasons.h"

static const struct dialect_option options[] = {
    {"-hostlist, -machines, -machinelist", "LIST", MEANS, "-host %1"},
    {"-skip-launch-node", "", MEANS, "--nolocal"},
    {"-g", "N", MEANS, "-gpus-per-proc %1"},
    {"-prepend-rank", "", MEANS, "-l"},
    {"-outfile", "PATTERN", MEANS, "-outfile-pattern %1"},
    {"-errfile", "PATTERN", MEANS, "-errfile-pattern %1"},
    {"-dac", "", MEANS, "--keep-going"},
    {"-debug", "", MEANS, "--verbose"},
    {"-profile", "", MEANS, "--timing"},
    {"-enable-x", "", MEANS, "--launcher-args -X"},
    {"-usize", "system", IGNORED, "the universe is as large as the slots by default", "system"},
    {"-usize", "infinite", IGNORED, "spawns may go beyond the universe in any case", "infinite|0"},
    {"-launcher, -bootstrap", "ll|manual|persist", REFUSED,
     "Pando cannot log in that way; use ssh, or start daemons beforehand with 'pando boot'",
     "ll|manual|persist"},
    {"-disable-x", "", IGNORED, "X is forwarded only if ssh is set up to do so"},
    {"-enable-auto-cleanup", "", IGNORED, IS_DEFAULT},
    {"-rmk", "NAME", IGNORED, "Pando finds the allocation itself, and hosts that you give win"},
    {"-topolib", "NAME", IGNORED, "Pando uses hwloc"},
    {"-demux", "ENGINE", IGNORED, NO_SUCH_DAEMONS},
    {"-localhost", "NAME", IGNORED, "daemons find each other's addresses; -iface picks a network"},
    {"-enable-hostname-propagation, -disable-hostname-propagation", "", IGNORED,
     "the library finds its host's address itself"},
    {"-hybrid-hosts", "", IGNORED, "each host looks for the program itself"},
    {"-memory-alloc-kinds", "KINDS", IGNORED, "the library offers the kinds that it has"},
    {"-ckpointlib, -ckpoint-prefix, -ckpoint-num, -ckpoint-interval", "VALUE", REFUSED,
     NO_CHECKPOINTS},
    {"-nameserver", "HOST:PORT", REFUSED, NO_NAME_SERVER},
    {"-arch", "NAME", REFUSED, NO_ARCHITECTURES},
    {"-file", "FILE", REFUSED, NO_SPECIFICATION},
    {{0}},
};

const struct dialect dialect_hydra = {
    "Hydra (MPICH)",
    "-n, -np, -ppn, -f, -hostfile, -machinefile, -machine, -host, -hosts, -rankmap, -order-nodes, "
    "-soft, -wdir, -path, -configfile, -genv, -genvlist, -genvnone, -genvall, -env, -envlist, "
    "-envnone, -envall, -launcher, -launcher-exec, -bootstrap, -bootstrap-exec, -iface, -bind-to, "
    "-binding, -map-by, -membind, -report-bindings, -gpus-per-proc, -gpu-subdevs-per-proc, -l, "
    "-prepend-pattern, -outfile-pattern, -errfile-pattern, -output-from, -print-all-exitcodes, "
    "-disable-auto-cleanup, -pmi-port, -usize, -verbose, -v, -info, -version, -h, -help",
    options};
