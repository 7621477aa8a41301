#include "launcher/hosts/host_cpus.h"

#include <ctype.h>
#include <strings.h>

#include "launcher/hosts/slot_list.h"

enum { MAX_CPU = 4095 };

/* The texts of one host's ranks, which lie one after another. */
struct cycle {
    uint32_t first, end, next;
};

/* Intel's ranges stand for a rank on each of their CPUs. */
static int write_each_cpu(const char *list, FILE *out, struct error *error)
{
    char *text;
    size_t size;
    bool unused;
    FILE *spans = mem_stream_open(&text, &size);
    int result = slot_list_convert(list, spans, &unused, error);
    mem_stream_close(spans);
    struct cpu_span span;
    for (const char *at = text; result == 0 && cpu_span_next(&at, &span);) {
        if (span.has_package || span.last > MAX_CPU)
            result = error_set(error, "expected CPUs from 0 to %d after map=", MAX_CPU);
        else if (ftell(out) > (long)RANK_FILE_MAX_RANKS * 8)
            result = error_set(error, "the maps have more than the limit of %d CPUs",
                               RANK_FILE_MAX_RANKS);
        for (uint32_t cpu = span.first; result == 0 && cpu <= span.last; cpu++)
            fprintf(out, "%u,%c", cpu, '\0');
    }
    free(text);
    return result;
}

static int write_each_set(char *list, FILE *out, struct error *error)
{
    bool unused;
    for (char *set; (set = strsep(&list, ","));) {
        for (char *plus = set; (plus = strchr(plus, '+'));)
            *plus = ',';
        if (slot_list_convert(set, out, &unused, error) < 0)
            return -1;
        fputc('\0', out);
    }
    return 0;
}

/* Returns 1 if some part lists no CPUs. */
static int write_texts(const char *binding, FILE *out, struct error *error)
{
    char *copy = mem_string(binding), *rest = copy;
    int result = 0;
    for (char *part; result >= 0 && (part = strsep(&rest, ";\"'"));) {
        if (strncasecmp(part, "map=", 4) == 0 && isdigit((unsigned char)part[4]))
            result = write_each_cpu(part + 4, out, error) < 0 ? -1 : result;
        else if (strncasecmp(part, "user:", 5) == 0)
            result = write_each_set(part + 5, out, error) < 0 ? -1 : result;
        else if (*part && strcasecmp(part, "cell=unit") != 0)
            result = 1;
    }
    free(copy);
    return result;
}

static int write_hosts(struct rank_file *file, const struct host_list *list, uint32_t count,
                       struct cycle *cycles, struct error *error)
{
    FILE *out = mem_stream_open(&file->texts, &file->texts_size);
    int result = 0;
    fputc('\0', out);
    for (uint32_t i = 0; i < count && result >= 0; i++) {
        const struct host_binding *binding = &list->hosts[i].binding;
        if (!binding->text)
            continue;
        file->path = file->path ? file->path : binding->file;
        cycles[i].first = cycles[i].next = (uint32_t)ftell(out);
        int outcome = write_texts(binding->text, out, error);
        cycles[i].end = (uint32_t)ftell(out);
        if (outcome > 0)
            error_format(error,
                         "only lists of CPUs are obeyed in binding=%s; give the rest to "
                         "--binding, for all hosts",
                         error_excerpt(binding->text).text);
        if (outcome) {
            error_format_prefix(error, "%s:%u", binding->file, binding->line);
            result = outcome;
        }
    }
    mem_stream_close(out);
    return result;
}

int host_cpus_assign(struct rank_file *file, const struct host_list *list,
                     const struct placement *placement, struct error *error)
{
    if (placement->size > RANK_FILE_MAX_RANKS)
        return error_set(error, "a job with binding= in its host file has a limit of %d ranks",
                         RANK_FILE_MAX_RANKS);
    struct cycle *cycles = mem_array(placement->node_count, sizeof *cycles);
    int result = write_hosts(file, list, placement->node_count, cycles, error);
    file->is_physical = true;
    file->count = placement->size;
    file->ranks = mem_array(file->count, sizeof *file->ranks);
    for (uint32_t rank = 0; rank < file->count && result >= 0; rank++) {
        uint32_t node = placement_node_of(placement, rank);
        struct cycle *cycle = &cycles[node];
        if (cycle->first == cycle->end)
            continue;
        file->ranks[rank] = (struct rank_line){list->hosts[node].binding.line, node, cycle->next};
        cycle->next += (uint32_t)strlen(file->texts + cycle->next) + 1;
        cycle->next = cycle->next == cycle->end ? cycle->first : cycle->next;
    }
    free(cycles);
    return result;
}
