/* MVAPICH2's variables for binding. */
#include "common/number.h"
#include "launcher/options/bind_values.h"

/* Leaves the index alone if the variable is not set. */
static int choose(struct bind_options *options, const struct bind_variables *variables,
                  const char *name, const char *choices, int64_t *index, struct error *error)
{
    const char *value = bind_obey(options, variables, name);
    return value && number_parse_choice(value, choices, index, error) < 0
               ? error_prefix(error, "%s", name)
               : 0;
}

static int read_hybrid(struct bind_options *options, const struct bind_variables *variables,
                       struct error *error)
{
    enum { LINEAR, COMPACT, SPREAD, BUNCH, SCATTER, NUMA };
    struct bind_request *request = &options->request;
    int64_t policy = LINEAR;
    const char *threads = bind_obey(options, variables, "MV2_THREADS_PER_PROCESS");
    if (threads && bind_parse_count(threads, &request->cpus_per_rank, error) < 0)
        return error_prefix(error, "MV2_THREADS_PER_PROCESS");
    if (choose(options, variables, "MV2_HYBRID_BINDING_POLICY",
               "linear|compact|spread|bunch|scatter|numa", &policy, error) < 0)
        return -1;
    request->bind_to = policy == SPREAD    ? BIND_DEFAULT
                       : policy == COMPACT ? BIND_HWTHREAD
                                           : BIND_CORE;
    request->map_by = policy == SCATTER ? BIND_PACKAGE : policy == NUMA ? BIND_NUMA : BIND_DEFAULT;
    return 0;
}

static int read_policy(struct bind_options *options, const struct bind_variables *variables,
                       struct error *error)
{
    enum { UNSET = -1, BUNCH, SCATTER, HYBRID };
    static const enum bind_object levels[] = {BIND_CORE, BIND_PACKAGE, BIND_NUMA};
    struct bind_request *request = &options->request;
    int64_t policy = UNSET, level = UNSET;
    if (choose(options, variables, "MV2_CPU_BINDING_POLICY", "bunch|scatter|hybrid", &policy,
               error) < 0 ||
        choose(options, variables, "MV2_CPU_BINDING_LEVEL", "core|socket|numanode", &level, error) <
            0)
        return -1;
    if (policy == UNSET && variables->get(variables, "MV2_HYBRID_BINDING_POLICY", false))
        policy = HYBRID;
    if (policy == UNSET && level == UNSET)
        return 0;
    request->may_overload = true;
    if (policy == HYBRID)
        return read_hybrid(options, variables, error);
    request->bind_to = levels[MAX(level, 0)];
    request->map_by = policy != SCATTER               ? BIND_CORE
                      : request->bind_to == BIND_NUMA ? BIND_NUMA
                                                      : BIND_PACKAGE;
    return 0;
}

int bind_read_mvapich_variables(struct bind_options *options,
                                const struct bind_variables *variables, struct error *error)
{
    struct bind_request *request = &options->request;
    if (bind_word_is(bind_obey(options, variables, "MV2_ENABLE_AFFINITY"), "0")) {
        request->bind_to = BIND_NONE;
        return 0;
    }
    const char *map = bind_obey(options, variables, "MV2_CPU_MAPPING");
    if (map)
        request->cpu_map = map;
    return bind_is_mapped(request) ? 0 : read_policy(options, variables, error);
}
