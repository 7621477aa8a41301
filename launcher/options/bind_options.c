#include "launcher/options/bind_options.h"

#include <stdlib.h>
#include <strings.h>

#include "binding/binder.h"
#include "common/memory.h"
#include "common/number.h"

#define AT(field) offsetof(struct bind_options, field)

static const struct option table[] = {
    {"--bind-to", "OBJECT", OPTION_TEXT, AT(bind_to),
     "none, hwthread, core, l3cache, numa or package"},
    {"--map-by", "OBJECT", OPTION_TEXT, AT(map_by), "those, slot, node, gpu, nic or ppr:N:OBJECT"},
    {"--cpus-per-rank, --cpus-per-proc", "N", OPTION_NUMBER, AT(cpus_per_rank),
     "cores for each rank [OMP_NUM_THREADS, or 1]", NULL, 1, MASK_BITS},
    {"--report-bindings", NULL, OPTION_FLAG, AT(report), "draw each rank's CPUs"},
    {"--cpu-list, --cpu-set", "CPUS", OPTION_TEXT, AT(cpu_list), "use only these, such as 0-3,8",
     .is_rare = true},
    {"--cpu-kind", CPU_KIND_NAMES, OPTION_CHOICE, AT(kind), "use only these cores",
     .is_rare = true},
    {"--membind", MEMBIND_NAMES, OPTION_CHOICE, AT(membind), "where ranks get memory",
     .is_rare = true},
    {"--oversubscribe", NULL, OPTION_FLAG, AT(oversubscribe),
     "let explicitly bound ranks share cores", .is_rare = true},
    {"--topology", "SPEC", OPTION_TEXT, AT(topology),
     "with --dry-run: an hwloc XML file or description", .is_rare = true},
    {0},
};

struct option_group bind_options_group(struct bind_options *values)
{
    return (struct option_group){"Binding", table, values};
}

static bool is_word(const char *text, const char *word)
{
    return text && strcasecmp(text, word) == 0;
}

static int parse_object(const char *name, enum bind_object *object, struct error *error)
{
    int64_t index;
    name = is_word(name, "socket") ? "package" : is_word(name, "l3") ? "l3cache" : name;
    if (number_parse_choice(name ? name : "", BIND_OBJECT_NAMES, &index, error) < 0)
        return -1;
    *object = (enum bind_object)index;
    return 0;
}

static int parse_count(const char *text, uint32_t *count, struct error *error)
{
    int64_t number;
    if (number_parse(text ? text : "", 1, INT32_MAX, &number, error) < 0)
        return -1;
    *count = (uint32_t)number;
    return 0;
}

static int parse_modifiers(struct bind_request *request, char *rest, struct error *error)
{
    for (const char *word; (word = strsep(&rest, ":,"));) {
        if (is_word(word, "oversubscribe") || is_word(word, "overload-allowed")) {
            request->may_overload = true;
        } else if (strncasecmp(word, "PE=", 3) == 0) {
            request->needs_those_cpus = true;
            if (parse_count(word + 3, &request->cpus_per_rank, error) < 0)
                return -1;
        } else {
            return error_set(error, "expected PE=N or OVERSUBSCRIBE after the object, not '%s'",
                             error_excerpt(word).text);
        }
    }
    return 0;
}

/* Hydra writes 0+1,2-3 for what MVAPICH2 and we write as 0,1:2-3. */
static int parse_bind_to(struct bind_options *options, char *text, struct error *error)
{
    struct bind_request *request = &options->request;
    const char *name = strsep(&text, ":");
    if (is_word(name, "user") && text && *text) {
        request->cpu_map = options->cpu_map = mem_string(text);
        for (char *at = options->cpu_map; *at; at++)
            *at = (char)(*at == ',' ? ':' : *at == '+' ? ',' : *at);
        return 0;
    }
    if (parse_object(name, &request->bind_to, error) < 0 || request->bind_to >= BIND_GPU)
        return error_set(
            error, "expected none, hwthread, core, l3cache, numa, package or user:CPUS, not '%s'",
            error_excerpt(name).text);
    if (!text || !number_is_digits(text))
        return parse_modifiers(request, text, error);
    request->needs_those_cpus = true;
    return request->bind_to <= BIND_CORE
               ? parse_count(text, &request->cpus_per_rank, error)
               : error_set(error, "a count follows only core or hwthread");
}

static int parse_map_by(struct bind_options *options, char *text, struct error *error)
{
    struct bind_request *request = &options->request;
    const char *name = strsep(&text, ":");
    uint32_t each = 0;
    if (is_word(name, "ppr")) {
        if (parse_count(strsep(&text, ":"), &each, error) < 0)
            return error_prefix(error, "ppr");
        name = strsep(&text, ":");
    }
    if (is_word(name, "node")) {
        options->ranks_per_node = each;
        options->by_node = !each;
    } else if (each || (*name && !is_word(name, "slot"))) {
        request->ranks_per_object = each;
        if (parse_object(name, &request->map_by, error) < 0 || request->map_by <= BIND_NONE)
            return error_set(
                error,
                "expected slot, node, hwthread, core, l3cache, numa, package, gpu or nic, not '%s'",
                error_excerpt(name ? name : "").text);
    }
    return parse_modifiers(request, text, error);
}

static int parse_copy(int (*parse)(struct bind_options *, char *, struct error *),
                      struct bind_options *options, const char *text, const char *source,
                      struct error *error)
{
    char *copy = mem_string(text);
    int result = parse(options, copy, error);
    free(copy);
    return result < 0 ? error_prefix(error, "%s", source) : 0;
}

static const char *variable(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

int bind_options_settle(struct bind_options *options, struct error *error)
{
    /* OpenMP allows a list there, whose first is the outermost level. */
    long threads = variable("OMP_NUM_THREADS") ? strtol(variable("OMP_NUM_THREADS"), NULL, 10) : 1;
    options->request = (struct bind_request){
        .cpus_per_rank = (uint32_t)(options->cpus_per_rank ? options->cpus_per_rank
                                                           : MAX(1, MIN(threads, MASK_BITS))),
        .needs_those_cpus = options->cpus_per_rank,
        .may_overload = options->oversubscribe,
        .report = options->report,
        .kind = (enum cpu_kind)options->kind,
        .membind = (enum membind)options->membind,
        .cpu_list = options->cpu_list ? options->cpu_list : "",
        .cpu_map = ""};
    if (options->map_by &&
        parse_copy(parse_map_by, options, options->map_by, "--map-by", error) < 0)
        return -1;
    if (options->bind_to)
        return parse_copy(parse_bind_to, options, options->bind_to, "--bind-to", error);
    if (variable("HYDRA_BINDING"))
        return parse_copy(parse_bind_to, options, variable("HYDRA_BINDING"), "HYDRA_BINDING",
                          error);
    if (is_word(variable("MV2_ENABLE_AFFINITY"), "0"))
        options->request.bind_to = BIND_NONE;
    else if (variable("MV2_CPU_MAPPING"))
        options->request.cpu_map = variable("MV2_CPU_MAPPING");
    return 0;
}
