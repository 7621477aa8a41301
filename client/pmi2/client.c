#include "client/pmi2/client.h"

#include <stdio.h>
#include <stdlib.h>

void pmi2_client_begin(struct pmi2_client *client, const char *const *words)
{
    pmi2_writer_begin(&client->request, *words++);
    for (; *words; words += 2)
        pmi2_writer_add(&client->request, words[0], words[1]);
}

int pmi2_client_send(struct pmi2_client *client, struct error *error)
{
    struct bytes request;
    if (client->job->launcher == PMI_LAUNCHER_NONE)
        return error_set(error, "there is no launcher to ask");
    if (pmi2_writer_end(&client->request, &request, error) < 0)
        return -1;
    return pmi_wire_write(&client->job->wire, request, error);
}

int pmi2_client_call(struct pmi2_client *client, struct error *error)
{
    if (pmi2_client_send(client, error) < 0 ||
        pmi_wire_next_message(&client->job->wire, &client->response, error) < 0)
        return -1;
    const char *code = pmi2_message_find(&client->response, "rc");
    const char *why = pmi2_message_find(&client->response, "errmsg");
    if (code && !text_is(code, "0"))
        return error_set(error, "the launcher refused: %s", error_excerpt(why ? why : code).text);
    return 0;
}

static int introduce(struct pmi2_client *client, struct error *error)
{
    struct pmi_client *job = client->job;
    const char *id = getenv("PMI_JOBID");
    PMI2_BEGIN(client, "fullinit", "threaded", "FALSE");
    pmi2_writer_add_number(&client->request, "pmirank", job->rank);
    if (id)
        pmi2_writer_add(&client->request, "pmijobid", id);
    if (pmi2_client_call(client, error) < 0 ||
        pmi2_message_number(&client->response, "appnum", -1, INT32_MAX, &job->appnum, error) < 0)
        return -1;
    job->spawned = pmi2_message_find(&client->response, "spawner-jobid");
    if (PMI2_CALL(client, error, "job-getid") < 0 ||
        pmi2_message_text(&client->response, "jobid", &id, error) < 0)
        return -1;
    snprintf(job->kvsname, sizeof job->kvsname, "%s", id);
    return 0;
}

static int greet(struct pmi2_client *client, struct error *error)
{
    struct pmi_client *job = client->job;
    if (pmi_wire_send(&job->wire, error, "cmd=init pmi_version=2 pmi_subversion=0") < 0 ||
        pmi_wire_expect(&job->wire, "response_to_init", error) < 0)
        return -1;
    bool is_pando = pmi_line_find(&job->wire.reply, PMI_EXTENSIONS_FIELD);
    if (introduce(client, error) < 0 || (is_pando && PMI2_CALL(client, error, "pando-table") < 0))
        return -1;
    pmi_client_map_table(job);
    return 0;
}

struct pmi2_client *pmi2_client_create(struct error *error)
{
    struct pmi2_client *client = malloc(sizeof *client);
    if (!client) {
        error_format_errno(error, "cannot join the job");
        return NULL;
    }
    client->job = pmi_client_connect(error);
    if (client->job && (client->job->launcher == PMI_LAUNCHER_NONE || greet(client, error) == 0))
        return client;
    pmi2_client_destroy(client);
    return NULL;
}

void pmi2_client_destroy(struct pmi2_client *client)
{
    if (client)
        pmi_client_destroy(client->job);
    free(client);
}
