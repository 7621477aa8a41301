! A shared library, whose sentinels must be the program's and the MPI library's too.
subroutine use_sentinels(total, tag)
#include "interface.inc"
    integer :: total, tag
    integer, volatile :: number
    HANDLE(MPI_Datatype) :: absolute
    AINT :: address(1)
    integer :: e

    number = total
    call MPI_Allreduce(MPI_IN_PLACE, number, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, e)
    call MPI_Get_address(number, address(1), e)
    call MPI_Type_create_hindexed(1, [1], address, MPI_INTEGER, absolute, e)
    call MPI_Type_commit(absolute, e)
    call MPI_Sendrecv(MPI_BOTTOM, 1, absolute, 0, 78, total, 1, MPI_INTEGER, 0, 78, MPI_COMM_SELF, &
                      MPI_STATUS_IGNORE, e)
    call MPI_Type_free(absolute, e)
    tag = FIELD(MPI_STATUS_IGNORE, MPI_TAG)
end subroutine
