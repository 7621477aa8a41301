#include "launcher/run/preview.h"

#include <stdlib.h>

#include "binding/binder.h"
#include "common/memory.h"

enum { MAX_RANKS_A_HOST = 1 << 16 };

struct idle_ledger {
    struct ledger ledger;
    bool claimed[MASK_BITS];
};

static bool is_claimed(struct ledger *ledger, unsigned cpu)
{
    return ((struct idle_ledger *)ledger)->claimed[cpu];
}

static bool claim(struct ledger *ledger, unsigned cpu)
{
    bool was_free = !is_claimed(ledger, cpu);
    ((struct idle_ledger *)ledger)->claimed[cpu] = true;
    return was_free;
}

static void release_all(struct ledger *ledger)
{
    memset(((struct idle_ledger *)ledger)->claimed, 0, MASK_BITS);
}

static struct topology *load(const char *description, bool with_devices,
                             const struct binder **binder, struct error *error)
{
    *binder = binder_open(LIBEXEC_FROM_BIN "/binding.so", error);
    return *binder ? (*binder)->load(description, with_devices, error) : NULL;
}

int preview_count_objects(const struct bind_options *options, struct error *error)
{
    const struct binder *binder;
    struct topology *topology =
        load(options->topology, bind_request_needs_devices(&options->request), &binder, error);
    if (!topology)
        return -1;
    int count = binder->count(topology, &options->request, error);
    binder->unload(topology);
    return count;
}

static struct bind_task task_of(const struct layout *layout, const struct run_options *options,
                                uint32_t rank)
{
    size_t program = 0;
    for (uint32_t rest = rank;
         program + 1 < options->segment_count && rest >= layout->segment_ranks[program]; program++)
        rest -= layout->segment_ranks[program];
    return (struct bind_task){&options->segments[program].binding.request, rank};
}

static int print_host(const struct layout *layout, uint32_t node, const struct binder *binder,
                      struct topology *topology, const struct run_options *options,
                      struct error *error)
{
    const char *host = layout->hosts.hosts[node].name;
    uint32_t count = placement_ranks_of(&layout->placement, node, NULL);
    if (count > MAX_RANKS_A_HOST)
        return error_set(error, "%s has %u ranks, and the limit for a preview of binding is %d",
                         host, count, MAX_RANKS_A_HOST);
    uint32_t *ranks = mem_array(count, sizeof *ranks);
    placement_ranks_of(&layout->placement, node, ranks);
    struct rank_binding *bindings = mem_array(count, sizeof *bindings);
    struct idle_ledger idle = {{is_claimed, claim, release_all}};
    struct bind_task *list = mem_array(count, sizeof *list);
    for (uint32_t i = 0; i < count; i++)
        list[i] = task_of(layout, options, ranks[i]);
    struct error remark = {""};
    int result =
        binder->plan(topology, &(struct bind_tasks){list, count, &layout->rank_cpus, &remark},
                     &idle.ledger, bindings, error);
    free(list);
    if (*remark.text) {
        remarks_add(options->remarks, "%s", remark.text);
        remarks_print(options->remarks, stderr);
    }
    for (uint32_t i = 0; i < count && result == 0; i++) {
        char *picture = binder->draw(topology, &bindings[i].cpus);
        printf("rank %u on %s: %s%s\n", ranks[i], host, picture,
               bindings[i].is_bound ? "" : " (not bound)");
        free(picture);
    }
    free(bindings);
    free(ranks);
    return result < 0 ? error_prefix(error, "cannot bind on %s", host) : 0;
}

int preview_print(const struct layout *layout, const struct run_options *options,
                  struct error *error)
{
    const struct binder *binder;
    bool with_devices = false;
    for (size_t i = 0; i < options->segment_count; i++)
        with_devices |= bind_request_needs_devices(&options->segments[i].binding.request);
    struct topology *topology = load(options->binding.topology, with_devices, &binder, error);
    if (!topology)
        return -1;
    int result = 0;
    putchar('\n');
    for (uint32_t node = 0; node < layout->placement.node_count && result == 0; node++)
        result = print_host(layout, node, binder, topology, options, error);
    binder->unload(topology);
    return result;
}
