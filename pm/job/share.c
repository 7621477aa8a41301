#include "pm/job/share.h"

#include <stdlib.h>

#include "common/memory.h"

struct job_share share_make(struct job *job, const struct job_spec *spec, uint32_t daemon)
{
    struct job_share share = {0};
    /* While the tree heals, a job may pass through a daemon whose ranks it reaches another way. */
    if (!daemon_runs_find(&spec->share, daemon, &(uint32_t){0}) ||
        !daemon_runs_find(&spec->nodes, daemon, &share.node))
        return share;
    share.count = placement_ranks_of(&spec->placement, share.node, NULL);
    share.ranks = mem_array(share.count, sizeof *share.ranks);
    share.members = mem_array(share.count, sizeof *share.members);
    placement_ranks_of(&spec->placement, share.node, share.ranks);
    for (uint32_t i = 0, app = 0, end = spec->apps[0].ranks; i < share.count; i++) {
        while (share.ranks[i] >= end)
            end += spec->apps[++app].ranks;
        memcpy(&share.members[i], &(struct member){job, i, share.ranks[i], app},
               sizeof *share.members);
    }
    return share;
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
