#include "launcher/options/bind_options.h"

#include <stdlib.h>

#include "binding/binder.h"
#include "common/memory.h"
#include "launcher/options/bind_values.h"

#define AT(field) offsetof(struct bind_options, field)

static const struct option table[] = {
    {"--bind-to", "OBJECT", OPTION_TEXT, AT(bind_to),
     "none, hwthread, core, l3cache, numa or package"},
    {"--map-by", "OBJECT", OPTION_TEXT, AT(map_by), "those, slot, node, gpu, nic or ppr:N:OBJECT"},
    {"--rank-by", "ORDER", OPTION_TEXT, AT(rank_by), "slot, node, fill, span or an object",
     .is_rare = true},
    {"--cpus-per-rank, --cpus-per-proc", "N", OPTION_NUMBER, AT(cpus_per_rank),
     "cores for each rank [OMP_NUM_THREADS, or 1]", NULL, 1, MASK_BITS},
    {"--report-bindings", NULL, OPTION_FLAG, AT(report), "draw each rank's CPUs"},
    {"--cpu-bind", "TYPE", OPTION_TEXT, AT(cpu_bind),
     "as srun and PALS: cores, depth, list:0-3:4-7", .is_rare = true},
    {"--binding", "SPEC", OPTION_TEXT, AT(binding), "as Intel MPI: 'domain=omp;order=scatter'",
     .is_rare = true},
    {"--use-hwthread-cpus", NULL, OPTION_FLAG, AT(use_hwthreads),
     "count hardware threads, not cores", .is_rare = true},
    {"--threads-per-core", "N", OPTION_NUMBER, AT(threads_per_core),
     "use only so many of each core's threads", NULL, 1, MASK_BITS, .is_rare = true},
    {"--hint", "HINT", OPTION_TEXT, AT(hint), "as srun: nomultithread, memory_bound",
     .is_rare = true},
    {"--cpu-list, --cpu-set", "CPUS", OPTION_TEXT, AT(cpu_list), "use only these, such as 0-3,8",
     .is_rare = true},
    {"--cpu-kind", CPU_KIND_NAMES, OPTION_CHOICE, AT(kind), "use only these cores",
     .is_rare = true},
    {"--membind", "POLICY", OPTION_TEXT, AT(membind), "memory: none, local, interleave, bind:NODES",
     .is_rare = true},
    {"--mem-bind", "TYPE", OPTION_TEXT, AT(mem_bind), "as srun and PALS: local, map_mem:0,1",
     .is_rare = true},
    {"--gpu-bind", "TYPE", OPTION_TEXT, AT(gpu_bind), "as srun and PALS: closest, map_gpu:0,1",
     .is_rare = true},
    {"-gpus-per-proc", "N", OPTION_TEXT, AT(gpus_per_rank), "GPUs that each rank sees",
     .is_rare = true},
    {"-gpu-subdevs-per-proc", "N", OPTION_TEXT, AT(tiles_per_rank),
     "tiles of Intel GPUs that each rank sees", .is_rare = true},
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

bool bind_options_chooses_cpus(const struct bind_options *options)
{
    return options->bind_to || options->cpu_bind || options->binding;
}

static bool is_for_one_program(const struct option *option)
{
    return option->offset < AT(topology);
}

static size_t size_of(const struct option *option)
{
    return option->kind == OPTION_TEXT ? sizeof(const char *) : sizeof(int64_t);
}

void bind_options_overlay(struct bind_options *into, const struct bind_options *from)
{
    /* These three answer one question. */
    if (bind_options_chooses_cpus(from))
        into->bind_to = into->cpu_bind = into->binding = NULL;
    for (const struct option *option = table; option->names; option++) {
        const char *field = (const char *)from + option->offset;
        if (is_for_one_program(option) && memcmp(field, &(int64_t){0}, size_of(option)) != 0)
            memcpy((char *)into + option->offset, field, size_of(option));
    }
}

struct bind_options bind_options_take(struct bind_options *options)
{
    struct bind_options taken = {0};
    bind_options_overlay(&taken, options);
    memset(options, 0, AT(topology));
    return taken;
}

static int read_gpu_count(const char *text, uint32_t *count, struct error *error)
{
    return bind_word_is(text, "auto|-1") ? 0 : bind_parse_count(text, count, error);
}

static int read_gpus_per_rank(struct bind_options *options, char *text, struct error *error)
{
    options->request.gpus.is_none = text_is(text, "0");
    return text_is(text, "0") ? 0 : read_gpu_count(text, &options->request.gpus.per_rank, error);
}

static int read_tiles_per_rank(struct bind_options *options, char *text, struct error *error)
{
    return read_gpu_count(text, &options->request.gpus.tiles_per_rank, error);
}

/* In this order, since later ones build on what earlier ones have chosen. */
static int read_options(struct bind_options *options, const struct origins *origins,
                        struct error *error)
{
    const struct {
        const char *name, *value;
        bind_reader_fn *read;
    } readers[] = {{"--map-by", options->map_by, bind_read_map_by},
                   {"--hint", options->hint, bind_read_hint},
                   {"--rank-by", options->rank_by, bind_read_rank_by},
                   {"--cpu-bind", options->cpu_bind, bind_read_cpu_bind},
                   {"--binding", options->binding, bind_read_binding},
                   {"--bind-to", options->bind_to, bind_read_bind_to},
                   {"--mem-bind", options->mem_bind, bind_read_mem_bind},
                   {"--membind", options->membind, bind_read_membind},
                   {"--gpu-bind", options->gpu_bind, bind_read_gpu_bind},
                   {"-gpus-per-proc", options->gpus_per_rank, read_gpus_per_rank},
                   {"-gpu-subdevs-per-proc", options->tiles_per_rank, read_tiles_per_rank}};
    for (size_t i = 0; i < COUNT_OF(readers); i++) {
        if (!readers[i].value ||
            readers[i].read(options, bind_keep(options, mem_string(readers[i].value)), error) == 0)
            continue;
        const struct origin *origin = origins ? origins_find(origins, readers[i].name) : NULL;
        return error_prefix(error, "%s",
                            origin && origin->source ? origin->source : readers[i].name);
    }
    return 0;
}

static uint32_t count_in(const char *text)
{
    long count = strtol(text, NULL, 10);
    return (uint32_t)MAX(1, MIN(count, MASK_BITS));
}

static struct bind_request request_before_values(struct bind_options *options,
                                                 const struct bind_variables *variables)
{
    /* OpenMP allows a list there, whose first is the outermost level. */
    const char *threads = variables->get(variables, "OMP_NUM_THREADS", true);
    /* srun takes -c from its allocation. */
    const char *allocated = options->cpu_bind || options->hint || options->threads_per_core
                                ? variables->get(variables, "SLURM_CPUS_PER_TASK", false)
                                : NULL;
    options->has_thread_count = threads;
    return (struct bind_request){.cpus_per_rank = options->cpus_per_rank
                                                      ? (uint32_t)options->cpus_per_rank
                                                  : allocated ? count_in(allocated)
                                                  : threads   ? count_in(threads)
                                                              : 1,
                                 .needs_those_cpus = options->cpus_per_rank || allocated,
                                 .threads_per_core = (uint32_t)options->threads_per_core,
                                 .counts_hwthreads = options->use_hwthreads,
                                 .may_overload = options->oversubscribe,
                                 .report = options->report,
                                 .kind = (enum cpu_kind)options->kind,
                                 .cpu_list = options->cpu_list};
}

/* A site may have set them for another MPI, so one that cannot be read stops no job. Nor do Intel's
 * undo options that count or list the CPUs. */
static void read_variables(struct bind_options *options, const struct bind_variables *variables)
{
    struct bind_request before = options->request, *request = &options->request;
    size_t choices = variables->origins ? variables->origins->count : 0;
    struct error error;
    int result = bind_read_mvapich_variables(options, variables, &error);
    if (result == 0 && (request->bind_to || bind_is_mapped(request)))
        return;
    if (result == 0)
        result = bind_read_intel_variables(options, variables, &error);
    bool is_overruled =
        (before.needs_those_cpus || bind_text_is_given(before.cpu_list)) && bind_is_mapped(request);
    if (result < 0)
        remarks_add(variables->remarks, "%s; the ranks are bound without it", error.text);
    if (result < 0 || is_overruled) {
        *request = before;
        if (variables->origins)
            origins_forget(variables->origins, choices);
    }
}

int bind_options_settle(struct bind_options *options, const struct bind_variables *variables,
                        struct error *error)
{
    struct bind_request *request = &options->request;
    *request = request_before_values(options, variables);
    if (read_options(options, variables->origins, error) < 0)
        return -1;
    /* As under srun, to choose among threads is to bind to them. */
    if ((options->hint || options->threads_per_core) && !options->bind_to && !request->bind_to &&
        !bind_text_is_given(request->cpu_map)) {
        request->bind_to = BIND_HWTHREAD;
        request->may_overload = true;
    }
    if (!bind_options_chooses_cpus(options) && !request->bind_to)
        read_variables(options, variables);
    request->report |=
        bind_word_is(variables->get(variables, "MV2_SHOW_CPU_BINDING", false), "1|2");
    options->report = request->report;
    options->counts_hwthreads = request->counts_hwthreads;
    return 0;
}

void bind_options_release(struct bind_options *options)
{
    while (options->made.count)
        free(options->made.items[--options->made.count]);
    free(options->made.items);
    options->made.items = NULL;
}
