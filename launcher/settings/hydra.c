/* The variables of MPICH's Hydra, of Intel MPI's, and of MVAPICH's launchers. */
#include "common/basics.h"
#include "launcher/hosts/allocation.h"
#include "launcher/settings/table.h"

#define IN_BINDING NULL, obey_in_binding, "See [Binding](binding.md)"

static enum verdict obey_passed(struct reading *reading, const struct found *found)
{
    if (text_is(found->value, "none"))
        return choose(reading, found, "-genvnone", NULL);
    return text_is(found->value, "all") ? idle(reading, "that is the default")
                                        : refuse(reading, "expected all or none");
}

static enum verdict obey_presence(struct reading *reading, const struct found *found)
{
    return choose(reading, found, found->row->option, NULL);
}

static const struct setting hydra_rows[] = {
    {"HYDRA_HOST_FILE", TOPIC_HOSTS, "-f", obey_hydra_host_file, "except in an allocation"},
    {"HYDRA_LAUNCHER", TOPIC_STARTER, "--launcher", .is_strict = true},
    {"HYDRA_LAUNCHER_EXEC", TOPIC_SHELL, "--launcher-exec"},
    {"HYDRA_LAUNCHER_EXTRA_ARGS", TOPIC_SHELL_WORDS, "--launcher-args", obey_hydra_words},
    {"HYDRA_BOOTSTRAP", TOPIC_STARTER, "--launcher", obey_bootstrap, "if it is ssh, rsh or fork"},
    {"HYDRA_BOOTSTRAP_EXEC", TOPIC_SHELL, "--launcher-exec", obey_bootstrap_exec},
    {"HYDRA_IFACE", TOPIC_INTERFACE, "-iface"},
    {"MPIEXEC_PORT_RANGE", TOPIC_PORTS, "--port-range"},
    {"MPIEXEC_PORTRANGE, MPIR_CVAR_CH3_PORT_RANGE, MPICH_PORT_RANGE", TOPIC_PORTS, "--port-range",
     obey_ports},
    {"MPIEXEC_TIMEOUT", TOPIC_TIMEOUT, "--timeout", .is_strict = true},
    {"MPIEXEC_UNIVERSE_SIZE", TOPIC_OTHER, "-usize"},
    {"MPIEXEC_PREFIX_DEFAULT", TOPIC_LABEL, "-l", obey_presence},
    {"HYDRA_ENV", TOPIC_PASSED, "-genvnone", obey_passed, "if it is none"},
    {"HYDRA_BINDING", TOPIC_BINDING, "--bind-to", .is_strict = true},
    {"HYDRA_MAPPING", TOPIC_MAPPING, "--map-by"},
    {"HYDRA_MEMBIND", TOPIC_MEMORY, "--membind"},
    {"HYDRA_TOPO_DEBUG", TOPIC_OTHER, "--report-bindings", .is_switch = true},
    {"HYDRA_CONFIG_FILE", TOPIC_OTHER, NULL, obey_never,
     "give the file's options on the command line"},
    {"HYDRA_RMK", TOPIC_OTHER, NULL, obey_nothing, "the batch system is known by its variables"},
    {"HYDRA_DEBUG", TOPIC_OTHER, NULL, obey_nothing, "-v shows the steps of a launch"},
    {0},
};

const struct settings_table hydra_settings = {"Hydra", hydra_rows};

static enum verdict obey_per_host(struct reading *reading, const struct found *found)
{
    const char *respect = gather_value(reading, "I_MPI_JOB_RESPECT_PROCESS_PLACEMENT");
    if (found->level >= LEVEL_ENVIRONMENT && allocation_find().system &&
        !reading->tree->hosts.count && !reading->tree->host_files.count &&
        (!respect || read_switch(reading, respect) != VERDICT_IDLE))
        return refuse(reading, "as in Intel MPI, the allocation's counts hold unless "
                               "I_MPI_JOB_RESPECT_PROCESS_PLACEMENT=0");
    return choose(reading, found, "-ppn", found->value);
}

static const struct setting intel_rows[] = {
    {"I_MPI_HYDRA_HOST_FILE", TOPIC_HOSTS, "-f", obey_hosts},
    {"I_MPI_HYDRA_HOSTS_GROUP", TOPIC_HOSTS, "-host", obey_hosts},
    {"I_MPI_PERHOST, HYDRA_PPN", TOPIC_RANKS_PER_HOST, "-ppn", obey_per_host,
     "and also `all` or `allcores`"},
    {"I_MPI_JOB_RESPECT_PROCESS_PLACEMENT", TOPIC_OTHER, NULL, obey_elsewhere,
     "If it is off, `I_MPI_PERHOST` wins over an allocation's counts"},
    {"I_MPI_HYDRA_BOOTSTRAP", TOPIC_STARTER, "--launcher", obey_bootstrap,
     "if it is ssh, rsh or fork"},
    {"I_MPI_HYDRA_BOOTSTRAP_EXEC", TOPIC_SHELL, "--launcher-exec", obey_bootstrap_exec},
    {"I_MPI_HYDRA_BOOTSTRAP_EXEC_EXTRA_ARGS", TOPIC_SHELL_WORDS, "--launcher-args",
     obey_bootstrap_words},
    {"I_MPI_HYDRA_IFACE", TOPIC_INTERFACE, "-iface", obey_interface, "if this machine has it"},
    {"I_MPI_PORT_RANGE", TOPIC_PORTS, "--port-range", obey_ports},
    {"I_MPI_JOB_TIMEOUT, I_MPI_MPIEXEC_TIMEOUT", TOPIC_TIMEOUT, "--timeout", obey_time_limit},
    {"I_MPI_JOB_STARTUP_TIMEOUT", TOPIC_PATIENCE, "--host-timeout", obey_patience,
     "if it is longer"},
    {"I_MPI_HYDRA_ENV", TOPIC_PASSED, "-genvnone", obey_passed, "if it is none"},
    {"I_MPI_FAULT_CONTINUE", TOPIC_OTHER, "--keep-going", .is_switch = true},
    {"I_MPI_PIN", TOPIC_BINDING, IN_BINDING, .is_switch = true},
    {"I_MPI_PIN_DOMAIN, I_MPI_PIN_PROCESSOR_LIST, I_MPI_PIN_PROCS, I_MPI_PIN_ORDER, "
     "I_MPI_PIN_CELL",
     TOPIC_BINDING, IN_BINDING},
    {"I_MPI_PIN_PROCESSOR_EXCLUDE_LIST", TOPIC_CPU_SET, IN_BINDING},
    {"I_MPI_OFFLOAD_DEVICES, I_MPI_OFFLOAD_DEVICE_LIST, I_MPI_OFFLOAD_CELL_LIST, "
     "I_MPI_OFFLOAD_DOMAIN",
     TOPIC_OTHER, NULL, obey_never, "--map-by gpu gives ranks their GPUs"},
    {"I_MPI_GTOOL", TOPIC_OTHER, NULL, obey_never, "put the tool before the program"},
    {"I_MPI_JOB_TIMEOUT_SIGNAL, MPIEXEC_TIMEOUT_SIGNAL, I_MPI_JOB_ABORT_SIGNAL", TOPIC_OTHER, NULL,
     obey_nothing, "ranks get SIGTERM, and SIGKILL after --grace"},
    {"I_MPI_HYDRA_BRANCH_COUNT", TOPIC_OTHER, NULL, obey_nothing, "--fanout shapes the tree"},
    {"I_MPI_HYDRA_RMK", TOPIC_OTHER, NULL, obey_nothing,
     "the batch system is known by its variables"},
    {"I_MPI_HYDRA_DEBUG", TOPIC_OTHER, NULL, obey_nothing, "-v shows the steps of a launch"},
    {0},
};

const struct settings_table intel_settings = {"Intel MPI", intel_rows};

static const struct setting mvapich_rows[] = {
    {"MV2_ENABLE_AFFINITY", TOPIC_BINDING, IN_BINDING, .is_switch = true},
    {"MV2_CPU_MAPPING, MV2_CPU_BINDING_POLICY, MV2_CPU_BINDING_LEVEL, MV2_HYBRID_BINDING_POLICY",
     TOPIC_BINDING, IN_BINDING},
    {"MV2_THREADS_PER_PROCESS", TOPIC_CPUS_PER_RANK, IN_BINDING},
    {"MV2_SHOW_CPU_BINDING", TOPIC_OTHER, IN_BINDING},
    {"MV2_MPIRUN_TIMEOUT", TOPIC_PATIENCE, "--host-timeout", obey_patience, "if it is longer"},
    {"MV2_MT_DEGREE, MV2_FASTSSH_THRESHOLD", TOPIC_OTHER, NULL, obey_nothing,
     "--fanout shapes the tree"},
    {0},
};

const struct settings_table mvapich_settings = {"MVAPICH", mvapich_rows};
