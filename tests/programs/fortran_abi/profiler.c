/* A profiler that prints each call that it sees. The last three are calls that a binding might be
 * tempted to make for itself. */
#include <mpi.h>
#include <stdio.h>

#define WRAP(name, parameters, ...)      \
    int MPI_##name parameters            \
    {                                    \
        puts("C " #name);                \
        fflush(stdout);                  \
        return PMPI_##name(__VA_ARGS__); \
    }

WRAP(Init, (int *argc, char ***argv), argc, argv)
WRAP(Op_create, (MPI_User_function * user_fn, int commute, MPI_Op *op), user_fn, commute, op)
WRAP(Bcast, (void *buffer, int count, MPI_Datatype type, int root, MPI_Comm comm), buffer, count,
     type, root, comm)
WRAP(Comm_get_attr, (MPI_Comm comm, int comm_keyval, void *attribute_val, int *flag), comm,
     comm_keyval, attribute_val, flag)
WRAP(Type_commit, (MPI_Datatype * type), type)
WRAP(Type_free, (MPI_Datatype * type), type)
WRAP(Comm_size, (MPI_Comm comm, int *size), comm, size)
