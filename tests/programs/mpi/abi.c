/* What MPI 5.0 adds: the queries of the ABI, handles as integers, and the sized logicals.
 * Ranks: 2 */
#include <mpi.h>
#include <stdint.h>

#include "../check.h"
#include "guard.h"

static int class_of(int code)
{
    CHECK(!MPI_Error_class(code, &code));
    return code;
}

static const char *value_of(MPI_Info info, const char *key)
{
    static char value[16];
    int room = sizeof value, is_there;
    CHECK(!MPI_Info_get_string(info, key, &room, value, &is_there) && is_there);
    return value;
}

static long number_of(MPI_Info info, const char *key)
{
    return strtol(value_of(info, key), NULL, 10);
}

static int size_of(MPI_Datatype type)
{
    int size;
    CHECK(!MPI_Type_size(type, &size));
    return size;
}

/* These two may be called at any time. */
static void check_version_and_info(void)
{
    int major, minor;
    MPI_Info info;
    CHECK(!MPI_Abi_get_version(&major, &minor));
#ifdef MPI_ABI_VERSION
    CHECK(major == 1 && minor == 0 && MPI_ABI_VERSION == 1 && MPI_ABI_SUBVERSION == 0);
#else
    CHECK(major == -1 && minor == -1);
#endif
    CHECK(!MPI_Abi_get_info(&info));
    CHECK(number_of(info, "mpi_aint_size") == sizeof(MPI_Aint));
    CHECK(number_of(info, "mpi_count_size") == sizeof(MPI_Count));
    CHECK(number_of(info, "mpi_offset_size") == sizeof(MPI_Offset));
    CHECK(!MPI_Info_free(&info));
}

static void check_fortran_info(void)
{
    const struct {
        const char *kind;
        int size;
        MPI_Datatype type;
    } optional[] = {{"logical", 1, MPI_LOGICAL1},   {"logical", 2, MPI_LOGICAL2},
                    {"logical", 4, MPI_LOGICAL4},   {"logical", 8, MPI_LOGICAL8},
                    {"logical", 16, MPI_LOGICAL16}, {"integer", 1, MPI_INTEGER1},
                    {"integer", 2, MPI_INTEGER2},   {"integer", 4, MPI_INTEGER4},
                    {"integer", 8, MPI_INTEGER8},   {"integer", 16, MPI_INTEGER16},
                    {"real", 2, MPI_REAL2},         {"real", 4, MPI_REAL4},
                    {"real", 8, MPI_REAL8},         {"real", 16, MPI_REAL16},
                    {"complex", 4, MPI_COMPLEX4},   {"complex", 8, MPI_COMPLEX8},
                    {"complex", 16, MPI_COMPLEX16}, {"complex", 32, MPI_COMPLEX32}};
    MPI_Info info;
    CHECK(!MPI_Abi_get_fortran_info(&info));
    CHECK(!MPI_Info_set(info, "mpi_integer_size", "8"));
    CHECK(class_of(MPI_Abi_set_fortran_info(info)) == MPI_ERR_ABI);
    CHECK(!MPI_Info_free(&info));

    CHECK(!MPI_Abi_get_fortran_info(&info));
    CHECK(number_of(info, "mpi_integer_size") == 4 && size_of(MPI_INTEGER) == 4);
    CHECK(number_of(info, "mpi_logical_size") == size_of(MPI_LOGICAL));
    CHECK(number_of(info, "mpi_real_size") == size_of(MPI_REAL));
    CHECK(number_of(info, "mpi_double_precision_size") == size_of(MPI_DOUBLE_PRECISION));
    CHECK(!strcmp(value_of(info, "mpi_double_complex_supported"), "true"));
    for (size_t i = 0; i < sizeof optional / sizeof *optional; i++) {
        char key[32];
        snprintf(key, sizeof key, "mpi_%s%d_supported", optional[i].kind, optional[i].size);
        CHECK(!strcmp(value_of(info, key), "true"));
        CHECK(size_of(optional[i].type) == optional[i].size);
    }
    CHECK(!MPI_Info_free(&info));
}

static void check_booleans(void)
{
    int32_t truth = -1, falsehood = 0;
    int is_set = 0;
    CHECK(class_of(MPI_Abi_set_fortran_booleans(4, &truth, &falsehood)) == MPI_ERR_ABI);
    falsehood = 7;
    CHECK(!MPI_Abi_get_fortran_booleans(4, &truth, &falsehood, &is_set));
    CHECK(is_set && truth == 1 && falsehood == 0);
    if (ON_PANDO) { /* MPICH gives MPI_ERR_ABI for every other size. */
        CHECK(MPI_Abi_get_fortran_booleans(0, &truth, &falsehood, &is_set) == MPI_ERR_ARG);
        CHECK(MPI_Abi_get_fortran_booleans(3, &truth, &falsehood, &is_set) == MPI_ERR_ARG);
        CHECK(MPI_Abi_get_fortran_booleans(32, &truth, &falsehood, &is_set) == MPI_ERR_ARG);
        CHECK(MPI_Abi_get_fortran_booleans(4, NULL, &falsehood, &is_set) == MPI_ERR_ARG);
    }
}

/* Rank 0 has true and true, and rank 1 true and false. */
#define CHECK_LOGICAL(type, datatype)                                                        \
    do {                                                                                     \
        type given[2] = {1, rank == 0}, result[2] = {7, 7};                                  \
        int is_set;                                                                          \
        CHECK(!MPI_Allreduce(given, result, 2, datatype, MPI_LAND, MPI_COMM_WORLD));         \
        CHECK(result[0] == 1 && result[1] == 0);                                             \
        CHECK(!MPI_Allreduce(given, result, 2, datatype, MPI_LXOR, MPI_COMM_WORLD));         \
        CHECK(result[0] == 0 && result[1] == 1);                                             \
        if (ON_PANDO) { /* MPICH tells only of the default size. */                          \
            CHECK(!MPI_Abi_get_fortran_booleans(sizeof(type), result, result + 1, &is_set)); \
            CHECK(is_set &&result[0] == 1 && result[1] == 0);                                \
        }                                                                                    \
    } while (0)

static void check_logicals(int rank)
{
    CHECK_LOGICAL(int8_t, MPI_LOGICAL1);
    CHECK_LOGICAL(int16_t, MPI_LOGICAL2);
    CHECK_LOGICAL(int32_t, MPI_LOGICAL4);
    CHECK_LOGICAL(int64_t, MPI_LOGICAL8);
    CHECK_LOGICAL(__int128, MPI_LOGICAL16);
}

/* The standard ABI keeps the numbers up to 4095 for predefined handles, which are their own. */
#ifdef MPI_ABI_VERSION
#define IS_IN_PLACE(number, handle, is_made) \
    ((is_made) ? (number) < 0 || (number) > 4095 : (number) == (intptr_t)(handle))
#else
#define IS_IN_PLACE(number, handle, is_made) 1
#endif
#define CONVERTS(Name, handle, is_made)                                   \
    CHECK(MPI_##Name##_fromint(MPI_##Name##_toint(handle)) == (handle) && \
          IS_IN_PLACE(MPI_##Name##_toint(handle), handle, is_made))

static void check_integers(void)
{
    MPI_Comm comm;
    MPI_Datatype type;
    MPI_Request request;
    CONVERTS(Comm, MPI_COMM_WORLD, 0);
    CONVERTS(Errhandler, MPI_ERRORS_RETURN, 0);
    CONVERTS(File, MPI_FILE_NULL, 0);
    CONVERTS(Group, MPI_GROUP_EMPTY, 0);
    CONVERTS(Info, MPI_INFO_ENV, 0);
    CONVERTS(Message, MPI_MESSAGE_NO_PROC, 0);
    CONVERTS(Op, MPI_MAXLOC, 0);
    CONVERTS(Request, MPI_REQUEST_NULL, 0);
    CONVERTS(Session, MPI_SESSION_NULL, 0);
    CONVERTS(Type, MPI_LOGICAL8, 0);
    CONVERTS(Win, MPI_WIN_NULL, 0);

    MPI_Comm_dup(MPI_COMM_SELF, &comm);
    MPI_Type_contiguous(2, MPI_INT, &type);
    MPI_Recv_init(NULL, 0, MPI_INT, 0, 0, comm, &request);
    CONVERTS(Comm, comm, 1);
    CONVERTS(Type, type, 1);
    CONVERTS(Request, request, 1);
    MPI_Request_free(&request);
    MPI_Type_free(&type);
    MPI_Comm_free(&comm);
}

/* One ABI's wildcard is an ordinary number in another. */
static void check_status_keeps_tags(void)
{
    for (int tag = -3, kept; tag <= 0; tag++) {
        MPI_Status status = {.MPI_SOURCE = MPI_PROC_NULL, .MPI_TAG = tag};
        CHECK(!MPI_Status_set_cancelled(&status, 1) && !MPI_Status_get_tag(&status, &kept));
        CHECK(kept == tag && status.MPI_TAG == tag && status.MPI_SOURCE == MPI_PROC_NULL);
    }
}

int main(int argc, char **argv)
{
    int rank;
    check_version_and_info();
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    check_version_and_info();
    check_fortran_info();
    check_booleans();
    check_logicals(rank);
    check_integers();
    check_status_keeps_tags();
    MPI_Finalize();
    if (ON_PANDO) /* MPICH has no info objects after MPI_Finalize. */
        check_version_and_info();
    if (rank == 0)
        puts("ok 2");
    return 0;
}
