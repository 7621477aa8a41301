/* PMI-1, the interface between an MPI library and its process manager. Link with -lpmi; pkg-config
 * knows the package as pando-pmi.
 *
 * Every function returns PMI_SUCCESS or an error code. A length includes the final NUL. Calls from
 * several threads must not overlap. */
#ifndef PMI_H
#define PMI_H

#ifdef __cplusplus
extern "C" {
#endif

#define PMI_VERSION 1
#define PMI_SUBVERSION 1

#define PMI_SUCCESS 0
#define PMI_FAIL (-1)
#define PMI_ERR_INIT 1
#define PMI_ERR_NOMEM 2
#define PMI_ERR_INVALID_ARG 3
#define PMI_ERR_INVALID_KEY 4
#define PMI_ERR_INVALID_KEY_LENGTH 5
#define PMI_ERR_INVALID_VAL 6
#define PMI_ERR_INVALID_VAL_LENGTH 7
#define PMI_ERR_INVALID_LENGTH 8
#define PMI_ERR_INVALID_NUM_ARGS 9
#define PMI_ERR_INVALID_ARGS 10
#define PMI_ERR_INVALID_NUM_PARSED 11
#define PMI_ERR_INVALID_KEYVALP 12
#define PMI_ERR_INVALID_SIZE 13
#define PMI_ERR_INVALID_KVS 14

typedef int PMI_BOOL;
#define PMI_TRUE 1
#define PMI_FALSE 0

typedef struct PMI_keyval_t {
    const char *key;
    char *val;
} PMI_keyval_t;

/* The job */

int PMI_Init(int *spawned);
int PMI_Initialized(int *initialized);
int PMI_Finalize(void);
/* Ends the whole job, and does not return. */
int PMI_Abort(int exit_code, const char message[]);

int PMI_Get_size(int *size);
int PMI_Get_rank(int *rank);
int PMI_Get_universe_size(int *size);
int PMI_Get_appnum(int *appnum);

/* The ranks on this host, in ascending order. */
int PMI_Get_clique_size(int *size);
int PMI_Get_clique_ranks(int ranks[], int length);

/* The job's id is the name of its key-value space. */
int PMI_Get_id(char id[], int length);
int PMI_Get_kvs_domain_id(char id[], int length);
int PMI_Get_id_length_max(int *length);

/* Keys and values. A put can be read, by every rank, after the next barrier. A key has no blank and
 * no '=', and neither has a newline. */

int PMI_KVS_Get_my_name(char kvsname[], int length);
int PMI_KVS_Get_name_length_max(int *length);
int PMI_KVS_Get_key_length_max(int *length);
int PMI_KVS_Get_value_length_max(int *length);
int PMI_KVS_Put(const char kvsname[], const char key[], const char value[]);
int PMI_KVS_Commit(const char kvsname[]);
int PMI_Barrier(void);
/* PMI_FAIL if there is no such key. */
int PMI_KVS_Get(const char kvsname[], const char key[], char value[], int length);

/* Service names. A lookup needs room for 256 bytes. */

int PMI_Publish_name(const char service[], const char port[]);
int PMI_Unpublish_name(const char service[]);
int PMI_Lookup_name(const char service[], char port[]);

/* New processes. `errors` has room for one code a process. */

int PMI_Spawn_multiple(int count, const char *commands[], const char **argvs[],
                       const int maxprocs[], const int info_sizes[], const PMI_keyval_t *infos[],
                       int preput_size, const PMI_keyval_t preput[], int errors[]);

/* A launcher's own options. There are none, so these find none. */

int PMI_Parse_option(int num_args, char *args[], int *num_parsed, PMI_keyval_t **keyvals,
                     int *size);
int PMI_Args_to_keyval(int *argc, char *((*argv)[]), PMI_keyval_t **keyvals, int *size);
int PMI_Free_keyvals(PMI_keyval_t keyvals[], int size);
int PMI_Get_options(char *text, int *length);

/* PMI 1.1 withdrew these, and its wire protocol has no request for them. They let older programs
 * link, and return PMI_FAIL. */

int PMI_KVS_Create(char kvsname[], int length);
int PMI_KVS_Destroy(const char kvsname[]);
int PMI_KVS_Iter_first(const char kvsname[], char key[], int key_length, char value[],
                       int value_length);
int PMI_KVS_Iter_next(const char kvsname[], char key[], int key_length, char value[],
                      int value_length);

#ifdef __cplusplus
}
#endif

#endif
