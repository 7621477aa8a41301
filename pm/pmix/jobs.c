/* Telling the library of jobs: of the server's own, and of those that its ranks connect to. From
 * the two maps it derives the rest. Ranks of another job are never its clients, even on this host.
 */
#include <stdlib.h>

#include "common/host_range.h"
#include "pm/pmix/server.h"

/* The calls on a list fail only for lack of memory. */
static void add(void *list, const char *key, const void *value, pmix_data_type_t type)
{
    if (!list || PMIx_Info_list_add(list, key, value, type) != PMIX_SUCCESS)
        mem_exhausted();
}

static pmix_data_array_t finish(void *list)
{
    pmix_data_array_t array;
    if (PMIx_Info_list_convert(list, &array) != PMIX_SUCCESS)
        mem_exhausted();
    PMIx_Info_list_release(list);
    return array;
}

static void add_nested(void *list, const char *key, void *inner)
{
    pmix_data_array_t array = finish(inner);
    add(list, key, &array, PMIX_DATA_ARRAY);
    PMIX_DATA_ARRAY_DESTRUCT(&array);
}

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

static void add_maps(void *list, const struct job_spec *spec, char **hosts)
{
    char *names, *ranks = list_ranks(&spec->placement);
    FILE *out = mem_stream_open(&names, &(size_t){0});
    for (char **host = hosts; *host; host++)
        fprintf(out, "%s%s", host == hosts ? "" : ",", *host);
    mem_stream_close(out);
    add(list, PMIX_NODE_MAP, names, PMIX_STRING);
    add(list, PMIX_PROC_MAP, ranks, PMIX_STRING);
    free(names);
    free(ranks);
}

static void add_rank(void *list, uint32_t rank, uint16_t local_rank, uint32_t node,
                     const char *host)
{
    void *data = PMIx_Info_list_start();
    add(data, PMIX_RANK, &rank, PMIX_PROC_RANK);
    add(data, PMIX_APPNUM, &(uint32_t){job_spec_app_of(server.job, rank)}, PMIX_UINT32);
    add(data, PMIX_LOCAL_RANK, &local_rank, PMIX_UINT16);
    add(data, PMIX_NODE_RANK, &local_rank, PMIX_UINT16);
    add(data, PMIX_NODEID, &node, PMIX_UINT32);
    add(data, PMIX_HOSTNAME, host, PMIX_STRING);
    add_nested(list, PMIX_PROC_DATA, data);
}

static pmix_proc_t proc_of(struct job_name name, uint32_t rank)
{
    pmix_proc_t proc;
    PMIX_LOAD_PROCID(&proc, job_name_nspace(&name).text, rank);
    return proc;
}

static void add_own_facts(void *list, const struct job_spec *spec)
{
    add(list, PMIX_TMPDIR, server.directory, PMIX_STRING);
    add(list, PMIX_NSDIR, server.directory, PMIX_STRING);
    add(list, PMIX_TDIR_RMCLEAN, &(bool){true}, PMIX_BOOL);
    if (spec->name.spawn) {
        pmix_proc_t parent = proc_of(job_spec_parent(spec), spec->parent.rank);
        add(list, PMIX_SPAWNED, &(bool){true}, PMIX_BOOL);
        add(list, PMIX_PARENT_ID, &parent, PMIX_PROC);
    }
}

static int register_job(const struct job_spec *spec, char **hosts, struct error *error)
{
    uint32_t node = 0, clients = 0;
    if (spec == server.job && daemon_runs_find(&spec->nodes, server.daemon, &node))
        clients = placement_ranks_of(&spec->placement, node, NULL);
    uint32_t *ranks = mem_array(clients + 1, sizeof *ranks);
    void *list = PMIx_Info_list_start();
    add(list, PMIX_JOB_SIZE, &spec->placement.size, PMIX_UINT32);
    add(list, PMIX_UNIV_SIZE, &spec->universe_size, PMIX_UINT32);
    add(list, PMIX_MAX_PROCS, &spec->universe_size, PMIX_UINT32);
    add(list, PMIX_JOB_NUM_APPS, &spec->app_count, PMIX_UINT32);
    add_maps(list, spec, hosts);
    if (clients) {
        placement_ranks_of(&spec->placement, node, ranks);
        add_own_facts(list, spec);
    }
    for (uint32_t i = 0; i < clients; i++)
        add_rank(list, ranks[i], (uint16_t)i, node, hosts[node]);

    pmix_data_array_t facts = finish(list);
    pmix_proc_t proc = proc_of(spec->name, 0);
    int result = server_check(
        PMIx_server_register_nspace(proc.nspace, (int)clients, facts.array, facts.size, NULL, NULL),
        "PMIx_server_register_nspace", error);
    for (uint32_t i = 0; i < clients && result == 0; i++) {
        proc.rank = ranks[i];
        result =
            server_check(PMIx_server_register_client(&proc, geteuid(), getegid(), NULL, NULL, NULL),
                         "PMIx_server_register_client", error);
    }
    PMIX_DATA_ARRAY_DESTRUCT(&facts);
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
    PMIx_server_deregister_nspace(proc_of(known->spec.name, 0).nspace, NULL, NULL);
    TABLE_REMOVE(server.known, known);
    discard(known);
}
