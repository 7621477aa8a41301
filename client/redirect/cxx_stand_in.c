/* Stands in for Open MPI's libmpi_cxx.so.40 on a host that lacks it. Its mpi.h makes every C++
 * program refer to these four functions, even one that uses none of the MPI:: classes. */
#include <stdio.h>
#include <stdlib.h>

/* How each of those classes begins. */
struct instance {
    const void *virtual_functions;
    void *handle;
};

extern char ompi_mpi_comm_null[];
int MPI_Type_free(void **datatype);
int MPI_Win_free(void **win);

void comm_construct(struct instance *comm) __asm__("_ZN3MPI4CommC2Ev");
void datatype_free(struct instance *datatype) __asm__("_ZN3MPI8Datatype4FreeEv");
void win_free(struct instance *win) __asm__("_ZN3MPI3Win4FreeEv");
void ompi_mpi_cxx_op_intercept(void);

/* The class is abstract, so the constructor that calls this one sets the virtual functions. */
void comm_construct(struct instance *comm)
{
    comm->handle = ompi_mpi_comm_null;
}

/* These two leave errors to the handler. */
void datatype_free(struct instance *datatype)
{
    (void)MPI_Type_free(&datatype->handle);
}

void win_free(struct instance *win)
{
    (void)MPI_Win_free(&win->handle);
}

/* It would have to make an MPI::Datatype, and has no way to return an error. */
void ompi_mpi_cxx_op_intercept(void)
{
    fputs("pando: MPI::Op needs Open MPI's libmpi_cxx.so.40; install it on this host\n", stderr);
    exit(EXIT_FAILURE);
}
