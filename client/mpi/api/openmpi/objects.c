/* The objects whose addresses are the predefined handles.
 *
 * A program may have its own copy of one, made as it is loaded. So each has the size that it has in
 * Open MPI, tells what it is by its contents, and is reached only through its exported name. */
#include "abi.h"

/* clang-format off */
/* X(object, index, handle in Fortran) */
#define COMMS(X) \
    X(ompi_mpi_comm_world, COMM_WORLD, 0) \
    X(ompi_mpi_comm_self, COMM_SELF, 1) \
    X(ompi_mpi_comm_null, 0, 2)
#define GROUPS(X) \
    X(ompi_mpi_group_null, 0, 0) \
    X(ompi_mpi_group_empty, GROUP_EMPTY, 1)
#define DATATYPES(X) \
    X(ompi_mpi_datatype_null, 0, 0) \
    X(ompi_mpi_byte, TYPE_BYTE, 1) \
    X(ompi_mpi_packed, TYPE_PACKED, 2) \
    X(ompi_mpi_ub, TYPE_UB, 3) \
    X(ompi_mpi_lb, TYPE_LB, 4) \
    X(ompi_mpi_character, TYPE_CHARACTER, 5) \
    X(ompi_mpi_logical, TYPE_LOGICAL, 6) \
    X(ompi_mpi_integer, TYPE_INTEGER, 7) \
    X(ompi_mpi_integer1, TYPE_INTEGER1, 8) \
    X(ompi_mpi_integer2, TYPE_INTEGER2, 9) \
    X(ompi_mpi_integer4, TYPE_INTEGER4, 10) \
    X(ompi_mpi_integer8, TYPE_INTEGER8, 11) \
    X(ompi_mpi_integer16, TYPE_INTEGER16, 12) \
    X(ompi_mpi_real, TYPE_REAL, 13) \
    X(ompi_mpi_real4, TYPE_REAL4, 14) \
    X(ompi_mpi_real8, TYPE_REAL8, 15) \
    X(ompi_mpi_real16, TYPE_REAL16, 16) \
    X(ompi_mpi_dblprec, TYPE_DOUBLE_PRECISION, 17) \
    X(ompi_mpi_cplex, TYPE_COMPLEX, 18) \
    X(ompi_mpi_complex8, TYPE_COMPLEX8, 19) \
    X(ompi_mpi_complex16, TYPE_COMPLEX16, 20) \
    X(ompi_mpi_complex32, TYPE_COMPLEX32, 21) \
    X(ompi_mpi_dblcplex, TYPE_DOUBLE_COMPLEX, 22) \
    X(ompi_mpi_2real, TYPE_2REAL, 23) \
    X(ompi_mpi_2dblprec, TYPE_2DOUBLE_PRECISION, 24) \
    X(ompi_mpi_2integer, TYPE_2INTEGER, 25) \
    X(ompi_mpi_2cplex, TYPE_2COMPLEX, 26) \
    X(ompi_mpi_2dblcplex, TYPE_2DOUBLE_COMPLEX, 27) \
    X(ompi_mpi_real2, TYPE_REAL2, 28) \
    X(ompi_mpi_logical1, TYPE_LOGICAL1, 29) \
    X(ompi_mpi_logical2, TYPE_LOGICAL2, 30) \
    X(ompi_mpi_logical4, TYPE_LOGICAL4, 31) \
    X(ompi_mpi_logical8, TYPE_LOGICAL8, 32) \
    X(ompi_mpi_wchar, TYPE_WCHAR, 33) \
    X(ompi_mpi_char, TYPE_CHAR, 34) \
    X(ompi_mpi_unsigned_char, TYPE_UNSIGNED_CHAR, 35) \
    X(ompi_mpi_signed_char, TYPE_SIGNED_CHAR, 36) \
    X(ompi_mpi_short, TYPE_SHORT, 37) \
    X(ompi_mpi_unsigned_short, TYPE_UNSIGNED_SHORT, 38) \
    X(ompi_mpi_int, TYPE_INT, 39) \
    X(ompi_mpi_unsigned, TYPE_UNSIGNED, 40) \
    X(ompi_mpi_long, TYPE_LONG, 41) \
    X(ompi_mpi_unsigned_long, TYPE_UNSIGNED_LONG, 42) \
    X(ompi_mpi_long_long_int, TYPE_LONG_LONG_INT, 43) \
    X(ompi_mpi_unsigned_long_long, TYPE_UNSIGNED_LONG_LONG, 44) \
    X(ompi_mpi_float, TYPE_FLOAT, 45) \
    X(ompi_mpi_double, TYPE_DOUBLE, 46) \
    X(ompi_mpi_long_double, TYPE_LONG_DOUBLE, 47) \
    X(ompi_mpi_float_int, TYPE_FLOAT_INT, 48) \
    X(ompi_mpi_double_int, TYPE_DOUBLE_INT, 49) \
    X(ompi_mpi_longdbl_int, TYPE_LONG_DOUBLE_INT, 50) \
    X(ompi_mpi_long_int, TYPE_LONG_INT, 51) \
    X(ompi_mpi_2int, TYPE_2INT, 52) \
    X(ompi_mpi_short_int, TYPE_SHORT_INT, 53) \
    X(ompi_mpi_cxx_bool, TYPE_CXX_BOOL, 54) \
    X(ompi_mpi_cxx_cplex, TYPE_CXX_FLOAT_COMPLEX, 55) \
    X(ompi_mpi_cxx_dblcplex, TYPE_CXX_DOUBLE_COMPLEX, 56) \
    X(ompi_mpi_cxx_ldblcplex, TYPE_CXX_LONG_DOUBLE_COMPLEX, 57) \
    X(ompi_mpi_int8_t, TYPE_INT8_T, 58) \
    X(ompi_mpi_uint8_t, TYPE_UINT8_T, 59) \
    X(ompi_mpi_int16_t, TYPE_INT16_T, 60) \
    X(ompi_mpi_uint16_t, TYPE_UINT16_T, 61) \
    X(ompi_mpi_int32_t, TYPE_INT32_T, 62) \
    X(ompi_mpi_uint32_t, TYPE_UINT32_T, 63) \
    X(ompi_mpi_int64_t, TYPE_INT64_T, 64) \
    X(ompi_mpi_uint64_t, TYPE_UINT64_T, 65) \
    X(ompi_mpi_aint, TYPE_AINT, 66) \
    X(ompi_mpi_offset, TYPE_OFFSET, 67) \
    X(ompi_mpi_c_bool, TYPE_C_BOOL, 68) \
    X(ompi_mpi_c_float_complex, TYPE_C_FLOAT_COMPLEX, 69) \
    X(ompi_mpi_c_double_complex, TYPE_C_DOUBLE_COMPLEX, 70) \
    X(ompi_mpi_c_long_double_complex, TYPE_C_LONG_DOUBLE_COMPLEX, 71) \
    X(ompi_mpi_count, TYPE_COUNT, 72) \
    X(ompi_mpi_complex4, TYPE_COMPLEX4, 73) \
    X(ompi_mpi_short_float, TYPE_C_FLOAT16, 74) \
    X(ompi_mpi_logical16, TYPE_LOGICAL16, 77) \
    X(ompi_mpi_bfloat16, TYPE_BFLOAT16, 78)
#define OPS(X) \
    X(ompi_mpi_op_null, 0, 0) \
    X(ompi_mpi_op_max, OP_MAX, 1) \
    X(ompi_mpi_op_min, OP_MIN, 2) \
    X(ompi_mpi_op_sum, OP_SUM, 3) \
    X(ompi_mpi_op_prod, OP_PROD, 4) \
    X(ompi_mpi_op_land, OP_LAND, 5) \
    X(ompi_mpi_op_band, OP_BAND, 6) \
    X(ompi_mpi_op_lor, OP_LOR, 7) \
    X(ompi_mpi_op_bor, OP_BOR, 8) \
    X(ompi_mpi_op_lxor, OP_LXOR, 9) \
    X(ompi_mpi_op_bxor, OP_BXOR, 10) \
    X(ompi_mpi_op_maxloc, OP_MAXLOC, 11) \
    X(ompi_mpi_op_minloc, OP_MINLOC, 12) \
    X(ompi_mpi_op_replace, OP_REPLACE, 13) \
    X(ompi_mpi_op_no_op, OP_NO_OP, 14)
#define INFOS(X) \
    X(ompi_mpi_info_null, 0, 0) \
    X(ompi_mpi_info_env, INFO_ENV, 1)
#define ERRHANDLERS(X) \
    X(ompi_mpi_errhandler_null, 0, 0) \
    X(ompi_mpi_errors_are_fatal, ERRORS_ARE_FATAL, 1) \
    X(ompi_mpi_errors_return, ERRORS_RETURN, 2) \
    X(ompi_mpi_errors_abort, ERRORS_ABORT, 3)
#define REQUESTS(X) \
    X(ompi_request_null, 0, 0)
#define MESSAGES(X) \
    X(ompi_message_null, 0, 0) \
    X(ompi_message_no_proc, MESSAGE_NO_PROC, 1)
#define WINS(X) \
    X(ompi_mpi_win_null, 0, 0)
#define FILES(X) \
    X(ompi_mpi_file_null, 0, 0)
#define SESSIONS(X) \
    X(ompi_mpi_instance_null, 0, 0)
/* clang-format on */

#define OBJECT_TYPE(name, size)                          \
    struct ompi_predefined_##name##_t {                  \
        struct abi_label label;                          \
        char padding[(size) - sizeof(struct abi_label)]; \
    } __attribute__((aligned(16)))

OBJECT_TYPE(communicator, 512);
OBJECT_TYPE(group, 256);
OBJECT_TYPE(datatype, 512);
OBJECT_TYPE(op, 2048);
OBJECT_TYPE(info, 256);
OBJECT_TYPE(errhandler, 1024);
OBJECT_TYPE(request, 256);
OBJECT_TYPE(message, 256);
OBJECT_TYPE(win, 512);
OBJECT_TYPE(file, 1536);
OBJECT_TYPE(instance, 512);

#define OBJECT(type, kind, object, index, fortran) \
    const struct ompi_predefined_##type##_t object = {.label = {OBJECT_##kind, (index), (fortran)}};
#define AS_COMM(...) OBJECT(communicator, COMM, __VA_ARGS__)
#define AS_GROUP(...) OBJECT(group, GROUP, __VA_ARGS__)
#define AS_DATATYPE(...) OBJECT(datatype, DATATYPE, __VA_ARGS__)
#define AS_OP(...) OBJECT(op, OP, __VA_ARGS__)
#define AS_INFO(...) OBJECT(info, INFO, __VA_ARGS__)
#define AS_ERRHANDLER(...) OBJECT(errhandler, ERRHANDLER, __VA_ARGS__)
#define AS_REQUEST(...) OBJECT(request, REQUEST, __VA_ARGS__)
#define AS_MESSAGE(...) OBJECT(message, MESSAGE, __VA_ARGS__)
#define AS_WIN(...) OBJECT(win, WIN, __VA_ARGS__)
#define AS_FILE(...) OBJECT(file, FILE, __VA_ARGS__)
#define AS_SESSION(...) OBJECT(instance, SESSION, __VA_ARGS__)

/* clang-format off */
COMMS(AS_COMM)
GROUPS(AS_GROUP)
DATATYPES(AS_DATATYPE)
OPS(AS_OP)
INFOS(AS_INFO)
ERRHANDLERS(AS_ERRHANDLER)
REQUESTS(AS_REQUEST)
MESSAGES(AS_MESSAGE)
WINS(AS_WIN)
FILES(AS_FILE)
SESSIONS(AS_SESSION)

/* These stand for one of the above. */
AS_DATATYPE(ompi_mpi_c_complex, TYPE_C_FLOAT_COMPLEX, 69)
AS_DATATYPE(ompi_mpi_ldblcplex, TYPE_C_LONG_DOUBLE_COMPLEX, 71)
AS_DATATYPE(ompi_mpi_c_short_float_complex, TYPE_COMPLEX4, 75)
AS_DATATYPE(ompi_mpi_cxx_sfltcplex, TYPE_COMPLEX4, 76)
AS_DATATYPE(ompi_mpi_unavailable, 0, 0)
/* clang-format on */

/* The C++ bindings write to it. */
struct ompi_predefined_errhandler_t ompi_mpi_errors_throw_exceptions = {
    .label = {OBJECT_ERRHANDLER, ABI_CXX_ERRHANDLER, 1}};

#define AS_HANDLE(object, index, fortran) [index] = &(object),
#define AS_INDEX(object, index, fortran) [fortran] = (index),

/* clang-format off */
#define TABLES(list)                                                            \
    {(const void *const[]){list(AS_HANDLE)}, (const uint8_t[]){list(AS_INDEX)}, \
     sizeof((const uint8_t[]){list(AS_INDEX)})}

/* Two of the stand-ins have handles of their own in Fortran. Only f2c comes by these indices. */
#define ALL_DATATYPES(X) DATATYPES(X) \
    X(ompi_mpi_c_short_float_complex, TYPE_2DOUBLE_COMPLEX + 1, 75) \
    X(ompi_mpi_cxx_sfltcplex, TYPE_2DOUBLE_COMPLEX + 2, 76)
/* clang-format on */

const struct abi_predefined abi_predefined[OBJECT_KINDS] = {
    [OBJECT_COMM] = TABLES(COMMS),
    [OBJECT_GROUP] = TABLES(GROUPS),
    [OBJECT_DATATYPE] = TABLES(ALL_DATATYPES),
    [OBJECT_OP] = TABLES(OPS),
    [OBJECT_INFO] = TABLES(INFOS),
    [OBJECT_ERRHANDLER] = TABLES(ERRHANDLERS),
    [OBJECT_REQUEST] = TABLES(REQUESTS),
    [OBJECT_MESSAGE] = TABLES(MESSAGES),
    [OBJECT_WIN] = TABLES(WINS),
    [OBJECT_FILE] = TABLES(FILES),
    [OBJECT_SESSION] = TABLES(SESSIONS),
};
