/* Tells a booted tree's root which slots the job has, from its start to its end. */
#include <stdlib.h>

#include "pm/job/service.h"
#include "pm/slots/claims.h"

static struct claims *claims_of(const struct job *job)
{
    return job_is_root(job) && job_spec(job)->slot_width ? job_site(job)->claims : NULL;
}

static int start(struct job *job, struct error *error)
{
    const struct job_spec *spec = job_spec(job);
    if (!claims_of(job))
        return 0;
    uint32_t *ranks = mem_array(spec->placement.node_count, sizeof *ranks), node = 0;
    placement_count(&spec->placement, ranks);
    struct msg list = {0};
    for (const struct daemon_run *run = spec->nodes.list;
         run < spec->nodes.list + spec->nodes.count; run++)
        for (uint32_t i = 0; i < run->count && node < spec->placement.node_count; i++)
            slot_share_put(&list, &(struct slot_share){run->first + i, ranks[node++]});
    claims_hold(claims_of(job), spec->id, spec->number,
                &(struct slot_shares){spec->slot_width, msg_bytes(&list)});
    msg_release(&list);
    free(ranks);
    return 0;
}

/* Before the launcher hears of the end, so that its user's next job finds the slots free. */
static void report(struct job *job, struct msg *done)
{
    if (claims_of(job))
        claims_release(claims_of(job), job_spec(job)->id, true);
}

static void abandon(struct job *job)
{
    if (claims_of(job))
        claims_release(claims_of(job), job_spec(job)->id, false);
}

static void release(struct job *job)
{
    if (job_site(job)->claims)
        claims_note_job_gone(job_site(job)->claims, job_spec(job)->id);
}

const struct job_service slots_service = {
    .start = start, .report = report, .abandon = abandon, .release = release};
