/* Reads and reports hints. They have the standard's names, or else ROMIO's. */
#include "client/mpi/file/hints.h"

#include <stdlib.h>
#include <strings.h>

#include "client/mpi/collective/collective.h"
#include "client/mpi/core/world.h"

enum { PRESET_BLOCK = 4 << 20, SMALLEST_BLOCK = 64, LARGEST_BLOCK = 1 << 30 };
enum { RANKS_PER_AGGREGATOR = 16 };

static const char choice_names[][10] = {"automatic", "enable", "disable"};

/* How many ranks of this host come before this one, up to what a byte holds. */
static uint8_t local_rank(const struct comm *comm)
{
    uint8_t count = 0;
    for (int rank = 0; rank < comm->rank && count < UINT8_MAX; rank++)
        count += channel_shares_memory(comm->world->channel, group_at(comm->group, rank));
    return count;
}

static void sort_by_local_rank(int *ranks, const uint8_t *local_ranks, int size)
{
    int starts[UINT8_MAX + 2] = {0};
    for (int rank = 0; rank < size; rank++)
        starts[local_ranks[rank] + 1]++;
    for (int i = 1; i <= UINT8_MAX; i++)
        starts[i] += starts[i - 1];
    for (int rank = 0; rank < size; rank++)
        ranks[starts[local_ranks[rank]]++] = rank;
}

int *file_hints_preset(struct file_hints *hints, struct comm *comm, struct error *error)
{
    uint8_t own = local_rank(comm), *all = allocate((size_t)comm->size, 1, error);
    int *ranks = all ? allocate((size_t)comm->size, sizeof *ranks, error) : NULL;
    if (!ranks || collective_allgather(comm, data_of_bytes(&own, 1), blocks_of_bytes(all, 1),
                                       BLOCKING, error) < 0) {
        free(all);
        free(ranks);
        return NULL;
    }
    *hints = (struct file_hints){.block_size = PRESET_BLOCK};
    for (int rank = 0; rank < comm->size; rank++)
        hints->aggregators += all[rank] % RANKS_PER_AGGREGATOR == 0;
    sort_by_local_rank(ranks, all, comm->size);
    free(all);
    return ranks;
}

static void read_choice(enum choice *choice, const struct info *info, const char *key)
{
    const char *value = info_get(info, key);
    for (size_t i = 0; value && i < COUNT_OF(choice_names); i++)
        if (!strcasecmp(value, choice_names[i]))
            *choice = (enum choice)i;
}

void file_hints_read(struct file_hints *hints, const struct info *info, int size)
{
    int64_t block = info_get_number(info, "cb_buffer_size", 0);
    if (block > 0)
        hints->block_size = MIN(MAX(block, SMALLEST_BLOCK), LARGEST_BLOCK);
    /* With whole stripes, no two aggregators compete for one. */
    int64_t stripe = info_get_number(info, "striping_unit", 0);
    if (stripe >= SMALLEST_BLOCK && stripe <= LARGEST_BLOCK)
        hints->stripe = stripe;
    if (hints->stripe)
        hints->block_size = MAX(hints->block_size / hints->stripe, 1) * hints->stripe;
    int64_t aggregators = info_get_number(info, "cb_nodes", 0);
    if (aggregators > 0)
        hints->aggregators = MIN(aggregators, size);

    if (!info_get_bool(info, "collective_buffering", true))
        hints->merge_reads = hints->merge_writes = CHOICE_DISABLE;
    else if (info_get_bool(info, "collective_buffering", false))
        hints->merge_reads = hints->merge_writes = CHOICE_AUTOMATIC;
    read_choice(&hints->merge_reads, info, "romio_cb_read");
    read_choice(&hints->merge_writes, info, "romio_cb_write");
    read_choice(&hints->sieve_reads, info, "romio_ds_read");
    read_choice(&hints->sieve_writes, info, "romio_ds_write");
}

int file_hints_describe(const struct file_hints *hints, struct info *info, struct error *error)
{
    bool merges = hints->merge_reads != CHOICE_DISABLE || hints->merge_writes != CHOICE_DISABLE;
    if (info_set_number(info, "cb_buffer_size", hints->block_size, error) < 0 ||
        (hints->stripe && info_set_number(info, "striping_unit", hints->stripe, error) < 0) ||
        info_set_number(info, "cb_nodes", hints->aggregators, error) < 0 ||
        info_set(info, "collective_buffering", merges ? "true" : "false", error) < 0 ||
        info_set(info, "romio_cb_read", choice_names[hints->merge_reads], error) < 0 ||
        info_set(info, "romio_cb_write", choice_names[hints->merge_writes], error) < 0 ||
        info_set(info, "romio_ds_read", choice_names[hints->sieve_reads], error) < 0)
        return -1;
    return info_set(info, "romio_ds_write", choice_names[hints->sieve_writes], error);
}

mode_t file_hints_permissions(const struct info *info)
{
    const char *value = info_get(info, "file_perm");
    char *end = NULL;
    unsigned long bits = value ? strtoul(value, &end, 8) : 0;
    return value && *value && !*end && bits <= 0777 ? (mode_t)bits : 0666;
}
