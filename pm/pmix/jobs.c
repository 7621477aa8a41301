/* Telling the library of jobs: of the server's own, and of those that its ranks connect to. From
 * the two maps it derives the rest. Ranks of another job are never its clients, even on this host.
 */
#include <stdlib.h>

#include "common/host_range.h"
#include "pm/pmix/server.h"

/* Each node's ranks with commas, and a semicolon between nodes. */
static char *list_ranks(const struct placement *placement)
{
    uint32_t *first = mem_array(placement->node_count, sizeof *first);
    uint32_t *next = mem_array(placement->size, sizeof *next); /* these hold a rank plus 1 */
    for (uint32_t rank = placement->size; rank--;) {
        uint32_t node = placement_node_of(placement, rank);
        next[rank] = first[node];
        first[node] = rank + 1;
    }
    char *text;
    FILE *out = mem_stream_open(&text, &(size_t){0});
    for (uint32_t node = 0; node < placement->node_count; node++)
        for (uint32_t at = first[node]; at; at = next[at - 1])
            fprintf(out, "%s%u", at != first[node] ? "," : node ? ";" : "", at - 1);
    mem_stream_close(out);
    free(first);
    free(next);
    return text;
}

/* In the one notation that all versions read. */
static void add_maps(struct info_list *list, const struct job_spec *spec, char **hosts)
{
    char *names, *ranks = list_ranks(&spec->placement);
    FILE *out = mem_stream_open(&names, &(size_t){0});
    for (char **host = hosts; *host; host++)
        fprintf(out, "%s%s", host == hosts ? "" : ",", *host);
    mem_stream_close(out);
    info_add_text(list, PMIX_NODE_MAP, mem_format("pmix[%s]", names));
    info_add_text(list, PMIX_PROC_MAP, mem_format("pmix[%s]", ranks));
    free(names);
    free(ranks);
}

static void add_rank(struct info_list *list, uint32_t rank, uint16_t local_rank, uint32_t node,
                     const char *host, struct bytes mask)
{
    struct info_list data = {0};
    info_add(&data, PMIX_RANK, (pmix_value_t){PMIX_PROC_RANK, {.rank = rank}});
    info_add_u32(&data, PMIX_APPNUM, job_spec_app_of(server.job, rank));
    info_add(&data, PMIX_LOCAL_RANK, (pmix_value_t){PMIX_UINT16, {.uint16 = local_rank}});
    info_add(&data, PMIX_NODE_RANK, (pmix_value_t){PMIX_UINT16, {.uint16 = local_rank}});
    info_add_u32(&data, PMIX_NODEID, node);
    info_add_text(&data, PMIX_HOSTNAME, mem_string(host));
    topology_add_binding(&data, mask);
    info_add_list(list, PMIX_PROC_DATA, &data);
}

static void add_own_facts(struct info_list *list, const struct job_spec *spec)
{
    info_add_text(list, PMIX_TMPDIR, mem_string(server.directory));
    info_add_text(list, PMIX_NSDIR, mem_string(server.directory));
    info_add_flag(list, PMIX_TDIR_RMCLEAN);
    topology_share(list);
    if (spec->name.spawn) {
        pmix_proc_t *parent = info_own(list, mem_new(pmix_proc_t));
        *parent = info_proc(job_spec_parent(spec), spec->parent.rank);
        info_add_flag(list, PMIX_SPAWNED);
        info_add(list, PMIX_PARENT_ID, (pmix_value_t){PMIX_PROC, {.proc = parent}});
    }
}

static bool is_child(const struct job_spec *spec)
{
    struct job_name parent = job_spec_parent(spec);
    return spec->name.spawn && job_name_id(&parent) == server.job->id;
}

static int register_job(const struct job_spec *spec, char **hosts, struct error *error)
{
    uint32_t node = 0, clients = 0;
    bool is_here = daemon_runs_find(&spec->nodes, server.daemon, &node);
    if (spec == server.job && is_here)
        clients = placement_ranks_of(&spec->placement, node, NULL);
    uint32_t *ranks = mem_array(clients + 1, sizeof *ranks);
    struct info_list list = {0};
    info_add_u32(&list, PMIX_JOB_SIZE, spec->placement.size);
    info_add_u32(&list, PMIX_UNIV_SIZE, spec->universe_size);
    info_add_u32(&list, PMIX_MAX_PROCS, spec->universe_size);
    info_add_u32(&list, PMIX_JOB_NUM_APPS, spec->app_count);
    /* The library would tell a parent that its child is on this host, and the child nothing. Open
     * MPI 5's collectives hang unless both see the same. */
    if (!is_here || !is_child(spec))
        add_maps(&list, spec, hosts);
    if (clients) {
        placement_ranks_of(&spec->placement, node, ranks);
        add_own_facts(&list, spec);
    }
    struct msg_reader masks = msg_open_fields(server.masks);
    for (uint32_t i = 0; i < clients; i++)
        add_rank(&list, ranks[i], (uint16_t)i, node, hosts[node], msg_get_bytes(&masks));

    pmix_proc_t proc = info_proc(spec->name, 0);
    int result = server_check(
        PMIx_server_register_nspace(proc.nspace, (int)clients, list.items, list.count, NULL, NULL),
        "PMIx_server_register_nspace", error);
    for (uint32_t i = 0; i < clients && result == 0; i++) {
        proc.rank = ranks[i];
        result =
            server_check(PMIx_server_register_client(&proc, geteuid(), getegid(), NULL, NULL, NULL),
                         "PMIx_server_register_client", error);
    }
    info_release(&list);
    free(ranks);
    return result;
}

static struct known_job *find(uint64_t id)
{
    struct known_job *known;
    HASH_FIND(hh, server.known, &id, sizeof id, known);
    return known;
}

const struct job_spec *jobs_find(const char *nspace)
{
    struct job_name name;
    const struct known_job *known =
        job_name_from_nspace(&name, nspace) ? find(job_name_id(&name)) : NULL;
    return known ? &known->spec : NULL;
}

static void discard(struct known_job *known)
{
    job_spec_release(&known->spec);
    free(known->message);
    free(known);
}

const struct job_spec *jobs_learn(struct bytes message, struct error *error)
{
    struct known_job *known = mem_new(struct known_job);
    known->message = mem_copy(message.data, message.size);
    int result = job_spec_open(&known->spec, (struct bytes){known->message, message.size}, error);
    const struct job_spec *earlier = jobs_find(job_name_nspace(&known->spec.name).text);
    if (result < 0 || earlier) {
        discard(known);
        return result < 0 ? NULL : earlier;
    }
    HASH_ADD(hh, server.known, spec.id, sizeof known->spec.id, known);
    if (!server.job)
        server.job = &known->spec;
    char **hosts = host_range_list(known->spec.hosts, &(size_t){0}, error);
    result = hosts ? register_job(&known->spec, hosts, error) : -1;
    mem_free_strings(hosts);
    return result < 0 ? NULL : &known->spec;
}

bool jobs_ask_for(struct request *request, const char *nspace)
{
    struct job_name name;
    if (!job_name_from_nspace(&name, nspace))
        return false;
    request_mail(request, MAIL_DESCRIBE,
                 (struct mail_address){name.origin, job_name_id(&name), MAIL_BOX_JOB},
                 bytes_of(""));
    return true;
}

void jobs_forget(uint64_t id)
{
    struct known_job *known = find(id);
    if (!known || &known->spec == server.job)
        return;
    PMIx_server_deregister_nspace(info_proc(known->spec.name, 0).nspace, NULL, NULL);
    TABLE_REMOVE(server.known, known);
    discard(known);
}
