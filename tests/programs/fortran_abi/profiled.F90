! Makes each call that the profilers wrap once, and then has C make one.
program profiled
#include "../fortran/interface.inc"
    interface
        subroutine broadcast_in_c() bind(c)
        end subroutine
    end interface
#ifdef F08
    procedure(MPI_User_function) :: multiply
#else
    external :: multiply
#endif
    HANDLE(MPI_Op) :: op
    AINT :: limit
    integer :: numbers(5), e
    logical :: is_set

    numbers = [2, 3, 4, 5, 6]
    call MPI_Init(e)
    call MPI_Op_create(multiply, .true., op, e)
    call MPI_Reduce_local(numbers(1), numbers(2), 1, MPI_INTEGER, op, e)
    call MPI_Bcast(numbers(::2), 3, MPI_INTEGER, 0, MPI_COMM_WORLD, e)
    call MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, limit, is_set, e)
    call broadcast_in_c()
    call MPI_Finalize(e)
    if (any(numbers /= [2, 6, 4, 5, 6]) .or. .not. is_set .or. limit < 32767) error stop
end program
