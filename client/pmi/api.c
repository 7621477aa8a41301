/* The functions of pmi.h: argument checks and error codes around client.h. */
#include "client/pmi/pmi.h"

#include <stdio.h>
#include <stdlib.h>

#include "client/pmi/neighbours.h"
#include "client/pmi/spawn.h"

enum { PORT_ROOM = 256 };

/* The interface has no handle to keep this in. */
static struct pmi_client *client;

/* The interface has no room for the text either, so it is there for those who ask. */
static int code_of(int result, const struct error *error)
{
    if (result < 0 && getenv("PMI_DEBUG"))
        fprintf(stderr, "libpmi: %s\n", error->text);
    return result < 0 ? PMI_FAIL : PMI_SUCCESS;
}

static int check(const void *argument)
{
    return !client ? PMI_ERR_INIT : !argument ? PMI_ERR_INVALID_ARG : PMI_SUCCESS;
}

static int give_number(int *out, const int *number)
{
    int code = check(out);
    if (code == PMI_SUCCESS)
        *out = *number;
    return code;
}

#define GIVE(out, field) (client ? give_number(out, &client->field) : PMI_ERR_INIT)

static int give_text(char *out, int length, struct bytes text)
{
    if (length <= 0 || text.size >= (size_t)length)
        return PMI_ERR_INVALID_LENGTH;
    memcpy(out, text.data, text.size + 1);
    return PMI_SUCCESS;
}

int PMI_Init(int *spawned)
{
    struct error error;
    if (!spawned)
        return PMI_ERR_INVALID_ARG;
    if (!client && !(client = pmi_client_create(&error)))
        return code_of(-1, &error);
    *spawned = client->spawned;
    return PMI_SUCCESS;
}

int PMI_Initialized(int *initialized)
{
    if (!initialized)
        return PMI_ERR_INVALID_ARG;
    *initialized = client != NULL;
    return PMI_SUCCESS;
}

int PMI_Finalize(void)
{
    struct error error;
    if (!client)
        return PMI_ERR_INIT;
    int result = pmi_client_finalize(client, &error);
    pmi_client_destroy(client);
    client = NULL;
    return code_of(result, &error);
}

int PMI_Abort(int exit_code, const char message[])
{
    pmi_client_abort(client, exit_code, message ? message : "");
}

int PMI_Get_size(int *size)
{
    return GIVE(size, size);
}

int PMI_Get_rank(int *rank)
{
    return GIVE(rank, rank);
}

int PMI_Get_universe_size(int *size)
{
    return GIVE(size, universe_size);
}

int PMI_Get_appnum(int *appnum)
{
    return GIVE(appnum, appnum);
}

/* Counts the clique, and lists it if there is room. */
static int find_clique(int *size, int *ranks, int room)
{
    struct error error;
    struct pmi_neighbours neighbours;
    int result = pmi_client_neighbours(client, &neighbours, &error);
    if (result == 0) {
        *size = (int)neighbours.count;
        if (ranks && *size <= room)
            memcpy(ranks, neighbours.ranks, neighbours.count * sizeof *ranks);
        free(neighbours.ranks);
    }
    return code_of(result, &error);
}

int PMI_Get_clique_size(int *size)
{
    return check(size) ? check(size) : find_clique(size, NULL, 0);
}

int PMI_Get_clique_ranks(int ranks[], int length)
{
    int size = 0, code = check(ranks) ? check(ranks) : find_clique(&size, ranks, length);
    return code == PMI_SUCCESS && size > length ? PMI_ERR_INVALID_LENGTH : code;
}

int PMI_KVS_Get_my_name(char kvsname[], int length)
{
    return check(kvsname) ? check(kvsname) : give_text(kvsname, length, bytes_of(client->kvsname));
}

int PMI_Get_id(char id[], int length)
{
    return PMI_KVS_Get_my_name(id, length);
}

int PMI_Get_kvs_domain_id(char id[], int length)
{
    return PMI_KVS_Get_my_name(id, length);
}

int PMI_Get_id_length_max(int *length)
{
    return GIVE(length, kvsname_max);
}

int PMI_KVS_Get_name_length_max(int *length)
{
    return GIVE(length, kvsname_max);
}

int PMI_KVS_Get_key_length_max(int *length)
{
    return GIVE(length, key_max);
}

int PMI_KVS_Get_value_length_max(int *length)
{
    return GIVE(length, value_max);
}

static int check_key(const char *kvsname, const char *key)
{
    if (check(kvsname) || !key)
        return client ? PMI_ERR_INVALID_ARG : PMI_ERR_INIT;
    if (!*kvsname || strchr(kvsname, ' '))
        return PMI_ERR_INVALID_KVS;
    size_t length = 0;
    while ((unsigned char)key[length] > ' ' && key[length] != '=')
        length++;
    if (!length || key[length])
        return PMI_ERR_INVALID_KEY;
    return length < (size_t)client->key_max ? PMI_SUCCESS : PMI_ERR_INVALID_KEY_LENGTH;
}

/* Hydra silently cuts a value at its first blank. */
static int check_value(const char *value)
{
    if (check(value))
        return check(value);
    size_t length = strcspn(value, client->launcher == PMI_LAUNCHER_OTHER ? " \n" : "\n");
    if (value[length])
        return PMI_ERR_INVALID_VAL;
    return length < (size_t)client->value_max ? PMI_SUCCESS : PMI_ERR_INVALID_VAL_LENGTH;
}

int PMI_KVS_Put(const char kvsname[], const char key[], const char value[])
{
    struct error error;
    int code = check_key(kvsname, key);
    if (code || (code = check_value(value)))
        return code;
    return code_of(pmi_client_put(client, kvsname, key, value, &error), &error);
}

/* Each put has reached the launcher by the time it returns. */
int PMI_KVS_Commit(const char kvsname[])
{
    return check(kvsname);
}

int PMI_Barrier(void)
{
    struct error error;
    return client ? code_of(pmi_client_barrier(client, &error), &error) : PMI_ERR_INIT;
}

int PMI_KVS_Get(const char kvsname[], const char key[], char value[], int length)
{
    struct error error;
    struct bytes found;
    int code = check_key(kvsname, key);
    if (code || (code = check(value)) ||
        (code = code_of(pmi_client_get(client, kvsname, key, &found, &error), &error)))
        return code;
    return found.data ? give_text(value, length, found) : PMI_FAIL;
}

static int check_service(const char *service)
{
    int code = check_value(service);
    if (code == PMI_ERR_INIT)
        return code;
    return code || !*service || strstr(service, " port=") ? PMI_ERR_INVALID_ARG : PMI_SUCCESS;
}

int PMI_Publish_name(const char service[], const char port[])
{
    struct error error;
    int code = check_service(service);
    if (code || (code = check_value(port)))
        return code;
    return code_of(pmi_client_publish(client, service, port, &error), &error);
}

int PMI_Unpublish_name(const char service[])
{
    struct error error;
    int code = check_service(service);
    return code ? code : code_of(pmi_client_unpublish(client, service, &error), &error);
}

int PMI_Lookup_name(const char service[], char port[])
{
    struct error error;
    struct bytes found;
    int code = check_service(service);
    if (code || (code = check(port)) ||
        (code = code_of(pmi_client_lookup(client, service, &found, &error), &error)))
        return code;
    return give_text(port, PORT_ROOM, found);
}

int PMI_Spawn_multiple(int count, const char *commands[], const char **argvs[],
                       const int maxprocs[], const int info_sizes[], const PMI_keyval_t *infos[],
                       int preput_size, const PMI_keyval_t preput[], int errors[])
{
    struct error error;
    if (!client)
        return PMI_ERR_INIT;
    if (count < 1 || !commands || !maxprocs || preput_size < 0 || (preput_size && !preput))
        return PMI_ERR_INVALID_ARG;
    for (int i = 0; i < count; i++)
        if (!commands[i] || maxprocs[i] < 0 ||
            (info_sizes && info_sizes[i] && !(infos && infos[i])))
            return PMI_ERR_INVALID_ARG;
    struct pmi_spawn spawn = {count,      commands, argvs,       maxprocs,
                              info_sizes, infos,    preput_size, preput};
    return code_of(pmi_client_spawn(client, &spawn, errors, &error), &error);
}
