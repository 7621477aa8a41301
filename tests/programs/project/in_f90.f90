program in_f90
    use mpi
    implicit none
    character(MPI_MAX_LIBRARY_VERSION_STRING) :: library
    integer :: ranks = 1, length, ierror
    call MPI_Init(ierror)
    call MPI_Allreduce(MPI_IN_PLACE, ranks, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, ierror)
    call MPI_Get_library_version(library, length, ierror)
    print '(a, i0, 1x, a)', 'f90 ', ranks, library(1:5)
    call MPI_Finalize(ierror)
end
