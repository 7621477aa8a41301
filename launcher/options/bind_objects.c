/* --bind-to, --map-by, --rank-by and --membind, as Open MPI 4 and 5 and Hydra take them. */
#include <strings.h>

#include "common/number.h"
#include "launcher/options/bind_values.h"

#define OBJECTS "hwthread, core, l1cache, l2cache, l3cache, numa, package, machine"

/* Open MPI takes the start of a word for the word. */
static bool abbreviates(const char *text, const char *word)
{
    return text && strlen(text) >= MIN(strlen(word), 3) &&
           strncasecmp(text, word, strlen(text)) == 0;
}

/* Such as l2, l2cache, l2dcache or l2ucache. */
static bool is_cache(const char *name)
{
    return name && (*name == 'l' || *name == 'L') && name[1] >= '1' && name[1] <= '5' &&
           (!name[2] || bind_word_is(name + 2, "cache|dcache|icache|ucache|d|i|u"));
}

/* BIND_DEFAULT if there is none of that name. */
static enum bind_object object_named(const char *name)
{
    static const struct {
        const char *name;
        enum bind_object object;
    } objects[] = {{"hwthreads", BIND_HWTHREAD},
                   {"threads", BIND_HWTHREAD},
                   {"pu", BIND_HWTHREAD},
                   {"cores", BIND_CORE},
                   {"numanode", BIND_NUMA},
                   {"packages", BIND_PACKAGE},
                   {"sockets", BIND_PACKAGE},
                   {"board", BIND_MACHINE},
                   {"machine", BIND_MACHINE},
                   {"gpu", BIND_GPU},
                   {"nic", BIND_NIC}};
    for (size_t i = 0; i < COUNT_OF(objects); i++)
        if (abbreviates(name, objects[i].name))
            return objects[i].object;
    return is_cache(name) ? BIND_L1CACHE + (name[1] - '1') : BIND_DEFAULT;
}

static bool is_hydra_device(char *name)
{
    static const char *const families[] = {"gpu", "ib", "en", "eth", "hfi", "hsn"};
    for (size_t i = 0; i < COUNT_OF(families); i++) {
        const char *number =
            name && text_starts(name, families[i]) ? name + strlen(families[i]) : "?";
        if (!*number || number_is_digits(number))
            return true;
    }
    return false;
}

/* Takes an object, and Hydra's count of it, off the text. */
static int read_object(struct bind_request *request, char **text, enum bind_object *object,
                       uint32_t *count, const char *expected, struct error *error)
{
    if (*text && text_starts(*text, "pci:")) {
        request->device = strsep(text, "");
        *object = BIND_DEVICE;
        return 0;
    }
    char *name = strsep(text, ":");
    if (!(*object = object_named(name)) && !is_hydra_device(name))
        return bind_refuse(expected, name, error);
    if (!*object) {
        request->device = name;
        *object = BIND_DEVICE;
    }
    return *text && **text >= '0' && **text <= '9'
               ? bind_parse_count(strsep(text, ":"), count, error)
               : 0;
}

/* Modifiers are separated by colons or commas, but a list or a path may have commas of its own. */
static char *next_modifier(char **text)
{
    bool has_commas = bind_word_after(*text, "pe-list=") || bind_word_after(*text, "file=");
    return strsep(text, has_commas ? ":" : ":,");
}

static bool starts_with(const char *text, const char *word)
{
    size_t size = strcspn(text, ":");
    return size == strlen(word) && strncasecmp(text, word, size) == 0;
}

/* Takes the word and its colon off the text, if they are there. */
static bool skip(char **text, const char *word)
{
    return *text && starts_with(*text, word) && strsep(text, ":");
}

/* 0.1.0 takes these after both options. Returns 1 for one of them. */
static int read_common_modifier(struct bind_request *request, char *word, struct error *error)
{
    if (abbreviates(word, "oversubscribe") || abbreviates(word, "overload-allowed")) {
        request->may_overload = true;
        return 1;
    }
    if (!bind_word_after(word, "PE="))
        return 0;
    request->needs_those_cpus = true;
    return bind_parse_count(word + strlen("PE="), &request->cpus_per_rank, error) < 0 ? -1 : 1;
}

static int read_bind_modifier(struct bind_request *request, char *word, struct error *error)
{
    int is_common = read_common_modifier(request, word, error);
    if (is_common)
        return MIN(is_common, 0);
    if (bind_word_after(word, "limit="))
        return bind_parse_count(word + strlen("limit="), &request->ranks_per_turn, error);
    if (abbreviates(word, "if-supported"))
        request->is_optional = true;
    else if (abbreviates(word, "no-overload"))
        request->may_overload = false;
    else if (abbreviates(word, "report"))
        request->report = true;
    else if (abbreviates(word, "ordered"))
        request->bind_to =
            request->list_is_logical && request->counts_hwthreads ? BIND_HWTHREAD : BIND_CORE;
    else
        return bind_refuse(
            "overload-allowed, no-overload, if-supported, ordered, report, limit=N or PE=N "
            "after the object",
            word, error);
    return 0;
}

/* Hydra writes 0+1,2-3 for what MVAPICH2 and we write as 0,1:2-3. */
static int read_user_map(struct bind_options *options, char *text, struct error *error)
{
    for (char *at = text; *at; at++)
        *at = (char)(*at == ',' ? ':' : *at == '+' ? ',' : *at);
    return bind_parse_map(options, MAP_OF_LISTS, text, &options->request.cpu_map, error);
}

int bind_read_bind_to(struct bind_options *options, char *text, struct error *error)
{
    struct bind_request *request = &options->request;
    uint32_t count = 0;
    if (bind_word_after(text, "user:"))
        return read_user_map(options, text + strlen("user:"), error);
    if (skip(&text, "none"))
        request->bind_to = BIND_NONE;
    else if (skip(&text, "auto") || skip(&text, ""))
        request->bind_to = BIND_DEFAULT;
    else if (skip(&text, "rr"))
        bind_by_number(request);
    else if (skip(&text, "cpu-list") || skip(&text, "cpulist"))
        request->bind_to = BIND_MACHINE;
    else if (read_object(request, &text, &request->bind_to, &count,
                         "none, " OBJECTS ", a device, rr or user:CPUS", error) < 0)
        return -1;
    if (text && number_is_digits(text) && bind_parse_count(strsep(&text, ":"), &count, error) < 0)
        return -1;
    if (count && request->bind_to <= BIND_CORE) {
        request->needs_those_cpus = true;
        request->cpus_per_rank = count;
    } else {
        request->bind_count = count;
    }
    /* Each of a core's threads is a slot then. */
    request->may_overload |= request->counts_hwthreads && request->bind_to == BIND_CORE;
    for (char *word; (word = next_modifier(&text));)
        if (read_bind_modifier(request, word, error) < 0)
            return -1;
    return 0;
}

static void read_device(struct bind_request *request, const char *name)
{
    request->device = name;
    request->map_by = bind_word_is(name, "gpu")                       ? BIND_GPU
                      : bind_word_is(name, "nic|auto|network|fabric") ? BIND_NIC
                                                                      : BIND_DEVICE;
}

static bool read_host_modifier(struct bind_options *options, const char *word)
{
    if (abbreviates(word, "span"))
        options->spans = true;
    else if (abbreviates(word, "nooversubscribe"))
        options->no_oversubscribe = true;
    else if (abbreviates(word, "nolocal"))
        options->no_local = true;
    else if (bind_word_is(word, "display"))
        options->displays_map = true;
    else /* whether spawned jobs are mapped alike: here they take the cores that are left */
        return abbreviates(word, "inherit") || abbreviates(word, "noinherit");
    return true;
}

static int read_map_modifier(struct bind_options *options, char *word, bool *is_ordered,
                             struct error *error)
{
    struct bind_request *request = &options->request;
    int is_common = read_common_modifier(request, word, error);
    if (is_common || read_host_modifier(options, word))
        return MIN(is_common, 0);
    if (abbreviates(word, "hwtcpus") || abbreviates(word, "corecpus")) {
        request->counts_hwthreads = abbreviates(word, "hwtcpus");
    } else if (abbreviates(word, "ordered")) {
        *is_ordered = true;
    } else if (bind_word_after(word, "pe-list=")) {
        request->list_is_logical = true;
        return bind_parse_map(options, MAP_OF_LISTS, word + strlen("pe-list="), &request->cpu_list,
                              error);
    } else if (bind_word_after(word, "device=")) {
        read_device(request, word + strlen("device="));
    } else if (bind_word_after(word, "file=") && word[strlen("file=")]) {
        *(options->is_sequential ? &options->sequence_file : &options->rank_file) =
            word + strlen("file=");
    } else {
        return bind_refuse(
            "PE=N, PE-LIST=CORES, SPAN, OVERSUBSCRIBE, NOOVERSUBSCRIBE, NOLOCAL, HWTCPUS, "
            "CORECPUS, ORDERED, DEVICE=NAME or FILE=PATH after the object",
            word, error);
    }
    return 0;
}

static int read_mapping(struct bind_options *options, char **text, struct error *error)
{
    struct bind_request *request = &options->request;
    uint32_t each = 0;
    if (skip(text, "ppr") && bind_parse_count(strsep(text, ":"), &each, error) < 0)
        return error_prefix(error, "ppr");
    if (skip(text, "node")) {
        options->ranks_per_node = each;
        options->by_node = !each;
        return 0;
    }
    if (!each && skip(text, "seq")) {
        options->is_sequential = true;
        return 0;
    }
    if (!each && skip(text, "dist")) {
        request->fills_outwards = true;
        request->map_by = BIND_NIC;
        return 0;
    }
    if (!each && (skip(text, "slot") || skip(text, "") || skip(text, "rankfile") ||
                  (*text && (*text)[strcspn(*text, ":=")] == '=')))
        return 0;
    request->ranks_per_object = each;
    return read_object(request, text, &request->map_by, &request->map_count,
                       "slot, node, seq, rankfile, dist, ppr:N:OBJECT, " OBJECTS ", gpu or nic",
                       error);
}

int bind_read_map_by(struct bind_options *options, char *text, struct error *error)
{
    struct bind_request *request = &options->request;
    bool is_ordered = false, is_of_list = bind_word_after(text, "pe-list=");
    if (read_mapping(options, &text, error) < 0)
        return -1;
    for (char *word; (word = next_modifier(&text));)
        if (read_map_modifier(options, word, &is_ordered, error) < 0)
            return -1;
    if (is_ordered)
        request->bind_to = request->counts_hwthreads ? BIND_HWTHREAD : BIND_CORE;
    else if (is_of_list)
        request->bind_to = BIND_MACHINE;
    return 0;
}

/* To number round one object, the host, is to fill. */
int bind_read_rank_by(struct bind_options *options, char *text, struct error *error)
{
    struct bind_request *request = &options->request;
    const char *name = strsep(&text, ":,");
    options->ranks_by_node = bind_word_is(name, "node");
    options->ranks_by_span = bind_word_is(name, "span") || bind_word_is(text, "span");
    options->ranks_by_slot = !options->ranks_by_node && !options->ranks_by_span;
    request->rank_by = bind_word_is(name, "fill") ? BIND_MACHINE : object_named(name);
    if (!request->rank_by && !bind_word_is(name, "slot|node|span"))
        return bind_refuse("slot, node, fill, span, " OBJECTS ", gpu or nic", name, error);
    if (text && !bind_word_is(text, "span|fill"))
        return bind_refuse("SPAN or FILL after the object", text, error);
    if (bind_word_is(text, "fill") || request->rank_by >= BIND_GPU)
        request->rank_by = text ? BIND_MACHINE : request->map_by;
    if (bind_word_is(name, "span"))
        request->rank_by = request->map_by;
    return 0;
}

/* Linux has no policy that moves a page at its next touch, so that is the first touch too. */
int bind_read_membind(struct bind_options *options, char *text, struct error *error)
{
    struct bind_request *request = &options->request;
    const char *name = strsep(&text, ":");
    if (!bind_word_is(name,
                      text ? "bind|interleave" : "none|local|interleave|firsttouch|nexttouch"))
        return bind_refuse(
            "none, local, interleave, firsttouch, nexttouch, bind:NODES or interleave:NODES", name,
            error);
    request->membind = bind_word_is(name, "none")         ? MEMBIND_NONE
                       : bind_word_is(name, "local")      ? MEMBIND_LOCAL
                       : bind_word_is(name, "interleave") ? MEMBIND_INTERLEAVE
                       : text                             ? MEMBIND_MAP
                                                          : MEMBIND_FIRST_TOUCH;
    return text ? bind_parse_map(options, MAP_OF_LISTS, text, &request->node_map, error) : 0;
}
