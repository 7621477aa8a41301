! Fortran bindings may call the C library by its PMPI_ names.
program hello
    use mpi
    integer :: provided, code
    call MPI_Init_thread(MPI_THREAD_SINGLE, provided, code)
    call MPI_Finalize(code)
end program
