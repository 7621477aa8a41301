/* What is particular to Open MPI's ABI, on the bundled MPI. Its one argument is how many hosts the
 * job has. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <complex.h>
#include <mpi.h>
#include <sched.h>

#include "check.h"

#define WORLD MPI_COMM_WORLD
#define LACKS(call) CHECK((call) == MPI_ERR_UNSUPPORTED_OPERATION)

/* Open MPI 4.1 has the persistent collectives under these names. */
extern __typeof__(MPI_Allreduce_init) MPIX_Allreduce_init;
extern char mpi_fortran_status_ignore_[], mpi_fortran_statuses_ignore_[];

static int rank, size;

static int size_of_part(int type)
{
    MPI_Comm part;
    int count = 0;
    CHECK(!MPI_Comm_split_type(WORLD, type, 0, MPI_INFO_NULL, &part));
    if (part != MPI_COMM_NULL)
        CHECK(!MPI_Comm_size(part, &count) && !MPI_Comm_free(&part));
    return count;
}

static void check_splits(int hosts)
{
    int here = size / hosts;
    cpu_set_t all, one;
    CHECK(size_of_part(OMPI_COMM_TYPE_NODE) == here && size_of_part(OMPI_COMM_TYPE_HOST) == here);
    CHECK(size_of_part(OMPI_COMM_TYPE_BOARD) == here && size_of_part(OMPI_COMM_TYPE_CU) == size);
    CHECK(size_of_part(rank ? OMPI_COMM_TYPE_CLUSTER : MPI_UNDEFINED) == (rank ? size - 1 : 0));

    memset(&all, 0xff, sizeof all);
    CHECK(!sched_setaffinity(0, sizeof all, &all) && !sched_getaffinity(0, sizeof all, &all));
    CHECK(size_of_part(OMPI_COMM_TYPE_HWTHREAD) == (CPU_COUNT(&all) > 1 ? 1 : here));
    int cpu = 0;
    while (!CPU_ISSET(cpu, &all))
        cpu++;
    CPU_ZERO(&one);
    CPU_SET(cpu, &one);
    CHECK(!sched_setaffinity(0, sizeof one, &one));
    CHECK(size_of_part(OMPI_COMM_TYPE_HWTHREAD) == here &&
          size_of_part(OMPI_COMM_TYPE_CORE) == here);
    CHECK(size_of_part(rank ? OMPI_COMM_TYPE_SOCKET : MPI_UNDEFINED) ==
          (rank ? here - (rank < here) : 0));

    char texts[3][OMPI_AFFINITY_STRING_MAX], expected[32];
    snprintf(expected, sizeof expected, "CPUs %d", cpu);
    CHECK(!OMPI_Affinity_str(OMPI_AFFINITY_RSRC_STRING_FMT, texts[0], texts[1], texts[2]));
    CHECK(strcmp(texts[1], expected) == 0 && !sched_setaffinity(0, sizeof all, &all));
}

static void add_pairs(void *in, void *inout, int *count, MPI_Datatype *type)
{
    CHECK(*type == MPI_2DOUBLE_COMPLEX);
    for (int i = 0; i < 2 * *count; i++)
        ((double complex *)inout)[i] += ((double complex *)in)[i];
}

static void check_datatypes(void)
{
    MPI_Op op;
    MPI_Datatype type = MPI_2COMPLEX;
    double complex pair[2] = {1, I};
    char name[MPI_MAX_OBJECT_NAME];
    int length;
    CHECK(!MPI_Op_create(add_pairs, 1, &op));
    CHECK(!MPI_Allreduce(MPI_IN_PLACE, pair, 1, MPI_2DOUBLE_COMPLEX, op, WORLD) &&
          !MPI_Op_free(&op));
    CHECK(pair[0] == size && pair[1] == size * I);
    CHECK(!MPI_Type_get_name(type, name, &length) && strcmp(name, "MPI_2COMPLEX") == 0);
    CHECK(MPI_Type_free(&type) == MPI_ERR_TYPE && MPI_Type_f2c(26) == MPI_2COMPLEX);

    unsigned short one = 0x3c00, sum = one;
    CHECK(!MPI_Reduce_local(&one, &sum, 1, MPIX_SHORT_FLOAT, MPI_SUM) && sum == 0x4000);
}

static void check_wrong_handles(void)
{
    MPI_Group group;
    int count;
    CHECK(!MPI_Comm_group(WORLD, &group));
    CHECK(MPI_Comm_size(NULL, &count) == MPI_ERR_COMM);
    CHECK(MPI_Comm_size((MPI_Comm)MPI_INT, &count) == MPI_ERR_COMM);
    CHECK(MPI_Comm_size((MPI_Comm)group, &count) == MPI_ERR_COMM);
    CHECK(MPI_Comm_c2f((MPI_Comm)group) == -1 && !MPI_Comm_f2c(-1) && !MPI_Comm_f2c(3));
    CHECK(MPI_Group_f2c(MPI_Group_c2f(group)) == group && !MPI_Group_free(&group));
}

static void check_attributes(void)
{
    int *value, flag, key;
    void *copy;
    CHECK(!MPI_Comm_get_attr(WORLD, 0, &value, &flag) && flag && *value >= 32767);
    CHECK(!MPI_Comm_get_attr(WORLD, MPIX_FT, &value, &flag) && flag && !*value);
    CHECK(!MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, MPI_COMM_NULL_DELETE_FN, &key, NULL));
    /* Programs call these from callbacks of their own. */
    CHECK(!MPI_COMM_NULL_COPY_FN(WORLD, key, NULL, value, &copy, &flag) && !flag);
    CHECK(!MPI_COMM_DUP_FN(WORLD, key, NULL, value, &copy, &flag) && flag && copy == value);
    CHECK(!MPI_Comm_free_keyval(&key) && key == -1);
}

static void check_texts(void)
{
    char version[MPI_MAX_LIBRARY_VERSION_STRING], key[MPI_MAX_INFO_KEY + 1];
    int length, count, flag;
    MPI_Info info;
    /* As PETSc searches it. */
    CHECK(!MPI_Get_library_version(version, &length) && strncmp(version, "Pando ", 6) == 0);
    const char *name = strstr(version, "Open MPI");
    CHECK(name && strstr(name, "v4.1") && strstr(name, "v5.0"));

    CHECK(!MPI_Comm_get_info(WORLD, &info) && !MPI_Info_get_nkeys(info, &count) && count > 0);
    while (count-- > 0) {
        CHECK(!MPI_Info_get_nthkey(info, count, key) && strlen(key) < MPI_MAX_INFO_KEY);
        CHECK(!MPI_Info_get_valuelen(info, key, &length, &flag) && flag);
    }
    MPI_Session session;
    CHECK(!MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_RETURN, &session));
    CHECK(!MPI_Session_set_info(session, info) && !MPI_Session_finalize(&session));
    CHECK(!MPI_Info_free(&info));
}

static void check_extensions(void)
{
    MPI_Request request;
    MPI_Group group;
    MPI_Comm comm;
    int one = 1, sum, flag = 1;
    CHECK(!MPIX_Query_cuda_support() && !MPIX_Query_rocm_support());
    CHECK(!MPIX_Allreduce_init(&one, &sum, 1, MPI_INT, MPI_SUM, WORLD, MPI_INFO_NULL, &request));
    CHECK(!MPI_Start(&request) && !MPI_Wait(&request, MPI_STATUS_IGNORE) && sum == size);
    CHECK(!MPI_Request_free(&request));

    CHECK(!MPIX_Comm_is_revoked(WORLD, &flag) && !flag && !MPIX_Comm_failure_ack(WORLD));
    CHECK(!MPIX_Comm_ack_failed(WORLD, 1, &sum) && sum == 0);
    CHECK(!MPIX_Comm_get_failed(WORLD, &group) && group == MPI_GROUP_EMPTY);
    CHECK(!MPIX_Comm_failure_get_acked(WORLD, &group) && group == MPI_GROUP_EMPTY);
    LACKS(MPIX_Comm_revoke(WORLD));
    LACKS(MPIX_Comm_shrink(WORLD, &comm));
    LACKS(MPIX_Comm_agree(WORLD, &flag));
    LACKS(MPIX_Comm_iagree(WORLD, &flag, &request));
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &size);
    /* As in MPI 3, this handler also gets the errors that have no object. */
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    CHECK(argc == 2 && (void *)MPI_F_STATUS_IGNORE == mpi_fortran_status_ignore_ &&
          (void *)MPI_F_STATUSES_IGNORE == mpi_fortran_statuses_ignore_);
    check_splits((int)strtol(argv[1], NULL, 10));
    check_datatypes();
    check_wrong_handles();
    check_attributes();
    check_texts();
    check_extensions();
    if (rank == 0)
        printf("ok %d\n", size);
    return MPI_Finalize();
}
