! The same in Fortran, for the specific names of one interface.
#ifdef F08
#define HANDLE(name) type(name)
#define IERROR integer, optional, intent(out) :: ierror
#else
#define HANDLE(name) integer
#define IERROR integer :: ierror
#endif

#ifndef F08
subroutine MPI_Init(ierror)
#else
subroutine MPI_Init_f08(ierror)
    use mpi_f08, only: PMPI_Init
#endif
    IERROR
    print '(a)', 'Fortran Init'
    call PMPI_Init(ierror)
end subroutine

#ifndef F08
subroutine MPI_Op_create(user_fn, commute, op, ierror)
    external :: user_fn
#else
subroutine MPI_Op_create_f08(user_fn, commute, op, ierror)
    use mpi_f08, only: MPI_Op, MPI_User_function, PMPI_Op_create
    procedure(MPI_User_function) :: user_fn
#endif
    logical :: commute
    HANDLE(MPI_Op) :: op
    IERROR
    print '(a)', 'Fortran Op_create'
    call PMPI_Op_create(user_fn, commute, op, ierror)
end subroutine

#ifndef F08
subroutine MPI_Bcast(buffer, count, datatype, root, comm, ierror)
    integer :: buffer(*)
#elif defined HAS_DESCRIPTORS
subroutine MPI_Bcast_f08ts(buffer, count, datatype, root, comm, ierror)
    use mpi_f08, only: MPI_Comm, MPI_Datatype, PMPI_Bcast
    type(*) :: buffer(..)
#else
subroutine MPI_Bcast_f08(buffer, count, datatype, root, comm, ierror)
    use mpi_f08, only: MPI_Comm, MPI_Datatype, PMPI_Bcast
    integer :: buffer(*)
#endif
    integer :: count, root
    HANDLE(MPI_Datatype) :: datatype
    HANDLE(MPI_Comm) :: comm
    IERROR
    print '(a)', 'Fortran Bcast'
    call PMPI_Bcast(buffer, count, datatype, root, comm, ierror)
end subroutine

#ifndef F08
subroutine MPI_Comm_get_attr(comm, keyval, value, flag, ierror)
#else
subroutine MPI_Comm_get_attr_f08(comm, keyval, value, flag, ierror)
    use mpi_f08, only: MPI_Comm, PMPI_Comm_get_attr
#endif
    HANDLE(MPI_Comm) :: comm
    integer :: keyval
    integer(8) :: value
    logical :: flag
    IERROR
    print '(a)', 'Fortran Comm_get_attr'
    call PMPI_Comm_get_attr(comm, keyval, value, flag, ierror)
end subroutine
