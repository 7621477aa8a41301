/* PMI-2, with the binary interface of Slurm's libpmi2. Link with -lpmi2; pkg-config knows the
 * package as pando-pmi2.
 *
 * Every function but PMI2_Initialized returns PMI2_SUCCESS or an error code. A length includes the
 * final NUL. Calls from several threads must not overlap. */
#ifndef PMI2_H_INCLUDED
#define PMI2_H_INCLUDED

#ifdef __cplusplus
extern "C" {
#endif

#define PMI2_MAX_KEYLEN 64
#define PMI2_MAX_VALLEN 1024
#define PMI2_MAX_ATTRVALUE 1024
#define PMI2_ID_NULL (-1)

#define PMI2_SUCCESS 0
#define PMI2_FAIL (-1)
#define PMI2_ERR_INIT 1
#define PMI2_ERR_NOMEM 2
#define PMI2_ERR_INVALID_ARG 3
#define PMI2_ERR_INVALID_KEY 4
#define PMI2_ERR_INVALID_KEY_LENGTH 5
#define PMI2_ERR_INVALID_VAL 6
#define PMI2_ERR_INVALID_VAL_LENGTH 7
#define PMI2_ERR_INVALID_LENGTH 8
#define PMI2_ERR_INVALID_NUM_ARGS 9
#define PMI2_ERR_INVALID_ARGS 10
#define PMI2_ERR_INVALID_NUM_PARSED 11
#define PMI2_ERR_INVALID_KEYVALP 12
#define PMI2_ERR_INVALID_SIZE 13
#define PMI2_ERR_OTHER 14

typedef struct PMI2_Connect_comm {
    int (*read)(void *buffer, int most, void *context);
    int (*write)(const void *buffer, int length, void *context);
    void *ctx;
    int isMaster;
} PMI2_Connect_comm_t;

/* Only the key and the value are read. */
typedef struct MPID_Info {
    int handle, pobj_mutex, ref_count;
    struct MPID_Info *next;
    char *key, *value;
} MPID_Info;

/* The job */
int PMI2_Init(int *spawned, int *size, int *rank, int *appnum);
int PMI2_Initialized(void);
int PMI2_Finalize(void);
/* Ends the whole job, and does not return. */
int PMI2_Abort(int is_world, const char message[]);
int PMI2_Job_GetId(char id[], int length);
int PMI2_Job_GetRank(int *rank);
int PMI2_Info_GetSize(int *size);

/* Keys and values. A put can be read, by every rank, after the next fence. If a value does not fit,
 * it is cut short and `size` is negative. */
int PMI2_KVS_Put(const char key[], const char value[]);
int PMI2_KVS_Fence(void);
int PMI2_KVS_Get(const char *job, int source, const char key[], char value[], int length,
                 int *size);

/* Collective. Gives each rank a position in a ring, which need not be its rank, and the values of
 * the ranks on either side. */
#define HAVE_PMIX_RING 1
int PMIX_Ring(const char value[], int *position, int *size, char left[], char right[], int length);

/* Attributes. Those of a node are seen there at once. An array is written with commas. */
int PMI2_Info_PutNodeAttr(const char name[], const char value[]);
int PMI2_Info_GetNodeAttr(const char name[], char value[], int length, int *found, int waits);
int PMI2_Info_GetNodeAttrIntArray(const char name[], int array[], int room, int *count, int *found);
int PMI2_Info_GetJobAttr(const char name[], char value[], int length, int *found);
int PMI2_Info_GetJobAttrIntArray(const char name[], int array[], int room, int *count, int *found);

/* Service names */
int PMI2_Nameserv_publish(const char service[], const struct MPID_Info *info, const char port[]);
int PMI2_Nameserv_lookup(const char service[], const struct MPID_Info *info, char port[],
                         int length);
int PMI2_Nameserv_unpublish(const char service[], const struct MPID_Info *info);

/* Other jobs. Each of `infos` is an array, and each of `preput` is one pair. Pando refuses the last
 * two calls. */
int PMI2_Job_Spawn(int count, const char *commands[], int argcs[], const char **argvs[],
                   const int maxprocs[], const int info_sizes[], const struct MPID_Info *infos[],
                   int preput_size, const struct MPID_Info *preput[], char job[], int length,
                   int errors[]);
int PMI2_Job_Connect(const char job[], PMI2_Connect_comm_t *connection);
int PMI2_Job_Disconnect(const char job[]);

#ifdef __cplusplus
}
#endif

#endif
