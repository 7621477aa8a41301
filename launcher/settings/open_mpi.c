/* The MCA parameters of Open MPI's launchers, ORTE in version 4 and PRRTE in 5. Either's names are
 * taken under both prefixes, as Open MPI 5 takes most of them. */
#include <stdlib.h>
#include <strings.h>

#include "common/basics.h"
#include "common/memory.h"
#include "launcher/settings/table.h"

/* A value such as ":oversubscribe" leaves the mapping to others. */
static enum verdict obey_mapping(struct reading *reading, const struct found *found)
{
    bool allows = !strcasecmp(found->value, ":oversubscribe");
    if (!allows && strcasecmp(found->value, ":nooversubscribe") != 0)
        return choose(reading, found, "--map-by", found->value);
    const struct origin *rival = rival_of(reading, TOPIC_OVERSUBSCRIPTION);
    if (rival)
        return idle(reading, "%s wins", rival->source ? rival->source : rival->option);
    enum verdict verdict =
        choose(reading, found, allows ? "--oversubscribe" : "--nooversubscribe", NULL);
    return verdict == VERDICT_OBEYED ? VERDICT_OBEYED_ASIDE : verdict;
}

static enum verdict obey_pattern(struct reading *reading, const struct found *found)
{
    return choose(reading, found, "--map-by", phrase_format("ppr:%s", found->value).text);
}

static enum verdict obey_per_socket(struct reading *reading, const struct found *found)
{
    return choose(reading, found, "--map-by", phrase_format("ppr:%s:package", found->value).text);
}

static enum verdict obey_mapper(struct reading *reading, const struct found *found)
{
    if (text_is(found->value, "seq"))
        return choose(reading, found, "--map-by", "seq");
    return text_is(found->value, "mindist") || text_is(found->value, "resilient")
               ? refuse(reading, "choose a mapping with --map-by")
               : idle(reading, "the mapping chooses its component");
}

static enum verdict obey_memory(struct reading *reading, const struct found *found)
{
    return text_is(found->value, "none")         ? idle(reading, "that is the default")
           : text_is(found->value, "local_only") ? choose(reading, found, "--membind", "local")
                                                 : refuse(reading, "expected none or local_only");
}

/* "A=1;B" sets A, and passes the caller's B. The last of a name counts. */
static enum verdict obey_variables(struct reading *reading, const struct found *found)
{
    const char *delimiter = gather_value(reading, "mca_base_env_list_delimiter");
    char *copy = mem_string(found->value);
    for (char *mark = copy, *item; mark;) {
        mark = strrchr(copy, delimiter ? *delimiter : ';');
        item = mark ? mark + 1 : copy;
        const char *inherited = strchr(item, '=') ? NULL : getenv(item);
        if (inherited || (*item != '=' && strchr(item, '=')))
            gather_export(reading->job,
                          inherited ? mem_format("%s=%s", item, inherited) : mem_string(item));
        if (mark)
            *mark = '\0';
    }
    free(copy);
    origins_note(reading->origins, "-x", found->value, found->source);
    return VERDICT_OBEYED;
}

/* Open MPI takes any unique start of a word. */
static bool abbreviates(const char *word, const char *whole)
{
    return *word && strncasecmp(word, whole, strlen(word)) == 0;
}

static enum verdict obey_display(struct reading *reading, const struct found *found)
{
    static const char *const options[][2] = {{"allocation", "--display-allocation"},
                                             {"bindings", "--report-bindings"},
                                             {"map", "--display-map"}};
    char *copy = mem_string(found->value), *rest = copy;
    bool shows_any = false;
    for (const char *word; (word = strtok_r(rest, ",:", &rest));)
        for (size_t i = 0; i < COUNT_OF(options); i++)
            if (abbreviates(word, options[i][0]))
                shows_any |= choose(reading, found, options[i][1], NULL) == VERDICT_OBEYED;
    free(copy);
    return shows_any ? VERDICT_OBEYED : idle(reading, "there is nothing more to show");
}

static enum verdict obey_runtime_options(struct reading *reading, const struct found *found)
{
    char *copy = mem_string(found->value), *rest = copy;
    bool obeys_any = false;
    for (char *value; (value = strtok_r(rest, ",", &rest));) {
        const char *word = strsep(&value, "="), *option = NULL;
        bool is_on = !value || read_switch(reading, value) == VERDICT_OBEYED;
        if (!strcasecmp(word, "timeout") && value)
            obeys_any |= choose(reading, found, "--timeout", value) == VERDICT_OBEYED;
        else if (!strcasecmp(word, "get-stack-traces") && is_on)
            option = "--stacks";
        else if (is_on ? !strcasecmp(word, "recoverable") || !strcasecmp(word, "continuous")
                       : !strcasecmp(word, "error-nonzero-status"))
            option = "--keep-going";
        obeys_any |= option && choose(reading, found, option, NULL) == VERDICT_OBEYED;
    }
    free(copy);
    return obeys_any ? VERDICT_OBEYED : idle(reading, "it changes nothing here");
}

#define SWITCH .is_switch = true

static const struct setting rows[] = {
    {"prte_default_dash_host, orte_default_dash_host", TOPIC_HOSTS, "-host", obey_default_hosts},
    {"prte_default_hostfile, orte_default_hostfile", TOPIC_HOSTS, "-f", obey_default_hosts},
    {"rmaps_rank_file_path, orte_rankfile, prte_rankfile", TOPIC_RANK_FILE, "--rankfile"},
    {"rmaps_rank_file_physical", TOPIC_OTHER, "--physical-cpus", SWITCH},
    {"rmaps_base_n_pernode, rmaps_ppr_n_pernode", TOPIC_RANKS_PER_HOST, "-ppn"},
    {"rmaps_base_pernode, rmaps_ppr_pernode", TOPIC_RANKS_PER_HOST, "-ppn 1", SWITCH},
    {"mapby, map_by, rmaps_default_mapping_policy, rmaps_base_mapping_policy, "
     "rmaps_base_schedule_policy",
     TOPIC_MAPPING, "--map-by", obey_mapping},
    {"rmaps_base_n_persocket, rmaps_ppr_n_persocket", TOPIC_MAPPING, "--map-by ppr:N:package",
     obey_per_socket},
    {"rmaps_base_pattern, rmaps_ppr_pattern", TOPIC_MAPPING, "--map-by ppr:PATTERN", obey_pattern},
    {"rmaps_base_bynode", TOPIC_MAPPING, "--map-by node", SWITCH},
    {"rmaps_base_byslot", TOPIC_MAPPING, "--map-by slot", SWITCH},
    {"rmaps_base_bycore", TOPIC_MAPPING, "--map-by core", SWITCH},
    {"rmaps", TOPIC_MAPPING, "--map-by seq", obey_mapper, "if it is seq"},
    {"rankby, rank_by, rmaps_default_ranking_policy, rmaps_base_ranking_policy", TOPIC_RANKING,
     "--rank-by"},
    {"rmaps_base_no_schedule_local", TOPIC_OTHER, "--nolocal", SWITCH},
    {"rmaps_base_no_oversubscribe", TOPIC_OVERSUBSCRIPTION, "--nooversubscribe", SWITCH},
    {"rmaps_base_oversubscribe", TOPIC_OVERSUBSCRIPTION, "--oversubscribe", SWITCH},
    {"bindto, bind_to, hwloc_default_binding_policy, hwloc_base_binding_policy", TOPIC_BINDING,
     "--bind-to"},
    {"hwloc_base_bind_to_core, mpi_paffinity_alone, opal_paffinity_alone", TOPIC_BINDING,
     "--bind-to core", SWITCH},
    {"hwloc_base_bind_to_socket", TOPIC_BINDING, "--bind-to package", SWITCH},
    {"rmaps_base_cpus_per_proc, rmaps_base_cpus_per_rank", TOPIC_CPUS_PER_RANK, "--cpus-per-rank"},
    {"hwloc_default_cpu_list, hwloc_base_cpu_list, hwloc_base_cpu_set, hwloc_base_slot_list",
     TOPIC_CPU_SET, "--cpu-list"},
    {"hwloc_default_use_hwthreads_as_cpus, hwloc_base_use_hwthreads_as_cpus", TOPIC_OTHER,
     "--use-hwthread-cpus", SWITCH},
    {"hwloc_default_mem_alloc_policy, hwloc_base_mem_alloc_policy", TOPIC_MEMORY, "--membind local",
     obey_memory, "if it is local_only"},
    {"plm", TOPIC_STARTER, "--launcher ssh", obey_plm,
     "if it is ssh or rsh, or excludes the batch system's"},
    {"plm_ssh_agent, plm_rsh_agent, prte_ssh_agent, orte_rsh_agent, pls_ssh_agent, pls_rsh_agent",
     TOPIC_SHELL, "--launcher-exec", obey_agent,
     "with any words after it. Of `a : b`, the first that is installed"},
    {"plm_ssh_args, plm_rsh_args", TOPIC_SHELL_WORDS, "--launcher-args", obey_agent_words,
     "for a remote shell"},
    {"plm_slurm_args", TOPIC_SHELL_WORDS, "--launcher-args", obey_srun_words, "for srun"},
    {"prte_if_include, oob_tcp_if_include, oob_tcp_include", TOPIC_INTERFACE, "-iface",
     obey_interface, "with the first that this machine has"},
    {"oob_tcp_dynamic_ipv4_ports", TOPIC_PORTS, "--port-range", obey_ports},
    {"orte_startup_timeout", TOPIC_PATIENCE, "--host-timeout", obey_patience, "if it is longer"},
    {"mca_base_env_list", TOPIC_VARIABLES, "-x", obey_variables, "for each item of `A=1;B`"},
    {"mca_base_env_list_delimiter", TOPIC_OTHER, NULL, obey_elsewhere,
     "Takes the place of that `;`"},
    {"iof_tag_output, orte_tag_output", TOPIC_LABEL, "--tag-output", SWITCH},
    {"iof_timestamp_output, orte_timestamp_output", TOPIC_OTHER, "--timestamp-output", SWITCH},
    {"iof_xml_output, orte_xml_output", TOPIC_OTHER, "--xml", SWITCH},
    {"orte_xml_file", TOPIC_OTHER, "--xml-file"},
    {"orte_output_filename", TOPIC_OTHER, "--output-filename"},
    {"iof_base_redirect_app_stderr_to_stdout", TOPIC_OTHER, "--merge-stderr-to-stdout", SWITCH},
    {"hwloc_base_report_bindings, orte_report_bindings", TOPIC_OTHER, "--report-bindings", SWITCH},
    {"rmaps_base_display_map", TOPIC_OTHER, "--display-map", SWITCH},
    {"orte_display_alloc, ras_base_display_alloc", TOPIC_OTHER, "--display-allocation", SWITCH},
    {"display", TOPIC_OTHER, NULL, obey_display,
     "`--display-allocation`, `--display-map` and `--report-bindings`"},
    {"rtos, runtime_options", TOPIC_OTHER, NULL, obey_runtime_options,
     "`--timeout`, `--stacks` and `--keep-going`"},
    {"state_base_error_non_zero_exit, orte_abort_on_non_zero_status", TOPIC_OTHER, "--keep-going",
     obey_when_off, "if it is off"},
    {"state_base_recoverable, state_base_continuous, orte_enable_recovery", TOPIC_OTHER,
     "--keep-going", SWITCH},
    {"odls_base_sigkill_timeout", TOPIC_OTHER, "--grace"},
    {"prte_set_default_slots, orte_set_default_slots", TOPIC_OTHER, NULL, obey_never,
     "give the slots with the hosts, or use -ppn"},
    {"prte_max_vm_size, orte_max_vm_size", TOPIC_OTHER, NULL, obey_never,
     "--nodes limits the hosts"},
    {"rmaps_dist_device", TOPIC_OTHER, NULL, obey_never,
     "--map-by nic puts ranks near the adapters"},
    {"ras_slurm_use_entire_allocation", TOPIC_OTHER, NULL, obey_never, "name the hosts with -host",
     SWITCH},
    {"odls_base_exec_agent, orte_fork_agent", TOPIC_OTHER, NULL, obey_never,
     "put that command before the program"},
    {"prte_launch_agent, orte_launch_agent", TOPIC_OTHER, NULL, obey_never,
     "Pando starts its own daemon, so put any wrapper before the program"},
    {"ras", TOPIC_OTHER, NULL, obey_nothing, "the batch system is known by its variables"},
    {"plm_ssh_no_tree_spawn, plm_rsh_no_tree_spawn", TOPIC_OTHER, NULL, obey_nothing,
     "the launch host logs in wherever another host cannot"},
    {"plm_ssh_num_concurrent, plm_rsh_num_concurrent, routed, routed_radix, rml_base_radix",
     TOPIC_OTHER, NULL, obey_nothing, "--fanout shapes the tree"},
    {"prte_if_exclude, oob_tcp_if_exclude, oob_tcp_exclude", TOPIC_OTHER, NULL, obey_nothing,
     "daemons find an address that works"},
    {0},
};

const struct settings_table open_mpi_settings = {"Open MPI", rows};
