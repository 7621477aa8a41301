#include "launcher/hosts/host_choice.h"

#include <stdlib.h>

#include "launcher/hosts/host_file.h"
#include "launcher/hosts/host_line.h"

int host_choice_read(struct host_list *list, const struct option_texts *texts, const char *option,
                     struct error *error)
{
    for (size_t i = 0; i < texts->count; i++) {
        const char *text = texts->items[i];
        if ((strchr(text, '/') ? host_file_read : host_line_parse)(list, text, error) < 0)
            return error_prefix(error, "%s", option);
    }
    return 0;
}

int host_choice_bar(struct host_list *barred, const struct place_options *options,
                    struct error *error)
{
    if (options->no_local &&
        host_list_add(barred, &(struct host_entry){.name = barred->own_name}, error) < 0)
        return -1;
    return host_choice_read(barred, &options->excluded, "--exclude", error);
}

/* The slots that stay keep their order. */
static int keep_only(struct host_list *list, const bool *stays, struct error *error)
{
    struct host_list all = *list;
    int result = 0;
    *list = host_list_make(all.own_name);
    for (const struct slot_run *run = all.runs; run < all.runs + all.run_count && result == 0;
         run++) {
        if (!stays[run->host])
            continue;
        result = host_list_add_part(list, &all.hosts[run->host], run->slots, error);
        if (result == 0)
            list->runs[list->run_count - 1].entries += run->entries - 1;
    }
    host_list_release(&all);
    return result;
}

int host_choice_drop(struct host_list *list, const struct host_list *barred, struct error *error)
{
    if (!barred->count)
        return 0;
    bool *stays = mem_array(list->count, sizeof *stays);
    for (uint32_t i = 0, index; i < list->count; i++)
        stays[i] = !host_list_find(barred, list->hosts[i].name, &index);
    int result = keep_only(list, stays, error);
    free(stays);
    if (result == 0 && !list->count)
        return error_set(error, "--exclude or --nolocal leaves the job no host; name others with "
                                "-host or -f");
    return result;
}

struct place {
    int64_t key;
    uint32_t host;
};

static int compare_places(const void *left, const void *right)
{
    const struct place *a = left, *b = right;
    return a->key != b->key ? (a->key > b->key) - (a->key < b->key)
                            : (a->host > b->host) - (a->host < b->host);
}

static int sort_by_slots(struct host_list *list, int sign, struct error *error)
{
    struct place *places = mem_array(list->count, sizeof *places);
    uint32_t *order = mem_array(list->count, sizeof *order);
    for (uint32_t i = 0; i < list->count; i++)
        places[i] = (struct place){(int64_t)sign * list->hosts[i].slots, i};
    qsort(places, list->count, sizeof *places, compare_places);
    for (uint32_t i = 0; i < list->count; i++)
        order[i] = places[i].host;
    int result = host_list_reorder(list, order, error);
    free(order);
    free(places);
    return result;
}

/* The wanted hosts, and then the first others until there are enough. */
static int choose(const struct host_list *list, const struct place_options *options,
                  const struct host_list *wanted, const char *origin, bool *stays,
                  struct error *error)
{
    uint32_t count = wanted->count;
    for (uint32_t i = 0, index; i < wanted->count; i++) {
        if (!host_list_find(list, wanted->hosts[i].name, &index))
            return error_set(error, "--nodelist names %s, which is not among the hosts from %s",
                             wanted->hosts[i].name, origin);
        stays[index] = true;
    }
    uint32_t most = options->max_nodes ? options->max_nodes : count ? count : list->count;
    if (count > most)
        return error_set(error, "--nodelist names %u hosts, but --nodes allows %u", count, most);
    for (uint32_t i = (uint32_t)options->first_node; i < list->count && count < most; i++) {
        count += !stays[i];
        stays[i] = true;
    }
    if (!count)
        return error_set(error, "--relative %d skips all the hosts from %s",
                         (int)options->first_node, origin);
    if (count < options->min_nodes)
        return error_set(error, "--nodes asks for %u hosts, but the job has %u, from %s",
                         options->min_nodes, count, origin);
    return 0;
}

int host_choice_narrow(struct host_list *list, const struct place_options *options,
                       const struct host_list *wanted, const char *origin, struct error *error)
{
    if (options->order &&
        sort_by_slots(list, options->order == ORDER_ASCENDING ? 1 : -1, error) < 0)
        return -1;
    if (!wanted->count && !options->max_nodes && !options->first_node)
        return 0;
    bool *stays = mem_array(list->count, sizeof *stays);
    int result = choose(list, options, wanted, origin, stays, error) < 0
                     ? -1
                     : keep_only(list, stays, error);
    free(stays);
    return result;
}
