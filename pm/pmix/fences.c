/* Fences, connects and disconnects. The library gathers the local ranks, and the rest is a group
 * fence in the job's store, named after who takes part. Before a connect or a new group, the
 * library is told of the other jobs. */
#include <sodium.h>
#include <stdlib.h>

#include "kvs/store.h"
#include "pm/pmix/server.h"

static int compare_procs(const void *one, const void *other)
{
    const pmix_proc_t *a = one, *b = other;
    int order = strcmp(a->nspace, b->nspace);
    return order ? order : (a->rank > b->rank) - (a->rank < b->rank);
}

static bool begins_job(const struct request *request, size_t i)
{
    return !i || !text_is(request->procs[i].nspace, request->procs[i - 1].nspace);
}

static uint64_t name_group_fence(const struct request *request)
{
    struct msg everyone = {0};
    uint64_t name[2];
    msg_put_number(&everyone, request->step);
    msg_put_text(&everyone, request->group ? request->group : "");
    for (size_t i = 0; i < request->proc_count; i++) {
        msg_put_text(&everyone, begins_job(request, i) ? request->procs[i].nspace : "");
        msg_put_number(&everyone, request->procs[i].rank);
    }
    crypto_generichash((unsigned char *)name, sizeof name, (unsigned char *)everyone.data,
                       everyone.size, NULL, 0);
    msg_release(&everyone);
    return name[0] | 1;
}

static void on_ended(struct request *request, pmix_status_t status,
                     const struct kvs_group_fence *fence)
{
    if (request->step == FOR_FENCE)
        request_complete_with_data(request, status, fence->payload);
    else
        request_complete(request, status);
}

static bool list_parties(const struct request *request, struct msg *ranks, struct msg *other_jobs)
{
    bool takes_all = false;
    for (size_t i = 0; i < request->proc_count; i++) {
        const pmix_proc_t *proc = &request->procs[i];
        struct job_name name;
        if (!job_name_from_nspace(&name, proc->nspace))
            return false;
        if (job_name_id(&name) == server.job->id) {
            takes_all |= proc->rank >= server.job->placement.size;
            msg_put_number(ranks, proc->rank);
        } else if (begins_job(request, i)) {
            kvs_other_job_put(other_jobs, &(struct kvs_other_job){name.origin, job_name_id(&name)});
        }
    }
    if (takes_all)
        msg_release(ranks);
    return true;
}

static void arrive(struct request *request)
{
    struct msg ranks = {0}, other_jobs = {0};
    if (list_parties(request, &ranks, &other_jobs)) {
        request->fence = name_group_fence(request);
        struct msg msg = kvs_group_fence_encode(
            server.job->id,
            &(struct kvs_group_fence){request->fence, msg_bytes(&ranks), msg_bytes(&other_jobs),
                                      msg_bytes(&request->body), request->token});
        link_send(server.link, msg_bytes(&msg));
        msg_release(&msg);
    } else {
        request->ended(request, PMIX_ERR_NOT_FOUND, &(struct kvs_group_fence){0});
    }
    msg_release(&ranks);
    msg_release(&other_jobs);
}

static void learn_next_job(struct request *request)
{
    bool meets = request->step == FOR_CONNECT || request->step == FOR_CONSTRUCT;
    for (size_t i = 0; meets && i < request->proc_count; i++) {
        const char *nspace = request->procs[i].nspace;
        if (begins_job(request, i) && !jobs_find(nspace) && jobs_ask_for(request, nspace))
            return;
    }
    arrive(request);
}

static void on_described(struct request *request, const struct mail *answer)
{
    struct error unused;
    if (answer->kind == MAIL_REPLY && jobs_learn(answer->body, &unused))
        learn_next_job(request);
    else
        request->ended(request, PMIX_ERR_UNREACH, &(struct kvs_group_fence){0});
}

struct request *fences_make(enum purpose purpose, const pmix_proc_t procs[], size_t count,
                            void *data)
{
    struct request *request = request_make(learn_next_job, NULL, data);
    request->answered = on_described;
    request->ended = on_ended;
    request->step = purpose;
    request->procs = (pmix_proc_t *)mem_copy(procs, count * sizeof *procs);
    request->proc_count = count;
    qsort(request->procs, count, sizeof *procs, compare_procs);
    return request;
}

/* The bytes are ours to free. Those beyond the threshold would be dropped anyway. */
static pmix_status_t on_fence(const pmix_proc_t procs[], size_t count, const pmix_info_t info[],
                              size_t info_count, char *bytes, size_t size,
                              pmix_modex_cbfunc_t callback, void *data)
{
    struct request *request = fences_make(FOR_FENCE, procs, count, data);
    request->callback.modex = callback;
    if (size <= server.job->kvs_threshold)
        msg_put_fields(&request->body, (struct bytes){bytes, size});
    free(bytes);
    return request_submit(request);
}

static pmix_status_t on_connect(const pmix_proc_t procs[], size_t count, const pmix_info_t info[],
                                size_t info_count, pmix_op_cbfunc_t callback, void *data)
{
    struct request *request = fences_make(FOR_CONNECT, procs, count, data);
    request->callback.plain = callback;
    return request_submit(request);
}

static pmix_status_t on_disconnect(const pmix_proc_t procs[], size_t count,
                                   const pmix_info_t info[], size_t info_count,
                                   pmix_op_cbfunc_t callback, void *data)
{
    struct request *request = fences_make(FOR_DISCONNECT, procs, count, data);
    request->callback.plain = callback;
    return request_submit(request);
}

int fences_receive(struct msg_reader *msg, struct error *error)
{
    struct kvs_group_fence fence;
    if (kvs_group_fence_decode(&fence, msg, error) < 0)
        return -1;
    struct request *request = server.open;
    while (request && request->fence != fence.name)
        request = request->hh.next;
    if (!request)
        return msg_refuse(msg, error);
    request->ended(request, PMIX_SUCCESS, &fence);
    return 0;
}

void fences_offer(pmix_server_module_t *module)
{
    module->fence_nb = on_fence;
    module->connect = on_connect;
    module->disconnect = on_disconnect;
}
