program in_f08
    use mpi_f08
    implicit none
    character(MPI_MAX_LIBRARY_VERSION_STRING) :: library
    integer :: ranks = 1, length
    call MPI_Init()
    call MPI_Allreduce(MPI_IN_PLACE, ranks, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD)
    call MPI_Get_library_version(library, length)
    print '(a, i0, 1x, a)', 'f08 ', ranks, library(1:5)
    call MPI_Finalize()
end
