/* Direct fetches of what one rank has committed, from the server that has that rank as a client. */
#include <stdlib.h>

#include "pm/pmix/server.h"

void request_complete_with_data(struct request *request, pmix_status_t status, struct bytes data)
{
    char *copy = data.size ? mem_copy(data.data, data.size) : NULL;
    request->callback.modex(status, copy, data.size, request->callback_data, copy ? free : NULL,
                            copy);
    request_end(request);
}

static void on_fetched(struct request *request, const struct mail *answer)
{
    request_complete_with_data(
        request, answer->kind == MAIL_REPLY ? PMIX_SUCCESS : PMIX_ERR_NOT_FOUND, answer->body);
}

static void fetch(struct request *request);

static void on_described(struct request *request, const struct mail *answer)
{
    struct error unused;
    if (answer->kind != MAIL_REPLY || !jobs_learn(answer->body, &unused)) {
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

static void send_answer(struct request *request)
{
    request_mail(request, request->kind, request->address, msg_bytes(&request->body));
    request_end(request);
}

static void on_committed(pmix_status_t status, char *data, size_t size, void *context)
{
    struct request *request = context;
    request->kind = status == PMIX_SUCCESS ? MAIL_REPLY : MAIL_REFUSAL;
    msg_put_fields(&request->body, (struct bytes){data, size});
    request_submit(request);
}

void fetches_serve(const struct mail *mail)
{
    struct msg_reader body = msg_open_fields(mail->body);
    struct request *request = request_make(send_answer, NULL, NULL);
    request->address = mail->from;
    request->proc = info_proc(server.job->name, msg_get_u32(&body));
    pmix_status_t status = PMIx_server_dmodex_request(&request->proc, on_committed, request);
    if (status != PMIX_SUCCESS)
        on_committed(status, NULL, 0, request);
}

void fetches_offer(pmix_server_module_t *module)
{
    module->direct_modex = on_direct_modex;
}
