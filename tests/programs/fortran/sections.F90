! Array sections as buffers. Only MPI_SUBARRAYS_SUPPORTED admits them to nonblocking calls.
module sections
    use checks
#include "interface.inc"
    private
    public :: test_sections
#if defined F08 && OMPI == 0
#define HAS_SUBARRAYS
#endif
contains
    subroutine test_sections()
        call blocking()
        call in_collectives()
#ifdef HAS_SUBARRAYS
        CHECK(MPI_SUBARRAYS_SUPPORTED)
        call nonblocking()
        ! MPICH describes a section by a datatype, which its reductions then refuse.
        if (on_mpich) return
#endif
        call shared_out()
    end subroutine

    subroutine blocking()
        integer :: grid(4, 5), line(10), count
        STATUS(status)

        grid = reshape(upto(20), [4, 5])
        line = 0
        call MPI_Sendrecv(grid(2, :), 5, MPI_INTEGER, right, 0, line(::2), 5, MPI_INTEGER, left, 0, &
                          MPI_COMM_WORLD, status, e)
        call MPI_Get_count(status, MPI_INTEGER, count, e)
        CHECK(all(line == [2, 0, 6, 0, 10, 0, 14, 0, 18, 0]) .and. count == 5)
        call MPI_Sendrecv(grid(2:3, 1:5:2), 6, MPI_INTEGER, right, 0, line, 6, MPI_INTEGER, left, 0, &
                          MPI_COMM_WORLD, status, e)
        CHECK(all(line(:6) == [2, 3, 10, 11, 18, 19]))
        ! Backwards, and fewer elements than the section has.
        line = 0
        call MPI_Sendrecv(grid(4:1:-1, 1), 3, MPI_INTEGER, right, 0, line(1:10:3), 3, MPI_INTEGER, &
                          left, 0, MPI_COMM_WORLD, status, e)
        CHECK(all(line == [4, 0, 0, 3, 0, 0, 2, 0, 0, 0]))
        call MPI_Sendrecv(grid(1:0, 1), 0, MPI_INTEGER, right, 0, line(1:0:2), 0, MPI_INTEGER, &
                          left, 0, MPI_COMM_WORLD, status, e)
        CHECK(line(1) == 4)
    end subroutine

    subroutine in_collectives()
        double precision :: grid(3, 3)

        grid = me
        call MPI_Bcast(grid(2, :), 3, MPI_DOUBLE_PRECISION, 1, MPI_COMM_WORLD, e)
        CHECK(all(grid(2, :) == 1) .and. all(grid(1:3:2, :) == me))
    end subroutine

#ifdef HAS_SUBARRAYS
    subroutine nonblocking()
        integer, asynchronous :: sent(3, 4), got(3, 4)
        HANDLE(MPI_Request) :: list(2)
        integer :: round

        sent = reshape(upto(12), [3, 4])
        got = 0
        call MPI_Irecv(got(3, :), 4, MPI_INTEGER, left, 0, MPI_COMM_WORLD, list(1), e)
        call MPI_Barrier(MPI_COMM_WORLD, e)
        call MPI_Isend(sent(1, :), 4, MPI_INTEGER, right, 0, MPI_COMM_WORLD, list(2), e)
        call MPI_Waitall(2, list, MPI_STATUSES_IGNORE, e)
        CHECK(all(got(3, :) == [1, 4, 7, 10]) .and. all(got(:2, :) == 0))

        call MPI_Recv_init(got(1, ::2), 2, MPI_INTEGER, left, 1, MPI_COMM_WORLD, list(1), e)
        call MPI_Send_init(sent(2, 3:), 2, MPI_INTEGER, right, 1, MPI_COMM_WORLD, list(2), e)
        do round = 1, 2
            sent(2, 3:) = [round, -round]
            call MPI_Startall(2, list, e)
            call MPI_Waitall(2, list, MPI_STATUSES_IGNORE, e)
            CHECK(all(got(1, :) == [round, 0, -round, 0]))
        end do
        call MPI_Request_free(list(1), e)
        call MPI_Request_free(list(2), e)

        got = me
        call MPI_Ibcast(got(2, :), 4, MPI_INTEGER, 1, MPI_COMM_WORLD, list(1), e)
        call MPI_Wait(list(1), MPI_STATUS_IGNORE, e)
        CHECK(all(got(2, :) == 1) .and. all(got(1:3:2, :) == me))
    end subroutine
#endif

    subroutine shared_out()
        integer, asynchronous :: grid(3, ranks)
        HANDLE(MPI_Request) :: request

        grid = 1
        call MPI_Allreduce(MPI_IN_PLACE, grid(1, :), ranks, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, e)
        call MPI_Allgather(me + 1, 1, MPI_INTEGER, grid(3, :), 1, MPI_INTEGER, MPI_COMM_WORLD, e)
        CHECK(all(grid(1, :) == ranks) .and. all(grid(2, :) == 1) .and. all(grid(3, :) == upto(ranks)))
#ifdef HAS_SUBARRAYS
        call MPI_Iallreduce(grid(3, :), grid(2, :), ranks, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, &
                            request, e)
        call MPI_Wait(request, MPI_STATUS_IGNORE, e)
        CHECK(all(grid(1, :) == ranks) .and. all(grid(2, :) == ranks * upto(ranks)))
        call MPI_Ialltoall(grid(3, :), 1, MPI_INTEGER, grid(1, :), 1, MPI_INTEGER, MPI_COMM_WORLD, &
                           request, e)
        call MPI_Wait(request, MPI_STATUS_IGNORE, e)
        CHECK(all(grid(1, :) == me + 1))
#endif
    end subroutine
end module
