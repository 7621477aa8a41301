/* Prints what an MPI with Open MPI's ABI says of its predefined handles. They are given as
 * -DHANDLES='X(MPI_INT) X(MPI_SUM)'. */
#include <mpi.h>

#include "check.h"

#ifndef HANDLES
#define HANDLES X(MPI_COMM_WORLD)
#endif

#define CONVERTER(Name, type)                                        \
    static void show_##Name(const char *name, type handle)           \
    {                                                                \
        MPI_Fint number = MPI_##Name##_c2f(handle);                  \
        printf("%s is %d in Fortran\n", name, number);               \
        CHECK(MPI_##Name##_c2f(MPI_##Name##_f2c(number)) == number); \
    }

CONVERTER(Comm, MPI_Comm)
CONVERTER(Errhandler, MPI_Errhandler)
CONVERTER(File, MPI_File)
CONVERTER(Group, MPI_Group)
CONVERTER(Info, MPI_Info)
CONVERTER(Message, MPI_Message)
CONVERTER(Op, MPI_Op)
CONVERTER(Request, MPI_Request)
CONVERTER(Type, MPI_Datatype)
CONVERTER(Win, MPI_Win)
#ifdef MPI_SESSION_NULL
CONVERTER(Session, MPI_Session)
#else
#define show_Session NULL
#endif

static void show_datatype(const char *name, MPI_Datatype type)
{
    int size;
    MPI_Aint lower, extent;
    show_Type(name, type);
    if (type == MPI_DATATYPE_NULL)
        return;
    MPI_Type_size(type, &size);
    MPI_Type_get_extent(type, &lower, &extent);
    printf("%s has %d bytes in %td from %td\n", name, size, extent, lower);
}

/* clang-format off */
#define X(handle)                                                                          \
    _Generic(handle, MPI_Comm: show_Comm, MPI_Errhandler: show_Errhandler,                 \
             MPI_File: show_File, MPI_Group: show_Group, MPI_Info: show_Info,              \
             MPI_Message: show_Message, MPI_Op: show_Op, MPI_Request: show_Request,        \
             MPI_Datatype: show_datatype, MPI_Win: show_Win, default: show_Session)(#handle, handle);
/* clang-format on */

int main(void)
{
    MPI_Init(NULL, NULL);
    HANDLES
    return MPI_Finalize();
}
