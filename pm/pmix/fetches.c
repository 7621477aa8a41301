/* Direct fetches of what one rank has committed, from the server that has that rank as a client. */
#include <stdlib.h>

#include "pm/pmix/server.h"

struct finished_rank {
    uint32_t rank;
    UT_hash_handle hh;
};

void request_complete_with_data(struct request *request, pmix_status_t status, struct bytes data)
{
    char *copy = data.size ? mem_copy(data.data, data.size) : NULL;
    request->callback.modex(status, copy, data.size, request->callback_data, copy ? free : NULL,
                            copy);
    request_end(request);
}

static void on_fetched(struct request *request, const struct mail *reply)
{
    request_complete_with_data(
        request, reply->kind == MAIL_REPLY ? PMIX_SUCCESS : PMIX_ERR_NOT_FOUND, reply->body);
}

static void fetch(struct request *request);

static void on_described(struct request *request, const struct mail *reply)
{
    struct error unused;
    if (reply->kind != MAIL_REPLY || !jobs_learn(reply->body, &unused)) {
        request_complete_with_data(request, PMIX_ERR_NOT_FOUND, bytes_of(""));
        return;
    }
    requests_begin_fresh(); /* so that begin_fetch sees a repeat while this one is open */
    fetch(request);
}

/* What is known of a job as a whole, the library has from jobs_learn. */
static void fetch(struct request *request)
{
    const struct job_spec *job = jobs_find(request->proc.nspace);
    request->answered = job ? on_fetched : on_described;
    if (job && request->proc.rank < job->placement.size) {
        struct mail_address owner = {job_spec_daemon_of(job, request->proc.rank), job->id,
                                     MAIL_BOX_PMIX};
        msg_put_number(&request->body, request->proc.rank);
        request_mail(request, MAIL_FETCH, owner, msg_bytes(&request->body));
    } else if (job || !jobs_ask_for(request, request->proc.nspace)) {
        request_complete_with_data(request, job ? PMIX_SUCCESS : PMIX_ERR_NOT_FOUND, bytes_of(""));
    }
}

/* When the library learns of a job, it repeats what it has asked about it. But it frees a question
 * at the first answer, so there must be only one. */
static void begin_fetch(struct request *request)
{
    const struct request *first = server.open;
    while (first->begin != begin_fetch || first->callback_data != request->callback_data)
        first = first->hh.next;
    if (first == request)
        fetch(request);
    else
        request_end(request);
}

static pmix_status_t on_direct_modex(const pmix_proc_t *proc, const pmix_info_t info[],
                                     size_t count, pmix_modex_cbfunc_t callback, void *data)
{
    struct request *request = request_make(begin_fetch, proc, data);
    request->callback.modex = callback;
    return request_submit(request);
}

static void answer(struct request *question, enum mail_kind kind, struct bytes data)
{
    request_mail(question, kind, question->address, data);
    request_end(question);
}

static void deliver(struct request *request)
{
    struct request *question = request_find(request->earlier);
    if (question)
        answer(question, request->kind, msg_bytes(&request->body));
    request_end(request);
}

static void on_committed(pmix_status_t status, char *data, size_t size, void *context)
{
    struct request *request = context;
    request->kind = status == PMIX_SUCCESS ? MAIL_REPLY : MAIL_REFUSAL;
    msg_put_fields(&request->body, (struct bytes){data, size});
    request_submit(request);
}

static void ask_library(struct request *question);

static void refuse_unanswered(struct request *request)
{
    struct request *question, *next;
    HASH_ITER (hh, server.open, question, next)
        if (question->begin == ask_library && question->proc.rank == request->proc.rank &&
            question->number <= request->earlier)
            answer(question, MAIL_REFUSAL, bytes_of(""));
    request_end(request);
}

/* The library holds a question until the rank commits, even if it has finished. It works in order,
 * so after a call that blocks it has given all the answers that it ever will. */
static void give_up_on(uint32_t rank)
{
    pmix_proc_t proc = info_proc(server.job->name, rank);
    (void)PMIx_Store_internal(&(pmix_proc_t){SERVER_NSPACE}, (pmix_key_t){"pando.turn"},
                              &(pmix_value_t){PMIX_BOOL}); /* only the wait matters */
    struct request *request = request_make(refuse_unanswered, &proc, NULL);
    request->earlier = MAIL_BOX_PMIX + server.last_number;
    request_submit(request);
}

static struct finished_rank *find_finished(uint32_t rank)
{
    struct finished_rank *finished;
    HASH_FIND(hh, server.finished, &rank, sizeof rank, finished);
    return finished;
}

static void ask_library(struct request *question)
{
    struct request *request = request_make(deliver, NULL, NULL);
    request->earlier = question->number;
    pmix_status_t status = PMIx_server_dmodex_request(&question->proc, on_committed, request);
    if (status != PMIX_SUCCESS)
        on_committed(status, NULL, 0, request);
    else if (find_finished(question->proc.rank))
        give_up_on(question->proc.rank);
}

void fetches_serve(const struct mail *mail)
{
    struct msg_reader body = msg_open_fields(mail->body);
    pmix_proc_t proc = info_proc(server.job->name, msg_get_u32(&body));
    struct request *question = request_make(ask_library, &proc, NULL);
    question->address = mail->from;
    request_submit(question);
}

void fetches_note_joined(uint32_t rank)
{
    struct finished_rank *finished = find_finished(rank);
    if (finished)
        TABLE_REMOVE(server.finished, finished);
    free(finished);
}

void fetches_note_finished(uint32_t rank)
{
    if (!find_finished(rank)) {
        struct finished_rank *finished = mem_new(struct finished_rank);
        finished->rank = rank;
        HASH_ADD(hh, server.finished, rank, sizeof rank, finished);
    }
    const struct request *question = server.open;
    while (question && (question->begin != ask_library || question->proc.rank != rank))
        question = question->hh.next;
    if (question)
        give_up_on(rank);
}

void fetches_offer(pmix_server_module_t *module)
{
    module->direct_modex = on_direct_modex;
}
