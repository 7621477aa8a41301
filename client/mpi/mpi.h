/* Pando's subset of MPI for C. It has the ABI of MPICH, so a program built with either library runs
 * on the other. What is not declared here is not in the subset. */
#ifndef MPI_INCLUDED
#define MPI_INCLUDED

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define PANDO_MPI 1
#define MPI_VERSION 4
#define MPI_SUBVERSION 0

typedef int MPI_Comm;
typedef int MPI_Datatype;
typedef int MPI_Errhandler;
typedef int MPI_Group;
typedef int MPI_Info;
typedef int MPI_Op;
typedef int MPI_Request;
typedef int MPI_Fint;
typedef long MPI_Aint;
typedef long MPI_Count;
typedef long MPI_Offset;

typedef struct MPI_Status {
    int count_lo;
    int count_hi_and_cancelled;
    int MPI_SOURCE;
    int MPI_TAG;
    int MPI_ERROR;
} MPI_Status;

typedef void MPI_User_function(void *input, void *output, int *count, MPI_Datatype *type);
typedef void MPI_Comm_errhandler_function(MPI_Comm *comm, int *code, ...);
typedef int MPI_Comm_copy_attr_function(MPI_Comm comm, int key, void *state, void *value,
                                        void *copy, int *flag);
typedef int MPI_Comm_delete_attr_function(MPI_Comm comm, int key, void *value, void *state);
typedef MPI_Comm_copy_attr_function MPI_Type_copy_attr_function, MPI_Copy_function;
typedef MPI_Comm_delete_attr_function MPI_Type_delete_attr_function, MPI_Delete_function;

#define MPI_GROUP_NULL ((MPI_Group)0x08000000)
#define MPI_GROUP_EMPTY ((MPI_Group)0x48000000)
#define MPI_COMM_NULL ((MPI_Comm)0x04000000)
#define MPI_COMM_WORLD ((MPI_Comm)0x44000000)
#define MPI_COMM_SELF ((MPI_Comm)0x44000001)
#define MPI_REQUEST_NULL ((MPI_Request)0x2c000000)
#define MPI_INFO_NULL ((MPI_Info)0x1c000000)

#define MPI_ANY_SOURCE (-2)
#define MPI_ANY_TAG (-1)
#define MPI_PROC_NULL (-1)
#define MPI_UNDEFINED (-32766)
#define MPI_BOTTOM ((void *)0)
#define MPI_IN_PLACE ((void *)-1)
#define MPI_STATUS_IGNORE ((MPI_Status *)1)
#define MPI_STATUSES_IGNORE ((MPI_Status *)1)
#define MPI_BSEND_OVERHEAD 96
#define MPI_MAX_ERROR_STRING 512
#define MPI_MAX_LIBRARY_VERSION_STRING 8192
#define MPI_MAX_OBJECT_NAME 128
#define MPI_MAX_PROCESSOR_NAME 128

#define MPI_IDENT 0
#define MPI_CONGRUENT 1
#define MPI_SIMILAR 2
#define MPI_UNEQUAL 3
#define MPI_COMM_TYPE_SHARED 1
#define MPI_GRAPH 1
#define MPI_CART 2
#define MPI_DIST_GRAPH 3

#define MPI_THREAD_SINGLE 0
#define MPI_THREAD_FUNNELED 1
#define MPI_THREAD_SERIALIZED 2
#define MPI_THREAD_MULTIPLE 3

/* Attributes of MPI_COMM_WORLD */
#define MPI_TAG_UB 0x64400001
#define MPI_HOST 0x64400003
#define MPI_IO 0x64400005
#define MPI_WTIME_IS_GLOBAL 0x64400007
#define MPI_UNIVERSE_SIZE 0x64400009
#define MPI_LASTUSEDCODE 0x6440000b
#define MPI_APPNUM 0x6440000d

/* Attributes of the program's own */
MPI_Comm_copy_attr_function MPIR_Dup_fn;
#define MPI_KEYVAL_INVALID 0x24000000
#define MPI_NULL_COPY_FN ((MPI_Copy_function *)0)
#define MPI_NULL_DELETE_FN ((MPI_Delete_function *)0)
#define MPI_DUP_FN (&MPIR_Dup_fn)
#define MPI_COMM_NULL_COPY_FN ((MPI_Copy_function *)0)
#define MPI_COMM_NULL_DELETE_FN ((MPI_Delete_function *)0)
#define MPI_COMM_DUP_FN (&MPIR_Dup_fn)
#define MPI_TYPE_NULL_COPY_FN ((MPI_Copy_function *)0)
#define MPI_TYPE_NULL_DELETE_FN ((MPI_Delete_function *)0)
#define MPI_TYPE_DUP_FN (&MPIR_Dup_fn)

/* Datatypes */
#define MPI_DATATYPE_NULL ((MPI_Datatype)0x0c000000)
#define MPI_CHAR ((MPI_Datatype)0x4c000101)
#define MPI_SIGNED_CHAR ((MPI_Datatype)0x4c000118)
#define MPI_UNSIGNED_CHAR ((MPI_Datatype)0x4c000102)
#define MPI_BYTE ((MPI_Datatype)0x4c00010d)
#define MPI_PACKED ((MPI_Datatype)0x4c00010f)
#define MPI_WCHAR ((MPI_Datatype)0x4c00040e)
#define MPI_SHORT ((MPI_Datatype)0x4c000203)
#define MPI_UNSIGNED_SHORT ((MPI_Datatype)0x4c000204)
#define MPI_INT ((MPI_Datatype)0x4c000405)
#define MPI_UNSIGNED ((MPI_Datatype)0x4c000406)
#define MPI_LONG ((MPI_Datatype)0x4c000807)
#define MPI_UNSIGNED_LONG ((MPI_Datatype)0x4c000808)
#define MPI_LONG_LONG_INT ((MPI_Datatype)0x4c000809)
#define MPI_LONG_LONG ((MPI_Datatype)0x4c000809)
#define MPI_UNSIGNED_LONG_LONG ((MPI_Datatype)0x4c000819)
#define MPI_FLOAT ((MPI_Datatype)0x4c00040a)
#define MPI_DOUBLE ((MPI_Datatype)0x4c00080b)
#define MPI_LONG_DOUBLE ((MPI_Datatype)0x4c00100c)
#define MPI_INT8_T ((MPI_Datatype)0x4c000137)
#define MPI_INT16_T ((MPI_Datatype)0x4c000238)
#define MPI_INT32_T ((MPI_Datatype)0x4c000439)
#define MPI_INT64_T ((MPI_Datatype)0x4c00083a)
#define MPI_UINT8_T ((MPI_Datatype)0x4c00013b)
#define MPI_UINT16_T ((MPI_Datatype)0x4c00023c)
#define MPI_UINT32_T ((MPI_Datatype)0x4c00043d)
#define MPI_UINT64_T ((MPI_Datatype)0x4c00083e)
#define MPI_C_BOOL ((MPI_Datatype)0x4c00013f)
#define MPI_C_COMPLEX ((MPI_Datatype)0x4c000840)
#define MPI_C_FLOAT_COMPLEX ((MPI_Datatype)0x4c000840)
#define MPI_C_DOUBLE_COMPLEX ((MPI_Datatype)0x4c001041)
#define MPI_C_LONG_DOUBLE_COMPLEX ((MPI_Datatype)0x4c002042)
#define MPI_CXX_BOOL ((MPI_Datatype)0x4c000133)
#define MPI_CXX_FLOAT_COMPLEX ((MPI_Datatype)0x4c000834)
#define MPI_CXX_DOUBLE_COMPLEX ((MPI_Datatype)0x4c001035)
#define MPI_CXX_LONG_DOUBLE_COMPLEX ((MPI_Datatype)0x4c002036)
#define MPI_AINT ((MPI_Datatype)0x4c000843)
#define MPI_OFFSET ((MPI_Datatype)0x4c000844)
#define MPI_COUNT ((MPI_Datatype)0x4c000845)
#define MPI_FLOAT_INT ((MPI_Datatype)0x8c000000)
#define MPI_DOUBLE_INT ((MPI_Datatype)0x8c000001)
#define MPI_LONG_INT ((MPI_Datatype)0x8c000002)
#define MPI_SHORT_INT ((MPI_Datatype)0x8c000003)
#define MPI_LONG_DOUBLE_INT ((MPI_Datatype)0x8c000004)
#define MPI_2INT ((MPI_Datatype)0x4c000816)

/* Making datatypes */
#define MPI_COMBINER_NAMED 1
#define MPI_COMBINER_DUP 2
#define MPI_COMBINER_CONTIGUOUS 3
#define MPI_COMBINER_VECTOR 4
#define MPI_COMBINER_HVECTOR 6
#define MPI_COMBINER_INDEXED 7
#define MPI_COMBINER_HINDEXED 9
#define MPI_COMBINER_INDEXED_BLOCK 10
#define MPI_COMBINER_STRUCT 12
#define MPI_COMBINER_SUBARRAY 13
#define MPI_COMBINER_DARRAY 14
#define MPI_COMBINER_RESIZED 18
#define MPI_COMBINER_HINDEXED_BLOCK 19
#define MPI_ORDER_C 56
#define MPI_ORDER_FORTRAN 57
#define MPI_DISTRIBUTE_BLOCK 121
#define MPI_DISTRIBUTE_CYCLIC 122
#define MPI_DISTRIBUTE_NONE 123
#define MPI_DISTRIBUTE_DFLT_DARG (-49767)

/* Operations */
#define MPI_OP_NULL ((MPI_Op)0x18000000)
#define MPI_MAX ((MPI_Op)0x58000001)
#define MPI_MIN ((MPI_Op)0x58000002)
#define MPI_SUM ((MPI_Op)0x58000003)
#define MPI_PROD ((MPI_Op)0x58000004)
#define MPI_LAND ((MPI_Op)0x58000005)
#define MPI_BAND ((MPI_Op)0x58000006)
#define MPI_LOR ((MPI_Op)0x58000007)
#define MPI_BOR ((MPI_Op)0x58000008)
#define MPI_LXOR ((MPI_Op)0x58000009)
#define MPI_BXOR ((MPI_Op)0x5800000a)
#define MPI_MINLOC ((MPI_Op)0x5800000b)
#define MPI_MAXLOC ((MPI_Op)0x5800000c)

/* Errors */
#define MPI_ERRHANDLER_NULL ((MPI_Errhandler)0x14000000)
#define MPI_ERRORS_ARE_FATAL ((MPI_Errhandler)0x54000000)
#define MPI_ERRORS_RETURN ((MPI_Errhandler)0x54000001)
#define MPI_ERRORS_ABORT ((MPI_Errhandler)0x54000003)
#define MPI_SUCCESS 0
#define MPI_ERR_BUFFER 1
#define MPI_ERR_COUNT 2
#define MPI_ERR_TYPE 3
#define MPI_ERR_TAG 4
#define MPI_ERR_COMM 5
#define MPI_ERR_RANK 6
#define MPI_ERR_ROOT 7
#define MPI_ERR_GROUP 8
#define MPI_ERR_OP 9
#define MPI_ERR_TOPOLOGY 10
#define MPI_ERR_DIMS 11
#define MPI_ERR_ARG 12
#define MPI_ERR_UNKNOWN 13
#define MPI_ERR_TRUNCATE 14
#define MPI_ERR_OTHER 15
#define MPI_ERR_INTERN 16
#define MPI_ERR_IN_STATUS 17
#define MPI_ERR_PENDING 18
#define MPI_ERR_REQUEST 19
#define MPI_ERR_NO_MEM 34
#define MPI_ERR_KEYVAL 48
#define MPI_ERR_LASTCODE 0x3fffffff

/* Each function also has its PMPI_ name, for profilers. */
#define PANDO_MPI_DECLARE(result, name, parameters) \
    result MPI_##name parameters;                   \
    result PMPI_##name parameters

/* The environment */
PANDO_MPI_DECLARE(int, Init, (int *argc, char ***argv));
PANDO_MPI_DECLARE(int, Init_thread, (int *argc, char ***argv, int required, int *provided));
PANDO_MPI_DECLARE(int, Finalize, (void));
PANDO_MPI_DECLARE(int, Abort, (MPI_Comm comm, int code));
PANDO_MPI_DECLARE(int, Initialized, (int *flag));
PANDO_MPI_DECLARE(int, Finalized, (int *flag));
PANDO_MPI_DECLARE(int, Query_thread, (int *provided));
PANDO_MPI_DECLARE(int, Is_thread_main, (int *flag));
PANDO_MPI_DECLARE(int, Get_version, (int *version, int *subversion));
PANDO_MPI_DECLARE(int, Get_library_version, (char *version, int *length));
PANDO_MPI_DECLARE(int, Get_processor_name, (char *name, int *length));
PANDO_MPI_DECLARE(double, Wtime, (void));
PANDO_MPI_DECLARE(double, Wtick, (void));
PANDO_MPI_DECLARE(int, Alloc_mem, (MPI_Aint size, MPI_Info info, void *memory));
PANDO_MPI_DECLARE(int, Free_mem, (void *memory));

/* Errors */
PANDO_MPI_DECLARE(int, Comm_create_errhandler,
                  (MPI_Comm_errhandler_function * function, MPI_Errhandler *handle));
PANDO_MPI_DECLARE(int, Comm_set_errhandler, (MPI_Comm comm, MPI_Errhandler handle));
PANDO_MPI_DECLARE(int, Comm_get_errhandler, (MPI_Comm comm, MPI_Errhandler *handle));
PANDO_MPI_DECLARE(int, Errhandler_free, (MPI_Errhandler * handle));
PANDO_MPI_DECLARE(int, Comm_call_errhandler, (MPI_Comm comm, int code));
PANDO_MPI_DECLARE(int, Error_class, (int code, int *error_class));
PANDO_MPI_DECLARE(int, Error_string, (int code, char *text, int *length));
PANDO_MPI_DECLARE(int, Add_error_class, (int *error_class));
PANDO_MPI_DECLARE(int, Add_error_code, (int error_class, int *code));
PANDO_MPI_DECLARE(int, Add_error_string, (int code, const char *text));

/* Communicators, groups and topologies */
PANDO_MPI_DECLARE(int, Comm_dup, (MPI_Comm comm, MPI_Comm *copy));
PANDO_MPI_DECLARE(int, Comm_dup_with_info, (MPI_Comm comm, MPI_Info info, MPI_Comm *copy));
PANDO_MPI_DECLARE(int, Comm_split, (MPI_Comm comm, int colour, int key, MPI_Comm *part));
PANDO_MPI_DECLARE(int, Comm_split_type,
                  (MPI_Comm comm, int type, int key, MPI_Info info, MPI_Comm *part));
PANDO_MPI_DECLARE(int, Comm_create, (MPI_Comm comm, MPI_Group group, MPI_Comm *made));
PANDO_MPI_DECLARE(int, Comm_create_group,
                  (MPI_Comm comm, MPI_Group group, int tag, MPI_Comm *made));
PANDO_MPI_DECLARE(int, Comm_free, (MPI_Comm * comm));
PANDO_MPI_DECLARE(int, Comm_rank, (MPI_Comm comm, int *rank));
PANDO_MPI_DECLARE(int, Comm_size, (MPI_Comm comm, int *size));
PANDO_MPI_DECLARE(int, Comm_test_inter, (MPI_Comm comm, int *flag));
PANDO_MPI_DECLARE(int, Comm_group, (MPI_Comm comm, MPI_Group *group));
PANDO_MPI_DECLARE(int, Comm_compare, (MPI_Comm one, MPI_Comm other, int *result));
PANDO_MPI_DECLARE(int, Group_compare, (MPI_Group one, MPI_Group other, int *result));
PANDO_MPI_DECLARE(int, Group_size, (MPI_Group handle, int *size));
PANDO_MPI_DECLARE(int, Group_rank, (MPI_Group handle, int *rank));
PANDO_MPI_DECLARE(int, Group_translate_ranks,
                  (MPI_Group one, int count, const int *ranks, MPI_Group other, int *translated));
PANDO_MPI_DECLARE(int, Group_union, (MPI_Group one, MPI_Group other, MPI_Group *result));
PANDO_MPI_DECLARE(int, Group_intersection, (MPI_Group one, MPI_Group other, MPI_Group *result));
PANDO_MPI_DECLARE(int, Group_difference, (MPI_Group one, MPI_Group other, MPI_Group *result));
PANDO_MPI_DECLARE(int, Group_incl,
                  (MPI_Group group, int count, const int *ranks, MPI_Group *result));
PANDO_MPI_DECLARE(int, Group_excl,
                  (MPI_Group group, int count, const int *ranks, MPI_Group *result));
PANDO_MPI_DECLARE(int, Group_range_incl,
                  (MPI_Group group, int count, int ranges[][3], MPI_Group *result));
PANDO_MPI_DECLARE(int, Group_range_excl,
                  (MPI_Group group, int count, int ranges[][3], MPI_Group *result));
PANDO_MPI_DECLARE(int, Group_free, (MPI_Group * handle));
PANDO_MPI_DECLARE(int, Dims_create, (int ranks, int dimensions, int *sizes));
PANDO_MPI_DECLARE(int, Cart_create,
                  (MPI_Comm comm, int dimensions, const int *sizes, const int *periods, int reorder,
                   MPI_Comm *made));
PANDO_MPI_DECLARE(int, Cart_map,
                  (MPI_Comm comm, int dimensions, const int *sizes, const int *periods, int *rank));
PANDO_MPI_DECLARE(int, Topo_test, (MPI_Comm comm, int *kind));
PANDO_MPI_DECLARE(int, Cartdim_get, (MPI_Comm comm, int *dimensions));
PANDO_MPI_DECLARE(int, Cart_get,
                  (MPI_Comm comm, int room, int *sizes, int *periods, int *coordinates));
PANDO_MPI_DECLARE(int, Cart_coords, (MPI_Comm comm, int rank, int room, int *coordinates));
PANDO_MPI_DECLARE(int, Cart_rank, (MPI_Comm comm, const int *coordinates, int *rank));
PANDO_MPI_DECLARE(int, Cart_shift,
                  (MPI_Comm comm, int dimension, int distance, int *source, int *destination));
PANDO_MPI_DECLARE(int, Cart_sub, (MPI_Comm comm, const int *remains, MPI_Comm *part));

/* Attributes and names */
PANDO_MPI_DECLARE(int, Comm_create_keyval,
                  (MPI_Comm_copy_attr_function * copy, MPI_Comm_delete_attr_function *erase,
                   int *key, void *state));
PANDO_MPI_DECLARE(int, Comm_free_keyval, (int *key));
PANDO_MPI_DECLARE(int, Comm_set_attr, (MPI_Comm comm, int key, void *value));
PANDO_MPI_DECLARE(int, Comm_get_attr, (MPI_Comm comm, int key, void *value, int *flag));
PANDO_MPI_DECLARE(int, Comm_delete_attr, (MPI_Comm comm, int key));
PANDO_MPI_DECLARE(int, Comm_set_name, (MPI_Comm comm, const char *name));
PANDO_MPI_DECLARE(int, Comm_get_name, (MPI_Comm comm, char *name, int *length));
PANDO_MPI_DECLARE(int, Type_create_keyval,
                  (MPI_Type_copy_attr_function * copy, MPI_Type_delete_attr_function *erase,
                   int *key, void *state));
PANDO_MPI_DECLARE(int, Type_free_keyval, (int *key));
PANDO_MPI_DECLARE(int, Type_set_attr, (MPI_Datatype type, int key, void *value));
PANDO_MPI_DECLARE(int, Type_get_attr, (MPI_Datatype type, int key, void *value, int *flag));
PANDO_MPI_DECLARE(int, Type_delete_attr, (MPI_Datatype type, int key));
PANDO_MPI_DECLARE(int, Type_set_name, (MPI_Datatype type, const char *name));
PANDO_MPI_DECLARE(int, Type_get_name, (MPI_Datatype type, char *name, int *length));
PANDO_MPI_DECLARE(int, Keyval_create,
                  (MPI_Copy_function * copy, MPI_Delete_function *erase, int *key, void *state));
PANDO_MPI_DECLARE(int, Keyval_free, (int *key));
PANDO_MPI_DECLARE(int, Attr_put, (MPI_Comm comm, int key, void *value));
PANDO_MPI_DECLARE(int, Attr_get, (MPI_Comm comm, int key, void *value, int *flag));
PANDO_MPI_DECLARE(int, Attr_delete, (MPI_Comm comm, int key));

/* Datatypes and packing */
PANDO_MPI_DECLARE(int, Type_contiguous, (int count, MPI_Datatype old, MPI_Datatype *type));
PANDO_MPI_DECLARE(int, Type_vector,
                  (int count, int length, int stride, MPI_Datatype old, MPI_Datatype *type));
PANDO_MPI_DECLARE(int, Type_create_hvector,
                  (int count, int length, MPI_Aint stride, MPI_Datatype old, MPI_Datatype *type));
PANDO_MPI_DECLARE(int, Type_create_resized,
                  (MPI_Datatype old, MPI_Aint lower, MPI_Aint extent, MPI_Datatype *type));
PANDO_MPI_DECLARE(int, Type_dup, (MPI_Datatype old, MPI_Datatype *type));
PANDO_MPI_DECLARE(int, Type_indexed,
                  (int count, const int *lengths, const int *offsets, MPI_Datatype old,
                   MPI_Datatype *type));
PANDO_MPI_DECLARE(int, Type_create_indexed_block,
                  (int count, int length, const int *offsets, MPI_Datatype old,
                   MPI_Datatype *type));
PANDO_MPI_DECLARE(int, Type_create_hindexed,
                  (int count, const int *lengths, const MPI_Aint *offsets, MPI_Datatype old,
                   MPI_Datatype *type));
PANDO_MPI_DECLARE(int, Type_create_hindexed_block,
                  (int count, int length, const MPI_Aint *offsets, MPI_Datatype old,
                   MPI_Datatype *type));
PANDO_MPI_DECLARE(int, Type_create_struct,
                  (int count, const int *lengths, const MPI_Aint *offsets,
                   const MPI_Datatype *types, MPI_Datatype *type));
PANDO_MPI_DECLARE(int, Type_create_subarray,
                  (int dimensions, const int *sizes, const int *subsizes, const int *starts,
                   int order, MPI_Datatype old, MPI_Datatype *type));
PANDO_MPI_DECLARE(int, Type_create_darray,
                  (int size, int rank, int dimensions, const int *sizes, const int *distributions,
                   const int *blocks, const int *ranks, int order, MPI_Datatype old,
                   MPI_Datatype *type));
PANDO_MPI_DECLARE(int, Type_commit, (MPI_Datatype * handle));
PANDO_MPI_DECLARE(int, Type_free, (MPI_Datatype * handle));
PANDO_MPI_DECLARE(int, Type_size, (MPI_Datatype handle, int *size));
PANDO_MPI_DECLARE(int, Type_size_x, (MPI_Datatype handle, MPI_Count *size));
PANDO_MPI_DECLARE(int, Type_get_extent, (MPI_Datatype type, MPI_Aint *lower, MPI_Aint *extent));
PANDO_MPI_DECLARE(int, Type_get_true_extent,
                  (MPI_Datatype type, MPI_Aint *lower, MPI_Aint *extent));
PANDO_MPI_DECLARE(int, Type_get_envelope,
                  (MPI_Datatype handle, int *integers, int *addresses, int *types, int *combiner));
PANDO_MPI_DECLARE(int, Type_get_contents,
                  (MPI_Datatype handle, int most_integers, int most_addresses, int most_types,
                   int *integers, MPI_Aint *addresses, MPI_Datatype *types));
PANDO_MPI_DECLARE(int, Get_address, (const void *location, MPI_Aint *address));
PANDO_MPI_DECLARE(MPI_Aint, Aint_add, (MPI_Aint base, MPI_Aint offset));
PANDO_MPI_DECLARE(MPI_Aint, Aint_diff, (MPI_Aint one, MPI_Aint other));
PANDO_MPI_DECLARE(int, Pack,
                  (const void *buffer, int count, MPI_Datatype type, void *packed, int size,
                   int *position, MPI_Comm comm));
PANDO_MPI_DECLARE(int, Unpack,
                  (const void *packed, int size, int *position, void *buffer, int count,
                   MPI_Datatype type, MPI_Comm comm));
PANDO_MPI_DECLARE(int, Pack_size, (int count, MPI_Datatype handle, MPI_Comm comm, int *size));
PANDO_MPI_DECLARE(int, Type_get_extent_x, (MPI_Datatype type, MPI_Count *lower, MPI_Count *extent));
PANDO_MPI_DECLARE(int, Type_get_true_extent_x,
                  (MPI_Datatype type, MPI_Count *lower, MPI_Count *extent));

/* Point to point */
PANDO_MPI_DECLARE(int, Send,
                  (const void *buffer, int count, MPI_Datatype type, int destination, int tag,
                   MPI_Comm comm));
PANDO_MPI_DECLARE(int, Ssend,
                  (const void *buffer, int count, MPI_Datatype type, int destination, int tag,
                   MPI_Comm comm));
PANDO_MPI_DECLARE(int, Rsend,
                  (const void *buffer, int count, MPI_Datatype type, int destination, int tag,
                   MPI_Comm comm));
PANDO_MPI_DECLARE(int, Bsend,
                  (const void *buffer, int count, MPI_Datatype type, int destination, int tag,
                   MPI_Comm comm));
PANDO_MPI_DECLARE(int, Isend,
                  (const void *buffer, int count, MPI_Datatype type, int destination, int tag,
                   MPI_Comm comm, MPI_Request *request));
PANDO_MPI_DECLARE(int, Issend,
                  (const void *buffer, int count, MPI_Datatype type, int destination, int tag,
                   MPI_Comm comm, MPI_Request *request));
PANDO_MPI_DECLARE(int, Irsend,
                  (const void *buffer, int count, MPI_Datatype type, int destination, int tag,
                   MPI_Comm comm, MPI_Request *request));
PANDO_MPI_DECLARE(int, Ibsend,
                  (const void *buffer, int count, MPI_Datatype type, int destination, int tag,
                   MPI_Comm comm, MPI_Request *request));
PANDO_MPI_DECLARE(int, Recv,
                  (void *buffer, int count, MPI_Datatype type, int source, int tag, MPI_Comm comm,
                   MPI_Status *status));
PANDO_MPI_DECLARE(int, Irecv,
                  (void *buffer, int count, MPI_Datatype type, int source, int tag, MPI_Comm comm,
                   MPI_Request *request));
PANDO_MPI_DECLARE(int, Sendrecv,
                  (const void *send_buffer, int send_count, MPI_Datatype send_type, int destination,
                   int send_tag, void *buffer, int count, MPI_Datatype type, int source, int tag,
                   MPI_Comm comm, MPI_Status *status));
PANDO_MPI_DECLARE(int, Sendrecv_replace,
                  (void *buffer, int count, MPI_Datatype type, int destination, int send_tag,
                   int source, int tag, MPI_Comm comm, MPI_Status *status));
PANDO_MPI_DECLARE(int, Probe, (int source, int tag, MPI_Comm comm, MPI_Status *status));
PANDO_MPI_DECLARE(int, Iprobe, (int source, int tag, MPI_Comm comm, int *flag, MPI_Status *status));
PANDO_MPI_DECLARE(int, Buffer_attach, (void *buffer, int size));
PANDO_MPI_DECLARE(int, Buffer_detach, (void *buffer, int *size));

/* Persistent requests */
PANDO_MPI_DECLARE(int, Send_init,
                  (const void *buffer, int count, MPI_Datatype type, int peer, int tag,
                   MPI_Comm comm, MPI_Request *request));
PANDO_MPI_DECLARE(int, Ssend_init,
                  (const void *buffer, int count, MPI_Datatype type, int peer, int tag,
                   MPI_Comm comm, MPI_Request *request));
PANDO_MPI_DECLARE(int, Rsend_init,
                  (const void *buffer, int count, MPI_Datatype type, int peer, int tag,
                   MPI_Comm comm, MPI_Request *request));
PANDO_MPI_DECLARE(int, Bsend_init,
                  (const void *buffer, int count, MPI_Datatype type, int peer, int tag,
                   MPI_Comm comm, MPI_Request *request));
PANDO_MPI_DECLARE(int, Recv_init,
                  (void *buffer, int count, MPI_Datatype type, int peer, int tag, MPI_Comm comm,
                   MPI_Request *request));
PANDO_MPI_DECLARE(int, Start, (MPI_Request * request));
PANDO_MPI_DECLARE(int, Startall, (int count, MPI_Request *requests));

/* Completion and statuses */
PANDO_MPI_DECLARE(int, Get_count, (const MPI_Status *status, MPI_Datatype type, int *count));
PANDO_MPI_DECLARE(int, Get_elements, (const MPI_Status *status, MPI_Datatype type, int *count));
PANDO_MPI_DECLARE(int, Get_elements_x,
                  (const MPI_Status *status, MPI_Datatype type, MPI_Count *count));
PANDO_MPI_DECLARE(int, Test_cancelled, (const MPI_Status *status, int *flag));
PANDO_MPI_DECLARE(int, Wait, (MPI_Request * request, MPI_Status *status));
PANDO_MPI_DECLARE(int, Waitall, (int count, MPI_Request *requests, MPI_Status *statuses));
PANDO_MPI_DECLARE(int, Waitany, (int count, MPI_Request *requests, int *index, MPI_Status *status));
PANDO_MPI_DECLARE(int, Waitsome,
                  (int count, MPI_Request *requests, int *done, int *indices,
                   MPI_Status *statuses));
PANDO_MPI_DECLARE(int, Test, (MPI_Request * request, int *flag, MPI_Status *status));
PANDO_MPI_DECLARE(int, Testall,
                  (int count, MPI_Request *requests, int *flag, MPI_Status *statuses));
PANDO_MPI_DECLARE(int, Testany,
                  (int count, MPI_Request *requests, int *index, int *flag, MPI_Status *status));
PANDO_MPI_DECLARE(int, Testsome,
                  (int count, MPI_Request *requests, int *done, int *indices,
                   MPI_Status *statuses));
PANDO_MPI_DECLARE(int, Request_get_status, (MPI_Request request, int *flag, MPI_Status *status));
PANDO_MPI_DECLARE(int, Request_free, (MPI_Request * request));
PANDO_MPI_DECLARE(int, Cancel, (MPI_Request * request));

/* Collectives and operations */
PANDO_MPI_DECLARE(int, Barrier, (MPI_Comm comm));
PANDO_MPI_DECLARE(int, Bcast,
                  (void *buffer, int count, MPI_Datatype type, int root, MPI_Comm comm));
PANDO_MPI_DECLARE(int, Gather,
                  (const void *out, int out_count, MPI_Datatype out_type, void *in, int count,
                   MPI_Datatype type, int root, MPI_Comm comm));
PANDO_MPI_DECLARE(int, Gatherv,
                  (const void *out, int out_count, MPI_Datatype out_type, void *in,
                   const int *counts, const int *offsets, MPI_Datatype type, int root,
                   MPI_Comm comm));
PANDO_MPI_DECLARE(int, Scatter,
                  (const void *out, int out_count, MPI_Datatype out_type, void *in, int count,
                   MPI_Datatype type, int root, MPI_Comm comm));
PANDO_MPI_DECLARE(int, Scatterv,
                  (const void *out, const int *counts, const int *offsets, MPI_Datatype out_type,
                   void *in, int count, MPI_Datatype type, int root, MPI_Comm comm));
PANDO_MPI_DECLARE(int, Allgather,
                  (const void *out, int out_count, MPI_Datatype out_type, void *in, int count,
                   MPI_Datatype type, MPI_Comm comm));
PANDO_MPI_DECLARE(int, Allgatherv,
                  (const void *out, int out_count, MPI_Datatype out_type, void *in,
                   const int *counts, const int *offsets, MPI_Datatype type, MPI_Comm comm));
PANDO_MPI_DECLARE(int, Alltoall,
                  (const void *out, int out_count, MPI_Datatype out_type, void *in, int count,
                   MPI_Datatype type, MPI_Comm comm));
PANDO_MPI_DECLARE(int, Alltoallv,
                  (const void *out, const int *out_counts, const int *out_offsets,
                   MPI_Datatype out_type, void *in, const int *counts, const int *offsets,
                   MPI_Datatype type, MPI_Comm comm));
PANDO_MPI_DECLARE(int, Alltoallw,
                  (const void *out, const int *out_counts, const int *out_offsets,
                   const MPI_Datatype *out_types, void *in, const int *counts, const int *offsets,
                   const MPI_Datatype *types, MPI_Comm comm));
PANDO_MPI_DECLARE(int, Neighbor_allgather,
                  (const void *out, int out_count, MPI_Datatype out_type, void *in, int count,
                   MPI_Datatype type, MPI_Comm comm));
PANDO_MPI_DECLARE(int, Neighbor_allgatherv,
                  (const void *out, int out_count, MPI_Datatype out_type, void *in,
                   const int *counts, const int *offsets, MPI_Datatype type, MPI_Comm comm));
PANDO_MPI_DECLARE(int, Neighbor_alltoall,
                  (const void *out, int out_count, MPI_Datatype out_type, void *in, int count,
                   MPI_Datatype type, MPI_Comm comm));
PANDO_MPI_DECLARE(int, Neighbor_alltoallv,
                  (const void *out, const int *out_counts, const int *out_offsets,
                   MPI_Datatype out_type, void *in, const int *counts, const int *offsets,
                   MPI_Datatype type, MPI_Comm comm));
PANDO_MPI_DECLARE(int, Neighbor_alltoallw,
                  (const void *out, const int *out_counts, const MPI_Aint *out_offsets,
                   const MPI_Datatype *out_types, void *in, const int *counts,
                   const MPI_Aint *offsets, const MPI_Datatype *types, MPI_Comm comm));
PANDO_MPI_DECLARE(int, Reduce,
                  (const void *input, void *output, int count, MPI_Datatype type, MPI_Op op,
                   int root, MPI_Comm comm));
PANDO_MPI_DECLARE(int, Allreduce,
                  (const void *input, void *output, int count, MPI_Datatype type, MPI_Op op,
                   MPI_Comm comm));
PANDO_MPI_DECLARE(int, Scan,
                  (const void *input, void *output, int count, MPI_Datatype type, MPI_Op op,
                   MPI_Comm comm));
PANDO_MPI_DECLARE(int, Exscan,
                  (const void *input, void *output, int count, MPI_Datatype type, MPI_Op op,
                   MPI_Comm comm));
PANDO_MPI_DECLARE(int, Reduce_scatter_block,
                  (const void *input, void *output, int count, MPI_Datatype type, MPI_Op op,
                   MPI_Comm comm));
PANDO_MPI_DECLARE(int, Reduce_scatter,
                  (const void *input, void *output, const int *counts, MPI_Datatype type, MPI_Op op,
                   MPI_Comm comm));
PANDO_MPI_DECLARE(int, Reduce_local,
                  (const void *input, void *output, int count, MPI_Datatype type, MPI_Op op));
PANDO_MPI_DECLARE(int, Op_create, (MPI_User_function * function, int commutes, MPI_Op *op));
PANDO_MPI_DECLARE(int, Op_free, (MPI_Op * op));
PANDO_MPI_DECLARE(int, Op_commutative, (MPI_Op op, int *commutes));

#undef PANDO_MPI_DECLARE

#ifdef __cplusplus
}
#endif

#endif
