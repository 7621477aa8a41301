/* Requests to spawn, put into the launcher's terms. */
#include "pm/pmix/server.h"

static void add_hint(struct msg *items, const char *key, const char *value)
{
    spawn_item_put(items, SPAWN_INFO_KEY, key);
    spawn_item_put(items, SPAWN_INFO_VALUE, value);
}

static void add_hints(struct msg *items, const pmix_info_t info[], size_t count)
{
    static const struct {
        const char *in_pmix, *in_mpi;
    } hints[] = {{PMIX_HOST, "host"},
                 {PMIX_ADD_HOST, "add-host"},
                 {PMIX_HOSTFILE, "hostfile"},
                 {PMIX_ADD_HOSTFILE, "add-hostfile"},
                 {PMIX_WDIR, "wdir"}};
    for (size_t i = 0; i < count; i++)
        for (size_t hint = 0; hint < COUNT_OF(hints); hint++)
            if (text_is(info[i].key, hints[hint].in_pmix) && info[i].value.type == PMIX_STRING &&
                info[i].value.data.string)
                add_hint(items, hints[hint].in_mpi, info[i].value.data.string);
}

/* Of equal hints, the first counts. */
static void add_command(struct msg *items, const pmix_app_t *app, const pmix_info_t job_info[],
                        size_t count)
{
    spawn_item_put(items, SPAWN_COMMAND, "");
    spawn_item_put(items, SPAWN_PROGRAM, app->cmd ? app->cmd : "");
    spawn_item_put_number(items, SPAWN_RANKS, app->maxprocs);
    for (char **word = app->argv; word && word[0] && word[1]; word++)
        spawn_item_put(items, SPAWN_ARGUMENT, word[1]);
    for (char **variable = app->env; variable && *variable; variable++)
        spawn_item_put(items, SPAWN_VARIABLE, *variable);
    add_hints(items, app->info, app->ninfo);
    add_hints(items, job_info, count);
    if (app->cwd)
        add_hint(items, "wdir", app->cwd);
}

static void ask_launcher(struct request *request)
{
    struct mail_address launcher = {server.job->name.origin, server.job->id, MAIL_BOX_LAUNCHER};
    request_mail(request, MAIL_SPAWN, launcher, msg_bytes(&request->body));
}

static void on_answered(struct request *request, const struct mail *answer)
{
    struct error unused;
    const struct job_spec *child =
        answer->kind == MAIL_REPLY ? jobs_learn(answer->body, &unused) : NULL;
    pmix_proc_t first = child ? info_proc(child->name, 0) : (pmix_proc_t){0};
    request->callback.spawn(child ? PMIX_SUCCESS : PMIX_ERR_JOB_FAILED_TO_MAP, first.nspace,
                            request->callback_data);
    request_end(request);
}

static pmix_status_t on_spawn(const pmix_proc_t *proc, const pmix_info_t job_info[], size_t count,
                              const pmix_app_t apps[], size_t app_count,
                              pmix_spawn_cbfunc_t callback, void *data)
{
    struct request *request = request_make(ask_launcher, proc, data);
    request->answered = on_answered;
    request->callback.spawn = callback;
    spawn_item_put_number(&request->body, SPAWN_ASKER, proc->rank);
    for (size_t i = 0; i < app_count; i++)
        add_command(&request->body, &apps[i], job_info, count);
    return request_submit(request);
}

void spawn_offer(pmix_server_module_t *module)
{
    module->spawn = on_spawn;
}
