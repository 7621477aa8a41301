#include "pm/job/share.h"

#include <stdlib.h>

#include "common/memory.h"
#include "pm/process/descriptors.h"

/* Fewer ranks cost little memory, and the service that starts them checks exactly. */
enum { MANY_RANKS = 4096, LEAST_DESCRIPTORS_A_RANK = 3 };

int share_make(struct job_share *made, struct job *job, struct error *error)
{
    const struct job_spec *spec = job_spec(job);
    const struct orders *orders = job_site(job)->orders;
    struct job_share share = *made = (struct job_share){0};
    /* While the tree heals, a job may pass through a daemon whose ranks it reaches another way. */
    if (!daemon_runs_find(&spec->share, orders->id, &(uint32_t){0}) ||
        !daemon_runs_find(&spec->nodes, orders->id, &share.node))
        return 0;
    share.count = placement_ranks_of(&spec->placement, share.node, NULL);
    if (share.count > MANY_RANKS &&
        descriptors_reserve(orders, (uint64_t)share.count * LEAST_DESCRIPTORS_A_RANK, error) < 0)
        return error_prefix(error, "cannot start %u ranks", share.count);
    share.ranks = mem_array(share.count, sizeof *share.ranks);
    share.members = mem_array(share.count, sizeof *share.members);
    placement_ranks_of(&spec->placement, share.node, share.ranks);
    for (uint32_t i = 0, app = 0, end = spec->apps[0].ranks; i < share.count; i++) {
        while (share.ranks[i] >= end)
            end += spec->apps[++app].ranks;
        memcpy(&share.members[i], &(struct member){job, i, share.ranks[i], app},
               sizeof *share.members);
    }
    *made = share;
    return 0;
}

void share_release(struct job_share *share)
{
    free(share->ranks);
    free(share->members);
    *share = (struct job_share){0};
}

static int compare_rank(const void *rank, const void *member)
{
    uint64_t wanted = *(const uint64_t *)rank, found = ((const struct member *)member)->rank;
    return (wanted > found) - (wanted < found);
}

struct member *share_find(const struct job_share *share, uint64_t rank)
{
    if (!share->count)
        return NULL;
    return bsearch(&rank, share->members, share->count, sizeof *share->members, compare_rank);
}
