#include "launcher/run/family.h"

#include <stdlib.h>

#include "common/containers.h"

static struct msg encode(const struct family *family, struct job_spec *spec,
                         const uint32_t *host_of_node)
{
    uint32_t nodes = spec->placement.node_count;
    const char **names = mem_array(nodes, sizeof *names);
    for (uint32_t node = 0; node < nodes; node++) {
        names[node] = family->layout->hosts.hosts[host_of_node[node]].name;
        daemon_runs_add(&spec->nodes,
                        (struct daemon_run){family->choice->daemon_of_host[host_of_node[node]], 1});
    }
    char *hosts = host_range_compress(names, nodes, false);
    spec->id = job_name_id(&spec->name);
    spec->hosts = hosts;
    struct msg message = job_spec_encode(spec);
    spec->hosts = NULL;
    free(hosts);
    free(names);
    return message;
}

struct family_job *family_add(struct family *family, struct job_spec *spec, uint32_t *host_of_node,
                              struct error *error)
{
    struct family_job *job = mem_new(struct family_job);
    job->message = encode(family, spec, host_of_node);
    job->host_of_node = host_of_node;
    DL_APPEND(family->jobs, job);
    if (job->message.size > PROTOCOL_MAX_FRAME / 2)
        error_format(error, "the job's arguments, environment and placement exceed %d MiB",
                     PROTOCOL_MAX_FRAME / 2 >> 20);
    else if (job_spec_open(&job->spec, msg_bytes(&job->message), error) == 0)
        return job;
    family_remove(family, job);
    return NULL;
}

void family_remove(struct family *family, struct family_job *job)
{
    CHAIN_REMOVE(family->jobs, job);
    job_spec_release(&job->spec);
    msg_release(&job->message);
    free(job->host_of_node);
    free(job);
}

void family_rotate(struct family *family)
{
    struct family_job *first = family->jobs;
    if (!first || !first->next)
        return;
    DL_DELETE(family->jobs, first);
    DL_APPEND(family->jobs, first);
}

void family_release(struct family *family)
{
    while (family->jobs)
        family_remove(family, family->jobs);
}

struct family_job *family_find(const struct family *family, uint64_t id)
{
    struct family_job *job = family->jobs;
    while (job && job->spec.id != id)
        job = job->next;
    return job;
}

uint32_t family_host_of(const struct family_job *job, uint32_t rank)
{
    return job->host_of_node[placement_node_of(&job->spec.placement, rank)];
}
