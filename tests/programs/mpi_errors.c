/* Error handlers, and the classes that bad arguments give, on one rank. Any MPI passes it, and
 * prints "ok 1". */
#include <mpi.h>

#include "check.h"

#define WORLD MPI_COMM_WORLD

static int number, numbers[4] = {1, 1, 1, 1}, last_code;
static MPI_Comm last_comm;

static int class_of(int code)
{
    int class;
    CHECK(MPI_Error_class(code, &class) == MPI_SUCCESS);
    return class;
}

#define FAILS(class, call) CHECK(class_of(call) == (class))

static void check_handles_and_counts(void)
{
    MPI_Comm comm = WORLD;
    MPI_Group group, made;
    MPI_Datatype type = MPI_INT;
    MPI_Op op = MPI_SUM;
    FAILS(MPI_ERR_COMM, MPI_Comm_free(&comm));
    FAILS(MPI_ERR_COMM, MPI_Comm_dup(MPI_COMM_NULL, &comm));
    FAILS(MPI_ERR_GROUP, MPI_Comm_create(WORLD, MPI_GROUP_NULL, &comm));
    FAILS(MPI_ERR_ARG, MPI_Comm_split(WORLD, 0, 0, NULL));
    MPI_Comm_group(WORLD, &group);
    FAILS(MPI_ERR_RANK, MPI_Group_incl(group, 1, numbers, &made));
    FAILS(MPI_ERR_ARG, MPI_Group_range_incl(group, 1, (int[][3]){{0, 0, 0}}, &made));
    MPI_Group_free(&group);
    FAILS(MPI_ERR_TYPE, MPI_Type_free(&type));
    FAILS(MPI_ERR_TYPE, MPI_Type_contiguous(1, MPI_DATATYPE_NULL, &type));
    FAILS(MPI_ERR_COUNT, MPI_Type_contiguous(-1, MPI_INT, &type));
    FAILS(MPI_ERR_COUNT, MPI_Type_vector(1, -1, 1, MPI_INT, &type));
    FAILS(MPI_ERR_ARG, MPI_Type_create_subarray(1, (int[]){4}, (int[]){2}, (int[]){0}, MPI_ORDER_C,
                                                MPI_INT, NULL));
    MPI_Type_contiguous(2, MPI_INT, &type);
    FAILS(MPI_ERR_TYPE, MPI_Send(numbers, 1, type, 0, 0, WORLD));
    MPI_Type_free(&type);
    FAILS(MPI_ERR_OP, MPI_Op_free(&op));
    FAILS(MPI_ERR_KEYVAL, MPI_Comm_set_attr(WORLD, MPI_KEYVAL_INVALID, NULL));
    FAILS(MPI_ERR_KEYVAL, MPI_Comm_set_attr(WORLD, MPI_TAG_UB, NULL));
    FAILS(MPI_ERR_REQUEST, MPI_Start(&(MPI_Request){MPI_REQUEST_NULL}));
    FAILS(MPI_ERR_TAG, MPI_Send_init(numbers, 1, MPI_INT, 0, -5, WORLD, &(MPI_Request){0}));
}

static void check_collectives_and_grids(void)
{
    MPI_Comm grid;
    FAILS(MPI_ERR_ROOT, MPI_Gather(numbers, 1, MPI_INT, &number, 1, MPI_INT, 1, WORLD));
    FAILS(MPI_ERR_COUNT, MPI_Allgather(numbers, -1, MPI_INT, &number, 1, MPI_INT, WORLD));
    FAILS(MPI_ERR_COUNT,
          MPI_Scatterv(numbers, (int[]){-1}, (int[]){0}, MPI_INT, &number, 1, MPI_INT, 0, WORLD));
#ifdef PANDO_MPI /* MPICH 4.2 does not notice. */
    FAILS(MPI_ERR_TRUNCATE, MPI_Gather(numbers, 2, MPI_INT, &number, 1, MPI_INT, 0, WORLD));
#endif
    FAILS(MPI_ERR_BUFFER, MPI_Alltoall(NULL, 1, MPI_INT, &number, 1, MPI_INT, WORLD));
    FAILS(MPI_ERR_BUFFER, MPI_Allreduce(numbers, numbers, 1, MPI_INT, MPI_SUM, WORLD));
    FAILS(MPI_ERR_OP, MPI_Scan(numbers, &number, 1, MPI_INT, MPI_MAXLOC, WORLD));
    FAILS(MPI_ERR_OP, MPI_Exscan(numbers, &number, 1, MPI_INT, MPI_OP_NULL, WORLD));
    FAILS(MPI_ERR_DIMS, MPI_Dims_create(6, 2, (int[]){4, 0}));
    FAILS(MPI_ERR_TOPOLOGY, MPI_Cart_shift(WORLD, 0, 1, &number, &number));
    FAILS(MPI_ERR_ARG, MPI_Cart_create(WORLD, 1, (int[]){2}, numbers, 0, &grid));
    MPI_Cart_create(WORLD, 1, (int[]){1}, (int[]){0}, 0, &grid);
    FAILS(MPI_ERR_RANK, MPI_Cart_coords(grid, 1, 1, numbers));
    FAILS(MPI_ERR_ARG, MPI_Cart_rank(grid, (int[]){1}, &number));
    MPI_Comm_free(&grid);
}

#ifdef PANDO_MPI /* MPICH leaks the datatype, and warns of that. */
static int refuse_once(MPI_Datatype type, int key, void *value, void *calls)
{
    (void)type, (void)key, (void)value;
    return (*(int *)calls)++ ? MPI_SUCCESS : MPI_ERR_OTHER;
}

static void check_failed_deletion_is_not_inherited(void)
{
    static int calls;
    MPI_Datatype type;
    int key, *value;
    MPI_Type_create_keyval(MPI_TYPE_NULL_COPY_FN, refuse_once, &key, &calls);
    MPI_Type_contiguous(2, MPI_INT, &type);
    MPI_Type_set_attr(type, key, &number);
    MPI_Type_free(&type);
    MPI_Type_contiguous(3, MPI_CHAR, &type);
    CHECK(calls == 1 && !MPI_Type_get_attr(type, key, &value, &number) && !number);
    MPI_Type_free(&type);
}
#endif

static void note_error(MPI_Comm *comm, int *code, ...)
{
    last_comm = *comm;
    last_code = *code;
}

static void check_own_handler(void)
{
    MPI_Errhandler handler;
    MPI_Comm first, second;
    int class, code, *last;
    char text[MPI_MAX_ERROR_STRING];
    MPI_Comm_create_errhandler(note_error, &handler);
    MPI_Comm_dup(WORLD, &first);
    MPI_Comm_set_errhandler(first, handler);
    CHECK(!MPI_Errhandler_free(&handler) && handler == MPI_ERRHANDLER_NULL);
    MPI_Comm_dup(first, &second);
    MPI_Comm_free(&first);
    FAILS(MPI_ERR_RANK, MPI_Send(numbers, 1, MPI_INT, 9, 0, second));
    CHECK(last_comm == second && class_of(last_code) == MPI_ERR_RANK);

    MPI_Add_error_class(&class);
    MPI_Add_error_code(class, &code);
    MPI_Add_error_string(code, "my own");
    CHECK(!MPI_Comm_call_errhandler(second, code) && last_code == code && class_of(code) == class);
    CHECK(!MPI_Error_string(code, text, &number) && strcmp(text, "my own") == 0);
    CHECK(!MPI_Comm_get_attr(WORLD, MPI_LASTUSEDCODE, &last, &number) && number && *last >= class);
    CHECK(!MPI_Comm_get_errhandler(second, &handler) && !MPI_Comm_free(&second) &&
          !MPI_Errhandler_free(&handler));
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    check_handles_and_counts();
    check_collectives_and_grids();
#ifdef PANDO_MPI
    check_failed_deletion_is_not_inherited();
#endif
    CHECK(class_of(32) == 32); /* MPI_ERR_IO, of a part that the bundled MPI leaves out */
    check_own_handler();
    puts("ok 1");
    return MPI_Finalize();
}
