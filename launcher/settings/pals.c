/* The variables of Cray PALS's mpiexec. */
#include "common/basics.h"
#include "launcher/settings/table.h"

/* PALS tells each rank its depth by the same name. */
static enum verdict obey_depth(struct reading *reading, const struct found *found)
{
    if (reading->is_in_pals_rank && found->level == LEVEL_ENVIRONMENT)
        return idle(reading, "it is the outer job's");
    return choose(reading, found, "--cpus-per-rank", found->value);
}

static enum verdict obey_per_node(struct reading *reading, const struct found *found)
{
    return text_is(found->value, "0") ? idle(reading, "that is the default")
                                      : choose(reading, found, "-ppn", found->value);
}

static enum verdict obey_order(struct reading *reading, const struct found *found)
{
    if (text_is(found->value, "0"))
        return choose(reading, found, "--map-by", "node");
    return text_is(found->value, "1")
               ? idle(reading, "that is the default")
               : refuse(reading, "give each rank's host with --rank-hosts or --rankfile");
}

/* The list adds to what is passed, which by default is everything. */
static enum verdict obey_passed_list(struct reading *reading, const struct found *found)
{
    const char *all = gather_value(reading, "PALS_ENVALL");
    return all && read_switch(reading, all) == VERDICT_IDLE
               ? choose(reading, found, "-genvlist", found->value)
               : idle(reading, "every variable is passed");
}

static const struct setting rows[] = {
    {"PALS_HOSTLIST", TOPIC_HOSTS, "-host", obey_hosts},
    {"PALS_HOSTFILE", TOPIC_HOSTS, "-f", obey_hosts},
    {"PALS_NRANKS", TOPIC_RANKS, "-n"},
    {"PALS_SOFT", TOPIC_OTHER, "-soft"},
    {"PALS_PPN", TOPIC_RANKS_PER_HOST, "-ppn", obey_per_node},
    {"PALS_DEPTH", TOPIC_CPUS_PER_RANK, "--cpus-per-rank", obey_depth},
    {"PALS_CPU_BIND", TOPIC_BINDING, "--cpu-bind"},
    {"PALS_MEM_BIND", TOPIC_MEMORY, "--mem-bind"},
    {"MPICH_RANK_REORDER_METHOD", TOPIC_MAPPING, "--map-by node", obey_order,
     "if it is 0. 1 is the default, and others are not obeyed"},
    {"PALS_WDIR", TOPIC_OTHER, "-wdir"},
    {"PALS_PATH", TOPIC_OTHER, "-path"},
    {"PALS_ENVLIST", TOPIC_PASSED, "-genvlist", obey_passed_list, "if `PALS_ENVALL` is off"},
    {"PALS_ENVALL", TOPIC_PASSED, "-genvnone", obey_when_off, "if it is off"},
    {"PALS_LABEL", TOPIC_LABEL, "-prepend-pattern %h %r: ", .is_switch = true},
    {"PALS_TRANSFER", TOPIC_OTHER, "--bcast", .is_switch = true},
    {"PALS_ABORT_ON_FAILURE", TOPIC_OTHER, "--keep-going", obey_when_off, "if it is off"},
    {"PALS_UMASK, PALS_RLIMITS", TOPIC_OTHER, NULL, obey_nothing,
     "ranks get the caller's mask and limits"},
    {"PALS_LINE_BUFFER", TOPIC_OTHER, NULL, obey_nothing, "lines are always kept whole"},
    {"PALS_PMI", TOPIC_OTHER, NULL, obey_nothing, "ranks are offered both PMI and PMIx"},
    {0},
};

const struct settings_table pals_settings = {"Cray PALS", rows};
