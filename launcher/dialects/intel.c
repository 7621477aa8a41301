/* Intel MPI's mpiexec.hydra and mpirun, from version 4 on. The rest is in Hydra's table. */
#include "launcher/dialects/dialect.h"
#include "launcher/dialects/reasons.h"

#define PRELOAD(library) "--prepend-env LD_PRELOAD " library

static const struct dialect_option options[] = {
    {"-perhost", "N", MEANS, "-ppn %1"},
    {"-rr", "", MEANS, "-grr 1"},
    {"-hosts-group", "LIST", MEANS, "-host %1"},
    {"-print-rank-map", "", MEANS, "--display-map"},
    {"-prot", "", MEANS, "--report-bindings"},
    {"-r", "PROGRAM", MEANS, "--launcher-exec %1"},
    {"--rsh", "PROGRAM", MEANS, "--launcher-exec %1", "=|ssh|rsh|*/ssh|*/rsh"},
    {"-launcher, -bootstrap", "srun", MEANS, "--launcher slurm", "srun"},
    {"-launcher, -bootstrap", "blaunch", MEANS, "--launcher lsf", "blaunch"},
    {"-launcher, -bootstrap", "qrsh", MEANS, "--launcher sge", "qrsh"},
    {"-launcher, -bootstrap", "pdsh|jmi", MEANS, "--launcher auto", "pdsh|jmi"},
    {"-tree-width, -branch-count", "K", MEANS, "--fanout %1"},
    {"-tune", "FILE.dat", MEANS, "-genv I_MPI_TUNING_BIN=%1", "*.dat|*.bin"},
    {"-tune", "", IGNORED, "the library loads its own tuning data by itself", "-*"},
    {"-ilp64", "", MEANS, PRELOAD("libmpi_ilp64.so")},
    {"-trace, -t", "LIBRARY.so", MEANS, PRELOAD("%1"), "*.so|*.so.[0-9]*"},
    {"-trace, -t, -trace-pt2pt, -trace-collectives", "", MEANS, PRELOAD("libVT.so")},
    {"-trace-imbalance", "", MEANS, PRELOAD("libVTim.so")},
    {"-check-mpi, -check", "LIBRARY.so", MEANS, PRELOAD("%1"), "*.so|*.so.[0-9]*"},
    {"-check-mpi, -check", "", MEANS, PRELOAD("libVTmc.so")},
    {"-rdma, -RDMA, -dapl, -DAPL, -ib, -IB, -tmi, -TMI, -mx, -MX, -ofi, -OFI", "", IGNORED,
     "the library picks its fabric; I_MPI_FABRICS and FI_PROVIDER steer it"},
    {"-psm, -PSM", "", MEANS, "-genv I_MPI_OFI_PROVIDER=psm"},
    {"-psm2, -PSM2", "", MEANS, "-genv I_MPI_OFI_PROVIDER=psm2"},
    {"-silent-abort", "", MEANS, "-genv I_MPI_SILENT_ABORT=1"},
    {"-genvuser, -envuser", "", IGNORED, "the variables of the login are left out in any case"},
    {"-ordered-output", "", IGNORED, WHOLE_LINES},
    {"-noconf", "", IGNORED, "Pando reads no mpiexec.conf"},
    {"-pmi-connect", "MODE", IGNORED, NO_SUCH_DAEMONS},
    {"-pmi-aggregate, -pmi-noaggregate", "", IGNORED, NO_SUCH_DAEMONS},
    {"-cleanup", "", IGNORED, "a job leaves no processes behind"},
    {"-tmpdir", "DIR", IGNORED, "Pando keeps its own files in PANDO_TMPDIR"},
    {"-hostos", "NAME", IGNORED, "every host runs Linux"},
    {"-aps, -mps", "", REFUSED, "Pando starts no profiler; put 'aps' before the program"},
    {"-gtool, -gtoolfile", "TOOLS", REFUSED,
     "Pando starts no tools; give those ranks a segment of their own: -n 1 TOOL ./app : -n 7 "
     "./app"},
    {"-gdb, -gdb-ia, -idb", "", REFUSED, NO_GDB},
    {"-gdba, -idba, -gdb-args", "VALUE", REFUSED, NO_GDB},
    {"-tv, -tvsu", "", REFUSED, NO_TOTALVIEW},
    {"-tva", "PID", REFUSED, NO_TOTALVIEW},
    {"-ckpoint, -ckpoint-tmp-prefix, -ckpoint-preserve, -ckpoint-logfile", "VALUE", REFUSED,
     NO_CHECKPOINTS},
    {"-restart", "", REFUSED, NO_CHECKPOINTS},
    {"-use-app-topology", "FILE", REFUSED,
     "Pando does not reorder ranks by their traffic; place them with --rankfile"},
    {{0}},
};

const struct dialect dialect_intel = {
    "Intel MPI, beyond Hydra",
    "-grr, -nolocal, -gwdir, -gpath, -umask, -genvexcl, -envexcl, -bootstrap-exec-args, -cpu-bind, "
    "-s, -prepend-timestamp, -V",
    options};
