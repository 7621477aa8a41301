/* The functions of pmi.h that date from before PMI 1.1, and involve no launcher. */
#include <stdlib.h>

#include "client/pmi/pmi.h"

static int find_no_options(PMI_keyval_t **keyvals, int *size)
{
    if (!keyvals)
        return PMI_ERR_INVALID_KEYVALP;
    if (!size)
        return PMI_ERR_INVALID_SIZE;
    *keyvals = NULL;
    *size = 0;
    return PMI_SUCCESS;
}

int PMI_Parse_option(int num_args, char *args[], int *num_parsed, PMI_keyval_t **keyvals, int *size)
{
    if (num_args < 1)
        return PMI_ERR_INVALID_NUM_ARGS;
    if (!args)
        return PMI_ERR_INVALID_ARGS;
    if (!num_parsed)
        return PMI_ERR_INVALID_NUM_PARSED;
    *num_parsed = 0;
    return find_no_options(keyvals, size);
}

int PMI_Args_to_keyval(int *argc, char *((*argv)[]), PMI_keyval_t **keyvals, int *size)
{
    return argc && argv ? find_no_options(keyvals, size) : PMI_ERR_INVALID_ARG;
}

/* The two above only ever hand out an empty list. */
int PMI_Free_keyvals(PMI_keyval_t keyvals[], int size)
{
    return size == 0 ? PMI_SUCCESS : PMI_ERR_INVALID_ARG;
}

int PMI_Get_options(char *text, int *length)
{
    if (!text || !length)
        return PMI_ERR_INVALID_ARG;
    if (*length < 1) {
        *length = 1;
        return PMI_ERR_NOMEM;
    }
    *text = '\0';
    return PMI_SUCCESS;
}

int PMI_KVS_Create(char kvsname[], int length)
{
    return PMI_FAIL;
}

int PMI_KVS_Destroy(const char kvsname[])
{
    return PMI_FAIL;
}

int PMI_KVS_Iter_first(const char kvsname[], char key[], int key_length, char value[],
                       int value_length)
{
    return PMI_FAIL;
}

int PMI_KVS_Iter_next(const char kvsname[], char key[], int key_length, char value[],
                      int value_length)
{
    return PMI_FAIL;
}
