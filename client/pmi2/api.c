/* The functions of pmi2.h: argument checks and error codes around client.h. */
#include <stdio.h>
#include <stdlib.h>

#include "client/pmi2/client.h"
#include "client/pmi2/pmi2.h"

/* The interface has no handle to keep this in. */
static struct pmi2_client *client;

/* The interface has no room for the text either, so it is there for those who ask. */
static int code_of(int result, const struct error *error)
{
    if (result < 0 && getenv("PMI_DEBUG"))
        fprintf(stderr, "libpmi2: %s\n", error->text);
    return result < 0 ? PMI2_ERR_OTHER : PMI2_SUCCESS;
}

static int check(bool has_arguments)
{
    return !client ? PMI2_ERR_INIT : !has_arguments ? PMI2_ERR_INVALID_ARG : PMI2_SUCCESS;
}

static int check_pair(const char *key, const char *value)
{
    if (check(key && value))
        return check(false);
    return strlen(key) >= PMI_MAX_KEY       ? PMI2_ERR_INVALID_KEY_LENGTH
           : strlen(value) >= PMI_MAX_VALUE ? PMI2_ERR_INVALID_VAL_LENGTH
                                            : PMI2_SUCCESS;
}

static bool is_alone(void)
{
    return client->job->launcher == PMI_LAUNCHER_NONE;
}

/* One result of several, which the caller may not want. */
static void give_number(int *out, int number)
{
    if (out)
        *out = number;
}

static int give_text(char *out, int length, const char *text)
{
    if (!text)
        return PMI2_ERR_OTHER;
    return length > 0 && snprintf(out, (size_t)length, "%s", text) < length
               ? PMI2_SUCCESS
               : PMI2_ERR_INVALID_LENGTH;
}

static int give_field(char *out, int length, const char *name)
{
    return give_text(out, length, pmi2_message_find(&client->response, name));
}

static int call(void)
{
    struct error error;
    return code_of(pmi2_client_call(client, &error), &error);
}

#define CALL(...) (PMI2_BEGIN(client, __VA_ARGS__), call())

int PMI2_Init(int *spawned, int *size, int *rank, int *appnum)
{
    struct error error;
    if (!client && !(client = pmi2_client_create(&error)))
        return code_of(-1, &error);
    give_number(spawned, client->job->spawned);
    give_number(size, client->job->size);
    give_number(rank, client->job->rank);
    give_number(appnum, client->job->appnum);
    return PMI2_SUCCESS;
}

int PMI2_Initialized(void)
{
    return client != NULL;
}

int PMI2_Finalize(void)
{
    int code = !client ? PMI2_ERR_INIT : is_alone() ? PMI2_SUCCESS : CALL("finalize");
    pmi2_client_destroy(client);
    client = NULL;
    return code;
}

int PMI2_Abort(int is_world, const char message[])
{
    struct phrase line = error_one_line(message ? message : "");
    struct error unused;
    (void)fflush(NULL); /* nobody is left to hear that it failed */
    if (client)
        PMI2_BEGIN(client, "abort", "isworld", is_world ? "TRUE" : "FALSE", "msg", line.text);
    if (!client || pmi2_client_send(client, &unused) < 0)
        fprintf(stderr, "%s\n", line.text);
    _exit(EXIT_FAILURE);
}

int PMI2_Job_GetId(char id[], int length)
{
    return check(id) ? check(id) : give_text(id, length, client->job->kvsname);
}

int PMI2_Job_GetRank(int *rank)
{
    if (!check(rank))
        *rank = client->job->rank;
    return check(rank);
}

int PMI2_Info_GetSize(int *size)
{
    if (!check(size))
        *size = client->job->size;
    return check(size);
}

static int put(const char *command, const char *key, const char *value)
{
    struct error error;
    if (check_pair(key, value))
        return check_pair(key, value);
    return is_alone() ? code_of(pmi_client_put(client->job, NULL, key, value, &error), &error)
                      : CALL(command, "key", key, "value", value);
}

int PMI2_KVS_Put(const char key[], const char value[])
{
    return put("kvs-put", key, value);
}

int PMI2_Info_PutNodeAttr(const char name[], const char value[])
{
    return put("info-putnodeattr", name, value);
}

int PMI2_KVS_Fence(void)
{
    return !client ? PMI2_ERR_INIT : is_alone() ? PMI2_SUCCESS : CALL("kvs-fence");
}

/* Sends the request that has been begun, unless the table may answer it and can. */
static int get(const char *key, bool may_use_table, const char **value)
{
    struct bytes found = {0};
    const struct kvs_table *table = may_use_table || is_alone() ? client->job->table : NULL;
    if (table && (pmi_client_read_table(client->job, key, &found) || is_alone())) {
        *value = found.data;
        return PMI2_SUCCESS;
    }
    int code = call();
    bool is_found = !code && pmi2_message_is_true(&client->response, "found");
    *value = is_found ? pmi2_message_find(&client->response, "value") : NULL;
    return code;
}

int PMI2_KVS_Get(const char *job, int source, const char key[], char value[], int length, int *size)
{
    const char *found;
    int code = check(value && length > 0);
    if (code || (code = check_pair(key, "")))
        return code;
    job = job && *job ? job : client->job->kvsname;
    PMI2_BEGIN(client, "kvs-get", "jobid", job, "srcid", "-1", "key", key);
    if ((code = get(key, text_is(job, client->job->kvsname), &found)) || !found)
        return code ? code : PMI2_ERR_OTHER;
    code = give_text(value, length, found);
    if (!size)
        return code; /* nothing else would say that it is cut short */
    *size = code ? -(int)strlen(found) : (int)strlen(found);
    return PMI2_SUCCESS;
}

static int get_attribute(const char *command, const char *name, bool waits, const char **value,
                         int *found)
{
    int code = check_pair(name, "");
    if (code)
        return code;
    PMI2_BEGIN(client, command, "key", name, "wait", waits ? "TRUE" : "FALSE");
    code = get(name, false, value);
    give_number(found, *value != NULL);
    return code || found || *value ? code : PMI2_ERR_OTHER;
}

static int get_text(const char *command, const char *name, bool waits, char *value, int length,
                    int *found)
{
    const char *text = NULL;
    int code = check(value) ? check(value) : get_attribute(command, name, waits, &text, found);
    return text ? give_text(value, length, text) : code;
}

static int get_numbers(const char *command, const char *name, int *array, int room, int *count,
                       int *found)
{
    const char *text = NULL;
    int unwanted,
        code = check(array) ? check(array) : get_attribute(command, name, false, &text, found);
    if (code)
        return code;
    count = count ? count : &unwanted;
    for (*count = 0; text && *text && *count < room;) {
        char *end;
        array[(*count)++] = (int)strtol(text, &end, 10);
        if (end == text || (*end && *end != ','))
            return PMI2_ERR_INVALID_VAL;
        text = end + (*end == ',');
    }
    return PMI2_SUCCESS;
}

int PMI2_Info_GetNodeAttr(const char name[], char value[], int length, int *found, int waits)
{
    return get_text("info-getnodeattr", name, waits, value, length, found);
}

int PMI2_Info_GetJobAttr(const char name[], char value[], int length, int *found)
{
    return get_text("info-getjobattr", name, false, value, length, found);
}

int PMI2_Info_GetNodeAttrIntArray(const char name[], int array[], int room, int *count, int *found)
{
    return get_numbers("info-getnodeattr", name, array, room, count, found);
}

int PMI2_Info_GetJobAttrIntArray(const char name[], int array[], int room, int *count, int *found)
{
    return get_numbers("info-getjobattr", name, array, room, count, found);
}

int PMIX_Ring(const char value[], int *position, int *size, char left[], char right[], int length)
{
    struct error error;
    int code = check(left && right), unwanted;
    if (code || (code = check_pair("", value)))
        return code;
    give_number(size, client->job->size);
    position = position ? position : &unwanted;
    *position = 0;
    if (is_alone())
        return give_text(left, length, value) | give_text(right, length, value);
    if ((code = CALL("ring", "ring-count", "1", "ring-left", value, "ring-right", value)) ||
        (code = give_field(left, length, "ring-left")) ||
        (code = give_field(right, length, "ring-right")))
        return code;
    return code_of(pmi2_message_number(&client->response, "ring-count", 0, client->job->size - 1,
                                       position, &error),
                   &error);
}

int PMI2_Nameserv_publish(const char service[], const struct MPID_Info *info, const char port[])
{
    int code = check(service && port);
    return code ? code : CALL("name-publish", "name", service, "port", port, "infokeycount", "0");
}

int PMI2_Nameserv_lookup(const char service[], const struct MPID_Info *info, char port[],
                         int length)
{
    int code = check(service && port);
    if (code || (code = CALL("name-lookup", "name", service, "infokeycount", "0")))
        return code;
    return give_field(port, length, "value");
}

int PMI2_Nameserv_unpublish(const char service[], const struct MPID_Info *info)
{
    return check(service) ? check(service)
                          : CALL("name-unpublish", "name", service, "infokeycount", "0");
}

static void add_numbered(const char *stem, int number, const char *value)
{
    char name[32];
    snprintf(name, sizeof name, "%s%d", stem, number);
    pmi2_writer_add(&client->request, name, value ? value : "");
}

static void add_command(const char *command, int processes, int argc, const char **argv,
                        int info_size, const struct MPID_Info *info)
{
    pmi2_writer_add(&client->request, "subcmd", command ? command : "");
    pmi2_writer_add_number(&client->request, "maxprocs", processes);
    pmi2_writer_add_number(&client->request, "argc", argc);
    for (int i = 0; i < argc; i++)
        add_numbered("argv", i, argv[i]);
    pmi2_writer_add_number(&client->request, "infokeycount", info_size);
    for (int i = 0; i < info_size; i++) {
        add_numbered("infokey", i, info[i].key);
        add_numbered("infoval", i, info[i].value);
    }
}

int PMI2_Job_Spawn(int count, const char *commands[], int argcs[], const char **argvs[],
                   const int maxprocs[], const int info_sizes[], const struct MPID_Info *infos[],
                   int preput_size, const struct MPID_Info *preput[], char job[], int length,
                   int errors[])
{
    int code = check(count > 0 && commands && maxprocs && (preput || !preput_size));
    if (code)
        return code;
    PMI2_BEGIN(client, "spawn");
    pmi2_writer_add_number(&client->request, "ncmds", count);
    pmi2_writer_add_number(&client->request, "preputcount", preput_size);
    for (int i = 0; i < preput_size; i++) {
        add_numbered("ppkey", i, preput[i]->key);
        add_numbered("ppval", i, preput[i]->value);
    }
    for (int i = 0; i < count; i++)
        add_command(commands[i], maxprocs[i], argcs && argvs ? argcs[i] : 0,
                    argvs ? argvs[i] : NULL, info_sizes && infos ? info_sizes[i] : 0,
                    infos ? infos[i] : NULL);
    code = call();
    for (int i = 0; errors && i < count; i++)
        for (int process = 0; process < maxprocs[i]; process++)
            *errors++ = code;
    return code || !job || !length ? code : give_field(job, length, "jobid");
}

int PMI2_Job_Connect(const char job[], PMI2_Connect_comm_t *connection)
{
    return check(job) ? check(job) : CALL("job-connect", "jobid", job);
}

int PMI2_Job_Disconnect(const char job[])
{
    return check(job) ? check(job) : CALL("job-disconnect", "jobid", job);
}
