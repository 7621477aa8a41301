/* Intel MPI's pinning: the I_MPI_PIN variables, and -binding, which Hydra once had too. */
#include "common/number.h"
#include "launcher/options/bind_values.h"

/* The texts of the variables, or of the parts of -binding. */
struct pinning {
    char *pin, *cell, *domain, *order, *processors;
    bool is_option;
};

static enum bind_object object_named(const char *name)
{
    static const struct {
        const char *names;
        enum bind_object object;
    } objects[] = {{"core", BIND_CORE},      {"cache1", BIND_L1CACHE},
                   {"cache2", BIND_L2CACHE}, {"cache3|cache", BIND_L3CACHE},
                   {"numa", BIND_NUMA},      {"socket|sock", BIND_PACKAGE},
                   {"node", BIND_MACHINE}};
    for (size_t i = 0; i < COUNT_OF(objects); i++)
        if (bind_word_is(name, objects[i].names))
            return objects[i].object;
    return BIND_DEFAULT;
}

static int read_order(struct domain_request *domains, const char *text, struct error *error)
{
    int64_t index;
    if (number_parse_choice(text, "compact|bunch|scatter|spread|range", &index, error) < 0)
        return -1;
    domains->order = (enum domain_order)(ORDER_COMPACT + index);
    return 0;
}

static int read_map(struct bind_options *options, enum map_items items, char *text,
                    struct error *error)
{
    options->request.may_overload = true;
    options->request.bind_to = BIND_DEFAULT;
    options->request.domains = (struct domain_request){0};
    if (*text != '[')
        return bind_parse_map(options, items, text, &options->request.cpu_map, error);
    char *end = text + strlen(text) - 1;
    if (*end != ']')
        return bind_refuse("masks in brackets, such as [0f,f0]", text, error);
    *end = '\0';
    return bind_parse_map(options, MAP_OF_MASKS, text + 1, &options->request.cpu_map, error);
}

static int read_domain(struct bind_options *options, char *text, bool has_threads,
                       struct error *error)
{
    struct bind_request *request = &options->request;
    if (*text == '[')
        return read_map(options, MAP_OF_MASKS, text, error);
    const char *size = strsep(&text, ":");
    int64_t layout = LAYOUT_COMPACT;
    if (text && number_parse_choice(text, "compact|platform|scatter", &layout, error) < 0)
        return -1;
    request->domains.layout = (enum domain_layout)layout;
    request->domains.shares_host = bind_word_is(size, "auto");
    if (number_is_digits(size))
        return bind_parse_count(size, &request->cpus_per_rank, error);
    if (bind_word_is(size, "cell")) {
        request->bind_to = request->counts_hwthreads ? BIND_HWTHREAD : BIND_CORE;
        request->cpus_per_rank = 1;
    } else if (bind_word_is(size, "omp")) {
        request->bind_to = has_threads ? BIND_HWTHREAD : BIND_MACHINE;
    } else if (!request->domains.shares_host && !(request->bind_to = object_named(size))) {
        return bind_refuse(
            "auto, omp, a size, core, cache1, cache2, cache3, cache, numa, socket, node or [MASKS]",
            size, error);
    }
    return 0;
}

static int read_step(struct domain_step *step, const char *text, struct error *error)
{
    *step = (struct domain_step){.object = object_named(text),
                                 .divisor = bind_word_is(text, "half|mid")  ? 2
                                            : bind_word_is(text, "third")   ? 3
                                            : bind_word_is(text, "quarter") ? 4
                                            : bind_word_is(text, "octavo")  ? 8
                                                                            : 0};
    if (bind_word_is(text, "fine"))
        step->object = BIND_HWTHREAD;
    if (step->object || step->divisor || bind_word_is(text, "0"))
        return 0;
    return number_is_digits(text) ? bind_parse_count(text, &step->count, error)
                                  : bind_refuse("a count, fine, core, cache1, cache2, cache3, "
                                                "cache, socket, half, third, quarter or octavo",
                                                text, error);
}

static int read_parameter(struct domain_request *domains, char *value, struct error *error)
{
    const char *name = strsep(&value, "=");
    if (!value || !bind_word_is(name, "map|grain|shift|preoffset|postoffset|offset"))
        return bind_refuse("CPUs such as 0-3,8, all, allcores, allsocks, map=, grain=, shift=, "
                           "preoffset= or postoffset=",
                           name, error);
    if (bind_word_is(name, "map"))
        return read_order(domains, value, error);
    return read_step(bind_word_is(name, "grain")       ? &domains->grain
                     : bind_word_is(name, "shift")     ? &domains->shift
                     : bind_word_is(name, "preoffset") ? &domains->preoffset
                                                       : &domains->postoffset,
                     value, error);
}

static int read_processors(struct bind_options *options, const struct pinning *pinning,
                           struct error *error)
{
    struct bind_request *request = &options->request;
    char *text = pinning->processors;
    if (strchr("0123456789-[", *text))
        return read_map(options, pinning->is_option ? MAP_OF_RANGES : MAP_OF_CPUS, text, error);
    request->cpus_per_rank = 1;
    request->bind_to = request->counts_hwthreads ? BIND_HWTHREAD : BIND_CORE;
    request->domains = (struct domain_request){ORDER_COMPACT};
    if (pinning->is_option)
        return read_order(&request->domains, text, error);
    for (char *word; (word = strsep(&text, ":,"));) {
        if (bind_word_is(word, "all"))
            request->bind_to = BIND_HWTHREAD;
        else if (bind_word_is(word, "allsocks|allsockets"))
            request->bind_to = BIND_PACKAGE;
        else if (*word && !bind_word_is(word, "allcores") &&
                 read_parameter(&request->domains, word, error) < 0)
            return -1;
    }
    return 0;
}

static int blame(const struct pinning *pinning, const char *part, const char *variable,
                 struct error *error)
{
    return error_prefix(error, "%s", pinning->is_option ? part : variable);
}

/* A domain wins over a list of processors. */
static int read_pinning(struct bind_options *options, const struct pinning *pinning,
                        bool has_threads, struct error *error)
{
    struct bind_request *request = &options->request;
    int64_t cell = 1;
    if (!pinning->cell && !pinning->domain && !pinning->order && !pinning->processors)
        return 0;
    if (pinning->cell && number_parse_choice(pinning->cell, "unit|core", &cell, error) < 0)
        return blame(pinning, "cell", "I_MPI_PIN_CELL", error);
    request->counts_hwthreads = !cell;
    request->bind_to = BIND_HWTHREAD;
    request->domains = (struct domain_request){ORDER_BUNCH, .shares_host = true};
    if (pinning->order && read_order(&request->domains, pinning->order, error) < 0)
        return blame(pinning, "order", "I_MPI_PIN_ORDER", error);
    if (pinning->domain && read_domain(options, pinning->domain, has_threads, error) < 0)
        return blame(pinning, "domain", "I_MPI_PIN_DOMAIN", error);
    if (!pinning->domain && pinning->processors && read_processors(options, pinning, error) < 0)
        return blame(pinning, "map", "I_MPI_PIN_PROCESSOR_LIST", error);
    return 0;
}

static int read_switch(struct bind_request *request, const char *text, struct error *error)
{
    if (bind_word_is(text, "disable|no|off|0|false"))
        request->bind_to = BIND_NONE;
    else if (text && !bind_word_is(text, "enable|yes|on|1|true"))
        return bind_refuse("on or off", text, error);
    return 0;
}

int bind_read_intel_variables(struct bind_options *options, const struct bind_variables *variables,
                              struct error *error)
{
    struct bind_request *request = &options->request;
    if (read_switch(request, bind_obey(options, variables, "I_MPI_PIN"), error) < 0)
        return error_prefix(error, "I_MPI_PIN");
    if (bind_is_mapped(request))
        return 0;
    char *excluded = bind_obey(options, variables, "I_MPI_PIN_PROCESSOR_EXCLUDE_LIST");
    if (excluded &&
        bind_parse_map(options, MAP_OF_LISTS, excluded, &request->excluded_list, error) < 0)
        return error_prefix(error, "I_MPI_PIN_PROCESSOR_EXCLUDE_LIST");
    struct pinning pinning = {0};
    pinning.cell = bind_obey(options, variables, "I_MPI_PIN_CELL");
    pinning.order = bind_obey(options, variables, "I_MPI_PIN_ORDER");
    pinning.domain = bind_obey(options, variables, "I_MPI_PIN_DOMAIN");
    if (!pinning.domain &&
        !(pinning.processors = bind_obey(options, variables, "I_MPI_PIN_PROCESSOR_LIST")))
        pinning.processors = bind_obey(options, variables, "I_MPI_PIN_PROCS");
    return read_pinning(options, &pinning, options->has_thread_count, error);
}

/* Hydra's old values are such as cpu:cores and cache:l2. */
static int read_hydra_binding(struct bind_options *options, char *text, struct error *error)
{
    if (bind_word_is(text, "cpu|cache")) {
        options->request.bind_to = bind_word_is(text, "cpu") ? BIND_HWTHREAD : BIND_L1CACHE;
        return 0;
    }
    bool has_class = bind_word_after(text, "cpu:") || bind_word_after(text, "cache:");
    return bind_read_bind_to(options, has_class ? strchr(text, ':') + 1 : text, error);
}

int bind_read_binding(struct bind_options *options, char *text, struct error *error)
{
    if (!strchr(text, '='))
        return read_hydra_binding(options, text, error);
    struct pinning pinning = {.is_option = true};
    for (char *value; (value = strsep(&text, "; "));) {
        const char *name = strsep(&value, "=");
        char **part = bind_word_is(name, "pin")      ? &pinning.pin
                      : bind_word_is(name, "cell")   ? &pinning.cell
                      : bind_word_is(name, "domain") ? &pinning.domain
                      : bind_word_is(name, "order")  ? &pinning.order
                      : bind_word_is(name, "map")    ? &pinning.processors
                                                     : NULL;
        if (part && value && *value)
            *part = value;
        else if (*name)
            return bind_refuse("pin=, cell=, map=, domain= or order=, and a value", name, error);
    }
    if (read_switch(&options->request, pinning.pin, error) < 0)
        return error_prefix(error, "pin");
    return options->request.bind_to == BIND_NONE
               ? 0
               : read_pinning(options, &pinning, options->has_thread_count, error);
}
