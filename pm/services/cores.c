#include "pm/services/cores.h"

#include <stdlib.h>

#include "pm/rank/lone_rank.h"
#include "pm/rank/slurm_cpus.h"
#include "pm/services/notices.h"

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
static void keep_to_slurm_request(struct job *job, const struct bind_tasks *tasks)
{
    if (tasks->rank_file->table.size)
        return;
    struct slurm_cpus wanted = slurm_cpus_find(job_spec(job)->environment, job_host(job));
    for (uint32_t i = 0; i < tasks->count && (wanted.per_task || wanted.per_core); i++) {
        const struct bind_request *request = tasks->list[i].request;
        struct rank_binding *binding = cores_binding(&job_share(job)->members[i]);
        if (binding && request->bind_to == BIND_DEFAULT && !bind_request_is_explicit(request))
            slurm_cpus_trim(SYSFS_CPUS, wanted, binding);
    }
}

static int plan(struct job *job, struct error *error)
{
    const struct job_spec *spec = job_spec(job);
    struct bind_task *list = mem_array(job_share(job)->count, sizeof *list);
    struct error remark = {""};
    struct bind_tasks tasks = {list, job_share(job)->count, &spec->rank_cpus, &remark};
    for (uint32_t i = 0; i < tasks.count; i++) {
        const struct member *member = &job_share(job)->members[i];
        list[i] = (struct bind_task){job_app_binding(spec, &spec->apps[member->app]), member->rank};
    }
    int result = host_binding_plan(&state_of(job)->binding, job_site(job)->topology, &tasks, error);
    if (result == 0)
        keep_to_slurm_request(job, &tasks);
    if (result == 0 && *remark.text)
        notices_add(job, "preset binding",
                    phrase_format("on %s, %s", job_host(job), remark.text).text);
    free(list);
    return result;
}

int cores_choose(struct job *job, struct error *error)
{
    struct cores *cores = state_of(job);
    const struct orders *orders = job_site(job)->orders;
    if (plan(job, error) < 0)
        return error_prefix(error, "cannot bind");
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
