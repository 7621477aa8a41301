! No variable here is VOLATILE or ASYNCHRONOUS, as in most programs. The modules' interfaces must
! still stop an optimizer from keeping one in a register across a call that reaches it.
program optimized
#include "interface.inc"
    HANDLE(MPI_Request) :: request
    HANDLE(MPI_Datatype) :: absolute
    AINT :: address(1)
    integer :: persistent, addressed, e

    call MPI_Init(e)
    call MPI_Recv_init(persistent, 1, MPI_INTEGER, 0, 0, MPI_COMM_SELF, request, e)
    persistent = 0
    call MPI_Start(request, e)
    call MPI_Send(7, 1, MPI_INTEGER, 0, 0, MPI_COMM_SELF, e)
    call MPI_Wait(request, MPI_STATUS_IGNORE, e)
    call MPI_Request_free(request, e)

    call MPI_Get_address(addressed, address(1), e)
    call MPI_Type_create_hindexed(1, [1], address, MPI_INTEGER, absolute, e)
    call MPI_Type_commit(absolute, e)
    addressed = 0
    call MPI_Sendrecv(8, 1, MPI_INTEGER, 0, 0, MPI_BOTTOM, 1, absolute, 0, 0, MPI_COMM_SELF, &
                      MPI_STATUS_IGNORE, e)
    call MPI_Type_free(absolute, e)
    call MPI_Finalize(e)
    print '(i0)', 10 * persistent + addressed
end program
