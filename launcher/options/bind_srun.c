/* --cpu-bind, --mem-bind, --gpu-bind and --hint, as srun and Cray PALS take them. */
#include <stdlib.h>

#include "common/memory.h"
#include "launcher/options/bind_values.h"

/* Removes the words that may stand anywhere among the commas, and returns whether there was one. */
static bool take_flag(char *text, const char *choices)
{
    bool was_there = false;
    for (char *at = text; *at;) {
        size_t size = strcspn(at, ",");
        char *next = at + size + (at[size] == ',');
        if (!bind_word_is(phrase_format("%.*s", (int)size, at).text, choices)) {
            at = next;
            continue;
        }
        was_there = true;
        at -= at > text && !*next;
        memmove(at, next, strlen(next) + 1);
    }
    return was_there;
}

static void take_verbosity(struct bind_request *request, char *text)
{
    request->report |= take_flag(text, "v|verbose");
    take_flag(text, "q|quiet");
}

/* Returns 1 for a map, which `numbers` and `masks` name. */
static int read_map(struct bind_options *options, const char *name, char *items,
                    const char *numbers, const char *masks, const char **map, struct error *error)
{
    enum map_items kind = bind_word_is(name, numbers) ? MAP_OF_NUMBERS
                          : bind_word_is(name, masks) ? MAP_OF_MASKS
                                                      : MAP_OF_LISTS;
    if (!items || (kind == MAP_OF_LISTS && !bind_word_is(name, "list")))
        return 0;
    return bind_parse_map(options, kind, items, map, error) < 0 ? -1 : 1;
}

/* Neither launcher minds if ranks share CPUs, and both start a short map again. */
int bind_read_cpu_bind(struct bind_options *options, char *text, struct error *error)
{
    static const struct {
        const char *names;
        enum bind_object object;
    } objects[] = {{"no|none", BIND_NONE},           {"thread|threads", BIND_HWTHREAD},
                   {"core|cores", BIND_CORE},        {"numa|ldom|ldoms|rank_ldom", BIND_NUMA},
                   {"socket|sockets", BIND_PACKAGE}, {"board|boards", BIND_MACHINE}};
    struct bind_request *request = &options->request;
    take_verbosity(request, text);
    const char *name = strsep(&text, ":=");
    if (!*name && !text)
        return 0;
    request->may_overload = true;
    request->map_is_of_nodes = bind_word_is(name, "map_ldom|mask_ldom");
    int is_map = read_map(options, name, text, "map_cpu|mapcpu|map_ldom",
                          "mask|mask_cpu|maskcpu|mask_ldom", &request->cpu_map, error);
    if (is_map)
        return MIN(is_map, 0);
    if (!text && bind_word_is(name, "depth|rank")) {
        bind_by_number(request);
        return 0;
    }
    /* The plurals are srun's, whose -c counts hardware threads. */
    if (bind_word_is(name, "cores|ldoms|sockets|boards"))
        request->counts_hwthreads |= request->needs_those_cpus;
    for (size_t i = 0; i < COUNT_OF(objects) && !text; i++)
        if (bind_word_is(name, objects[i].names)) {
            request->bind_to = objects[i].object;
            return 0;
        }
    return bind_refuse("none, threads, cores, sockets, ldoms, depth, rank, list:CPUS, mask:MASKS, "
                       "map_cpu:CPUS, mask_cpu:MASKS, map_ldom:NODES or mask_ldom:MASKS",
                       name, error);
}

int bind_read_mem_bind(struct bind_options *options, char *text, struct error *error)
{
    struct bind_request *request = &options->request;
    take_verbosity(request, text);
    take_flag(text, "sort|nosort");
    request->prefers_memory = take_flag(text, "p|prefer");
    const char *name = strsep(&text, ":=");
    int is_map = read_map(options, name, text, "map_mem|mapmem", "mask|mask_mem|maskmem",
                          &request->node_map, error);
    if (!is_map && (text || (*name && !bind_word_is(name, "no|none|local|rank"))))
        return bind_refuse(
            "none, local, rank, list:NODES, mask:MASKS, map_mem:NODES or mask_mem:MASKS", name,
            error);
    request->membind = is_map                             ? MEMBIND_MAP
                       : bind_word_is(name, "local|rank") ? MEMBIND_LOCAL
                                                          : MEMBIND_NONE;
    return MIN(is_map, 0);
}

int bind_read_hint(struct bind_options *options, char *text, struct error *error)
{
    struct bind_request *request = &options->request;
    for (const char *word; (word = strsep(&text, ","));) {
        if (bind_word_is(word, "multithread"))
            request->counts_hwthreads = true;
        else if (bind_word_is(word, "nomultithread|compute_bound|memory_bound"))
            request->threads_per_core = 1;
        else
            return bind_refuse("compute_bound, memory_bound, multithread or nomultithread", word,
                               error);
        if (bind_word_is(word, "memory_bound") && !request->map_by)
            request->map_by = BIND_PACKAGE;
    }
    return 0;
}

int bind_read_gpu_bind(struct bind_options *options, char *text, struct error *error)
{
    struct gpu_request *gpus = &options->request.gpus;
    take_flag(text, "v|verbose");
    const char *name = strsep(&text, ":");
    int is_map = read_map(options, name, text, "map_gpu|map", "mask_gpu|mask", &gpus->map, error);
    if (is_map)
        return MIN(is_map, 0);
    if (bind_word_is(name, "per_task|single"))
        return bind_parse_count(
            text, bind_word_is(name, "single") ? &gpus->ranks_per_gpu : &gpus->per_rank, error);
    /* Only Slurm's gres.conf says which are the closest. */
    gpus->is_all = bind_word_is(name, "none|closest");
    return !text && (gpus->is_all || !*name)
               ? 0
               : bind_refuse("none, closest, single:N, per_task:N, map_gpu:GPUS, mask_gpu:MASKS or "
                             "list:GPUS",
                             name, error);
}
