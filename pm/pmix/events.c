/* Upcalls that only tell the daemon something. The client waits until the daemon has noted it, so
 * the daemon never sees the client's exit first. */
#include "pm/pmix/relay.h"
#include "pm/pmix/server.h"

static void tell_daemon(struct request *request)
{
    struct msg msg = msg_begin(MSG_PMIX_EVENT, 0);
    msg_put_number(&msg, request->number);
    msg_put_fields(&msg, msg_bytes(&request->body));
    link_send(server.link, msg_bytes(&msg));
    msg_release(&msg);
}

static pmix_status_t report(enum client_event event, const pmix_proc_t *proc, int code,
                            const char *text, pmix_op_cbfunc_t callback, void *data)
{
    struct request *request = request_make(tell_daemon, proc, data);
    request->callback.plain = callback;
    client_report_put(&request->body,
                      &(struct client_report){event, request->proc.rank, (uint32_t)code, text});
    return request_submit(request);
}

void server_fail(const char *text)
{
    report(SERVER_FAILED, NULL, 0, text, NULL, NULL);
}

void server_say_ready(void)
{
    report(SERVER_READY, NULL, 0, NULL, NULL, NULL);
    requests_begin_fresh();
    link_flush(server.link);
}

static void tell_of_joining(struct request *request)
{
    uint32_t rank = request->proc.rank;
    fetches_note_joined(rank);
    client_report_put(&request->body, &(struct client_report){CLIENT_JOINED, rank,
                                                              relay_note_joined(server.relay)});
    tell_daemon(request);
}

static pmix_status_t on_connected(const pmix_proc_t *proc, void *object, pmix_op_cbfunc_t callback,
                                  void *data)
{
    struct request *request = request_make(tell_of_joining, proc, data);
    request->callback.plain = callback;
    return request_submit(request);
}

static pmix_status_t on_finalized(const pmix_proc_t *proc, void *object, pmix_op_cbfunc_t callback,
                                  void *data)
{
    return report(CLIENT_FINALIZED, proc, 0, NULL, callback, data);
}

static pmix_status_t on_abort(const pmix_proc_t *proc, void *object, int status, const char *text,
                              pmix_proc_t procs[], size_t count, pmix_op_cbfunc_t callback,
                              void *data)
{
    return report(CLIENT_ABORTED, proc, status, text && !text_is(text, "N/A") ? text : NULL,
                  callback, data);
}

/* Open MPI 5 sends its error texts here. */
static void on_log(const pmix_proc_t *proc, const pmix_info_t items[], size_t count,
                   const pmix_info_t directives[], size_t directive_count,
                   pmix_op_cbfunc_t callback, void *data)
{
    for (const pmix_info_t *item = items; item < items + count; item++) {
        bool is_output = text_is(item->key, PMIX_LOG_STDOUT);
        if (item->value.type == PMIX_STRING && (is_output || text_is(item->key, PMIX_LOG_STDERR)))
            report(CLIENT_PRINTED, proc, is_output ? STDOUT_FILENO : STDERR_FILENO,
                   item->value.data.string, NULL, NULL);
    }
    report(CLIENT_PRINTED, proc, 0, NULL, callback, data);
}

/* The library itself takes requests to remove files, but only if this upcall exists. */
static pmix_status_t on_job_control(const pmix_proc_t *proc, const pmix_proc_t targets[],
                                    size_t count, const pmix_info_t directives[],
                                    size_t directive_count, pmix_info_cbfunc_t callback, void *data)
{
    return PMIX_ERR_NOT_SUPPORTED;
}

void events_offer(pmix_server_module_t *module)
{
    module->client_connected = on_connected;
    module->client_finalized = on_finalized;
    module->abort = on_abort;
    module->log = on_log;
    module->job_control = on_job_control;
}
