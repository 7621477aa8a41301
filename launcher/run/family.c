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

void family_count_ranks(const struct family *family, uint32_t *ranks)
{
    for (const struct family_job *job = family->jobs; job; job = job->next) {
        uint32_t nodes = job->spec.placement.node_count, *counts = mem_array(nodes, sizeof *counts);
        placement_count(&job->spec.placement, counts);
        for (uint32_t node = 0; node < nodes; node++)
            ranks[job->host_of_node[node]] += counts[node];
        free(counts);
    }
}

/* A booted tree counts spawned jobs by itself. */
static void update_spool(const struct family *family)
{
    if (!family->spawns || !family->jobs || spool_slots_lock(family->spool) < 0)
        return;
    uint32_t *ranks = mem_array(family->layout->hosts.count, sizeof *ranks);
    family_count_ranks(family, ranks);
    spool_slots_update(family->spool, &family->layout->hosts, ranks);
    free(ranks);
}

struct family_job *family_add(struct family *family, struct job_spec *spec, uint32_t *host_of_node,
                              struct error *error)
{
    struct family_job *job = mem_new(struct family_job);
    job->message = encode(family, spec, host_of_node);
    job->host_of_node = host_of_node;
    DL_APPEND(family->jobs, job);
    if (job->message.size > PROTOCOL_MAX_FRAME / 2) {
        error_format(error, "the job's arguments, environment and placement exceed %d MiB",
                     PROTOCOL_MAX_FRAME / 2 >> 20);
    } else if (job_spec_open(&job->spec, msg_bytes(&job->message), error) == 0) {
        update_spool(family);
        return job;
    }
    family_remove(family, job);
    return NULL;
}

void family_remove(struct family *family, struct family_job *job)
{
    CHAIN_REMOVE(family->jobs, job);
    job_spec_release(&job->spec);
    msg_release(&job->message);
    free(job->host_of_node);
    free(job->exits);
    free(job);
    update_spool(family);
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

static void make_room(struct family *family, uint32_t known)
{
    uint32_t count = family->layout->hosts.count, **daemons = &family->choice->daemon_of_host;
    *daemons = mem_resize(*daemons, count * sizeof **daemons);
    while (known < count)
        (*daemons)[known++] = NO_DAEMON;
}

int family_add_host(struct family *family, const struct host_entry *host, uint32_t daemon,
                    struct error *error)
{
    struct host_list *hosts = &family->layout->hosts;
    uint32_t known = hosts->count, index;
    if (!host_list_find(hosts, host->name, &index)) {
        int result = host_list_add(hosts, host, error);
        make_room(family, known);
        if (result < 0)
            return -1;
        index = hosts->runs[hosts->run_count - 1].host;
    }
    family->choice->daemon_of_host[index] = daemon;
    return 0;
}

/* A host that drains waits for the family's ranks there, and so also for their children. */
static void find_daemons(struct family *family, struct roster *roster)
{
    const struct host_list *hosts = &family->layout->hosts;
    bool *has_ranks = mem_array(hosts->count, sizeof *has_ranks);
    for (const struct family_job *job = family->jobs; job; job = job->next)
        for (uint32_t node = 0; node < job->spec.placement.node_count; node++)
            has_ranks[job->host_of_node[node]] = true;
    for (uint32_t i = 0; i < hosts->count; i++) {
        const struct host *host = &hosts->hosts[i];
        const struct host_record *daemon =
            roster_find(roster, host->is_this_machine ? "localhost" : host->name);
        uint32_t *id = &family->choice->daemon_of_host[i];
        if (daemon && daemon->state == HOST_UP)
            *id = daemon->id;
        else if (!daemon || daemon->id != *id || daemon->state == HOST_DOWN || !has_ranks[i])
            *id = NO_DAEMON;
    }
    free(has_ranks);
}

int family_follow_roster(struct family *family, struct msg_reader *report, struct error *error)
{
    struct tree_choice *choice = family->choice;
    struct roster roster;
    uint32_t known = family->layout->hosts.count;
    /* The hosts that it knows need no root. */
    if (!msg_has_more(report) && !choice->lacks_hosts)
        return 0;
    int result = roster_read(&roster, &choice->client, report, error);
    if (result == 0 && choice->takes_its_hosts)
        result = roster_list_usable(&roster, &family->layout->hosts, error);
    make_room(family, known);
    if (result == 0) {
        find_daemons(family, &roster);
        choice->lacks_hosts = false;
    }
    roster_release(&roster);
    return result;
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
