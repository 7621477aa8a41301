/* What languages.F90 calls. The names and the arguments are as gfortran has them. */
#include <mpi.h>

void c_sum_(MPI_Fint *comm, MPI_Fint *datatype, MPI_Fint *op, void *numbers)
{
    MPI_Allreduce(MPI_IN_PLACE, numbers, 1, MPI_Type_f2c(*datatype), MPI_Op_f2c(*op),
                  MPI_Comm_f2c(*comm));
}

void c_start_receive_(MPI_Fint *comm, MPI_Fint *request, int *number)
{
    MPI_Comm copy;
    MPI_Request receive;

    MPI_Comm_dup(MPI_COMM_SELF, &copy);
    MPI_Irecv(number, 1, MPI_INTEGER, 0, MPI_ANY_TAG, copy, &receive);
    *comm = MPI_Comm_c2f(copy);
    *request = MPI_Request_c2f(receive);
}

/* Doubles the count and adds one to the tag. */
void c_change_status_(MPI_Fint *fortran)
{
    MPI_Status status;
    int count;

    MPI_Status_f2c(fortran, &status);
    MPI_Get_count(&status, MPI_INTEGER, &count);
    MPI_Status_set_elements(&status, MPI_INTEGER, 2 * count);
    status.MPI_TAG++;
    MPI_Status_c2f(&status, fortran);
}

void c_are_ignored_(MPI_Fint *status, MPI_Fint *statuses, int *answer)
{
    *answer = status == MPI_F_STATUS_IGNORE && statuses == MPI_F_STATUSES_IGNORE;
}

#if MPI_VERSION >= 4
void c_are_ignored_f08_(MPI_F08_status *status, MPI_F08_status *statuses, int *answer)
{
    *answer = status == MPI_F08_STATUS_IGNORE && statuses == MPI_F08_STATUSES_IGNORE;
}
#endif

void c_file_mode_(MPI_Fint *file, int *mode)
{
    MPI_File_get_amode(MPI_File_f2c(*file), mode);
}

void c_create_keyval_(int *key)
{
    MPI_Comm_create_keyval(MPI_COMM_DUP_FN, MPI_COMM_NULL_DELETE_FN, key, 0);
}

void c_set_attribute_(int *key, void *address)
{
    MPI_Comm_set_attr(MPI_COMM_SELF, *key, address);
}

/* Of an attribute that Fortran has set, C gets the address. */
void c_get_attribute_(int *key, int *is_small, MPI_Aint *value)
{
    void *address;
    int found;

    MPI_Comm_get_attr(MPI_COMM_SELF, *key, &address, &found);
    *value = !found ? 0 : *is_small ? *(MPI_Fint *)address : *(MPI_Aint *)address;
}

void c_duplicate_self_(MPI_Fint *comm)
{
    MPI_Comm copy;

    MPI_Comm_dup(MPI_COMM_SELF, &copy);
    *comm = MPI_Comm_c2f(copy);
}
