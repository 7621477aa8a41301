#include "pm/services/cores.h"

#include "pm/rank/lone_rank.h"
#include "pm/rank/slurm_cpus.h"

struct cores {
    struct host_binding binding;
    struct scheduling scheduling;
};

static struct cores *state_of(const struct job *job)
{
    return job_state(job, &cores_service);
}

struct rank_binding *cores_binding(const struct member *member)
{
    struct rank_binding *all = state_of(member->job)->binding.ranks;
    return all ? &all[member->index] : NULL;
}

const struct mask *cores_mask(const struct member *member)
{
    const struct rank_binding *binding = cores_binding(member);
    return binding && binding->is_bound ? &binding->cpus : NULL;
}

struct scheduling cores_scheduling(const struct job *job)
{
    return state_of(job)->scheduling;
}

void cores_release(struct job *job)
{
    host_binding_release(&state_of(job)->binding);
}

/* Unless the user has chosen a binding. */
static void keep_to_slurm_request(struct job *job)
{
    const struct bind_request *request = &job_spec(job)->binding;
    if (request->bind_to != BIND_DEFAULT || bind_request_is_explicit(request))
        return;
    struct slurm_cpus wanted = slurm_cpus_find(job_spec(job)->environment, job_host(job));
    for (uint32_t i = 0; i < job_share(job)->count && (wanted.per_task || wanted.per_core); i++) {
        struct rank_binding *binding = cores_binding(&job_share(job)->members[i]);
        if (binding)
            slurm_cpus_trim(SYSFS_CPUS, wanted, binding);
    }
}

int cores_choose(struct job *job, struct error *error)
{
    struct cores *cores = state_of(job);
    const struct orders *orders = job_site(job)->orders;
    if (host_binding_plan(&cores->binding, job_site(job)->topology, &job_spec(job)->binding,
                          job_share(job)->count, error) < 0)
        return error_prefix(error, "cannot bind");
    keep_to_slurm_request(job);
    struct scheduling_need need = {
        .ranks = job_share(job)->count,
        .is_crowded = cores->binding.is_crowded,
        .shares_daemon = orders_are_booted(orders) || job_spec(job)->name.spawn,
        .idle_machine = job_spec(job)->idle_machine,
        .is_kept_session = text_starts(orders->settings.allocation, "pbs-")};
    cores->scheduling = scheduling_choose(need, "/proc");
    return 0;
}

const struct job_service cores_service = {
    .state_size = sizeof(struct cores),
    .release = cores_release,
};
