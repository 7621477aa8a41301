/* The mpiexec of HPE Cray's Parallel Application Launch Service. */
#include "launcher/dialects/dialect.h"
#include "launcher/dialects/reasons.h"

static const struct dialect_option options[] = {
    {"--depth", "N", MEANS, "--cpus-per-rank %1"},
    {"-d", "N", MEANS, "--cpus-per-rank %1", "#"},
    {"--hostlist", "LIST", MEANS, "-host %1"},
    {"--transfer", "", MEANS, "--bcast"},
    {"--no-abort-on-failure", "", MEANS, "--keep-going"},
    {"--exclusive", "[=WHO]", MEANS, "--wait"},
    {"--pmi", "cray|none", IGNORED, "every rank is offered PMI-1, PMI-2 and PMIx", "cray|none"},
    {"--no-transfer, --no-label, --abort-on-failure, --shared", "", IGNORED, IS_DEFAULT},
    {"--line-buffer, --no-line-buffer", "", IGNORED, WHOLE_LINES},
    {"--rlimits", "LIST", IGNORED, "ranks get all of the caller's limits"},
    {"--sstartup, --no-sstartup", "", IGNORED, NO_SUCH_DAEMONS},
    {"--spindle", "", IGNORED, "ranks load their libraries themselves; --bcast sends them ahead"},
    {"--no-vni, --single-node-vni", "", IGNORED, "Pando asks for no Slingshot network"},
    {"--include-tasks, --exclude-tasks", "LIST", IGNORED, "Pando runs no ATOM tasks"},
    {"--procinfo-file", "FILE", REFUSED,
     "Pando writes no such file; 'pando status --json' has each rank's host and process"},
    {"--arch", "NAME", REFUSED, NO_ARCHITECTURES},
    {"--file", "FILE", REFUSED, NO_SPECIFICATION},
    {{0}},
};

const struct dialect dialect_pals = {
    "Cray PALS",
    "-n, --np, --ppn, --soft, --host, --hosts, -f, --hostfile, --rankfile, --wdir, --path, "
    "--configfile, --umask, --env, --envlist, --envall, --envnone, --genv, --genvlist, --genvall, "
    "--genvnone, --cpu-bind, --mem-bind, --gpu-bind, -l, --label, --pmi, --timeout, --verbose, "
    "--version, --help",
    options};
