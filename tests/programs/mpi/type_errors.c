/* The classes that bad arguments give among datatypes, packing and operations.
 *
 * Ranks: 1
 */
#include <mpi.h>
#include <stdint.h>

#include "../check.h"
#include "guard.h"

#define SELF MPI_COMM_SELF
#define INTS(...) ((int[]){__VA_ARGS__})
#define FAILS(class, call) CHECK(class_of(call) == (class))

static MPI_Datatype type;
static int cells[8], others[8];

static int class_of(int code)
{
    int class;
    CHECK(MPI_Error_class(code, &class) == MPI_SUCCESS);
    return class;
}

static int subarray(int size, int subsize, int start, int order)
{
    return MPI_Type_create_subarray(1, &size, &subsize, &start, order, MPI_INT, &type);
}

static int darray(int size, int rank, int kind, int block, int ranks)
{
    return MPI_Type_create_darray(size, rank, 1, INTS(10), &kind, &block, &ranks, MPI_ORDER_C,
                                  MPI_INT, &type);
}

static void check_constructors(void)
{
    FAILS(MPI_ERR_COUNT, MPI_Type_indexed(1, INTS(-1), INTS(0), MPI_INT, &type));
    FAILS(MPI_ERR_ARG, MPI_Type_indexed(1, INTS(1), NULL, MPI_INT, &type));
    FAILS(MPI_ERR_TYPE, MPI_Type_create_struct(1, INTS(1), (MPI_Aint[]){0},
                                               (MPI_Datatype[]){MPI_DATATYPE_NULL}, &type));
    if (ON_PANDO) { /* MPICH does not notice the overflow. */
        FAILS(MPI_ERR_ARG, MPI_Type_contiguous_c(INT64_MAX, MPI_INT, &type));
        FAILS(MPI_ERR_ARG, MPI_Type_vector_c(2, 1, INT64_MAX, MPI_INT, &type));
        FAILS(MPI_ERR_ARG, MPI_Type_create_hvector_c(INT64_MAX, 1, INT64_MIN, MPI_CHAR, &type));
        FAILS(MPI_ERR_ARG,
              MPI_Type_create_indexed_block_c(1, 1, (MPI_Count[]){INT64_MIN}, MPI_INT, &type));
        FAILS(MPI_ERR_ARG, MPI_Type_create_resized(MPI_INT, INT64_MAX, 1, &type));
    }
    int size;
    CHECK(!subarray(0, 0, 0, MPI_ORDER_C) && !MPI_Type_size(type, &size) && size == 0);
    CHECK(!MPI_Type_free(&type));
    CHECK(!MPI_Type_create_darray(1, 0, 1, INTS(0), INTS(MPI_DISTRIBUTE_BLOCK),
                                  INTS(MPI_DISTRIBUTE_DFLT_DARG), INTS(1), MPI_ORDER_C, MPI_INT,
                                  &type));
    CHECK(!MPI_Type_size(type, &size) && size == 0 && !MPI_Type_free(&type));
    if (ON_PANDO) /* MPICH takes a subarray that ends outside. */
        FAILS(MPI_ERR_ARG, subarray(4, 2, 3, MPI_ORDER_C));
    if (ON_PANDO) /* MPICH gives MPI_ERR_COUNT. */
        FAILS(MPI_ERR_ARG, subarray(4, 2, -1, MPI_ORDER_C));
    FAILS(MPI_ERR_ARG, subarray(4, 2, 0, -1));
    if (ON_PANDO) /* MPICH takes no dimensions. */
        FAILS(MPI_ERR_ARG,
              MPI_Type_create_subarray(0, NULL, NULL, NULL, MPI_ORDER_C, MPI_INT, &type));
    FAILS(MPI_ERR_RANK, darray(2, 2, MPI_DISTRIBUTE_CYCLIC, 1, 2));
    if (ON_PANDO) /* MPICH takes a grid of another size. */
        FAILS(MPI_ERR_ARG, darray(4, 0, MPI_DISTRIBUTE_CYCLIC, 1, 2));
    FAILS(MPI_ERR_ARG, darray(2, 0, MPI_DISTRIBUTE_CYCLIC, 0, 2));
    FAILS(MPI_ERR_ARG, darray(2, 0, MPI_DISTRIBUTE_BLOCK, 4, 2));
    if (ON_PANDO) /* MPICH takes several ranks where none is distributed. */
        FAILS(MPI_ERR_ARG, darray(2, 0, MPI_DISTRIBUTE_NONE, 1, 2));
    if (ON_PANDO) { /* MPICH gives MPI_ERR_OTHER. */
        FAILS(MPI_ERR_ARG, MPI_Type_create_f90_integer(39, &type));
        FAILS(MPI_ERR_ARG, MPI_Type_create_f90_real(34, 1, &type));
    }
    if (ON_PANDO) /* MPICH takes it with both undefined. */
        FAILS(MPI_ERR_ARG, MPI_Type_create_f90_complex(MPI_UNDEFINED, MPI_UNDEFINED, &type));
    FAILS(MPI_ERR_ARG, MPI_Type_match_size(MPI_TYPECLASS_REAL, 3, &type));
    MPI_Type_create_f90_integer(4, &type);
    if (ON_PANDO) /* MPICH frees it, though it is predefined. */
        FAILS(MPI_ERR_TYPE, MPI_Type_free(&type));
}

static void check_contents(void)
{
    MPI_Datatype inner;
    FAILS(MPI_ERR_TYPE, MPI_Type_get_contents(MPI_INT, 8, 0, 1, cells, NULL, &inner));
    MPI_Type_vector(1, 1, 1, MPI_INT, &type);
    if (ON_PANDO) { /* MPICH gives MPI_ERR_OTHER. */
        FAILS(MPI_ERR_ARG, MPI_Type_get_contents(type, 2, 0, 1, cells, NULL, &inner));
        FAILS(MPI_ERR_ARG, MPI_Type_get_contents(type, 3, 0, 0, cells, NULL, &inner));
    }
    FAILS(MPI_ERR_ARG, MPI_Type_get_contents(type, 3, 0, 1, NULL, NULL, &inner));
    MPI_Type_free(&type);
    MPI_Type_contiguous_c(1, MPI_INT, &type);
    FAILS(MPI_ERR_TYPE, MPI_Type_get_envelope(type, &cells[0], &cells[1], &cells[2], &cells[3]));
    MPI_Type_free(&type);
}

static void check_packing(void)
{
    int position = 4;
    MPI_Aint size;
    if (ON_PANDO) { /* MPICH takes these, and crashes on the NULL. */
        FAILS(MPI_ERR_TRUNCATE, MPI_Pack(cells, 2, MPI_INT, others, 8, &position, SELF));
        FAILS(MPI_ERR_TRUNCATE, MPI_Unpack(others, 8, &position, cells, 2, MPI_INT, SELF));
        FAILS(MPI_ERR_TRUNCATE, MPI_Unpack(others, 8, &(int){-4}, cells, 1, MPI_INT, SELF));
        FAILS(MPI_ERR_BUFFER, MPI_Pack(NULL, 1, MPI_INT, others, 8, &position, SELF));
        FAILS(MPI_ERR_ARG, MPI_Pack(cells, 1, MPI_INT, NULL, 8, &position, SELF));
        FAILS(MPI_ERR_COUNT,
              MPI_Pack_c(cells, INT64_MAX, MPI_INT, others, 8, &(MPI_Count){0}, SELF));
    }
    CHECK(position == 4);
    if (ON_PANDO) { /* MPICH takes these. */
        FAILS(MPI_ERR_UNSUPPORTED_DATAREP, MPI_Pack_external_size("native", 1, MPI_INT, &size));
        FAILS(MPI_ERR_TRUNCATE,
              MPI_Pack_external("external32", cells, 3, MPI_INT, others, 8, &(MPI_Aint){0}));
        FAILS(MPI_ERR_COUNT, MPI_Status_set_elements_c(&(MPI_Status){0}, MPI_INT, INT64_MAX));
    }
    MPI_Type_contiguous(1, MPI_INT, &type);
    FAILS(MPI_ERR_TYPE, MPI_Pack(cells, 1, type, others, 8, &position, SELF));
    MPI_Type_free(&type);
}

static void check_operations(void)
{
    FAILS(MPI_ERR_ARG, MPI_Op_create(NULL, 1, &(MPI_Op){0}));
    FAILS(MPI_ERR_OP, MPI_Reduce_local(cells, others, 1, MPI_FLOAT, MPI_BAND));
    FAILS(MPI_ERR_OP, MPI_Reduce_local(cells, others, 1, MPI_COMPLEX, MPI_MAX));
    FAILS(MPI_ERR_OP, MPI_Reduce_local(cells, others, 1, MPI_2INT, MPI_SUM));
    FAILS(MPI_ERR_OP, MPI_Reduce_local(cells, others, 1, MPI_INT, MPI_REPLACE));
    FAILS(MPI_ERR_BUFFER, MPI_Reduce_local(cells, cells, 1, MPI_INT, MPI_SUM));
    FAILS(MPI_ERR_BUFFER, MPI_Reduce_local(MPI_IN_PLACE, cells, 1, MPI_INT, MPI_SUM));
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_set_errhandler(SELF, MPI_ERRORS_RETURN);
    check_constructors();
    check_contents();
    check_packing();
    check_operations();
    puts("ok 1");
    return MPI_Finalize();
}
