! Arrays of requests and statuses, whose indices start at one.
module requests
    use checks
#include "interface.inc"
    private
    public :: test_requests
    integer, volatile :: got(3)
contains
    subroutine test_requests()
        call indices()
        call all_at_once()
        call persistent()
#if STANDARD >= 40
        call partitioned()
#endif
    end subroutine

    ! Posts three receives of which only the one at `index` is matched.
    subroutine post(list, index)
        HANDLE(MPI_Request) :: list(3)
        integer :: index, i

        do i = 1, 3
            if (list(i) /= MPI_REQUEST_NULL) cycle
            call MPI_Irecv(got(i), 1, MPI_INTEGER, 0, i, MPI_COMM_SELF, list(i), e)
        end do
        call MPI_Send(10 * index, 1, MPI_INTEGER, 0, index, MPI_COMM_SELF, e)
    end subroutine

    subroutine indices()
        HANDLE(MPI_Request) :: list(3)
        STATUS(status)
        STATUSES(statuses, 3)
        integer :: index, count, which(3), tags(3), i
        logical :: flag

        list = MPI_REQUEST_NULL
        call MPI_Waitany(3, list, index, status, e)
        CHECK(index == MPI_UNDEFINED)
        call MPI_Testany(3, list, index, flag, status, e)
        CHECK(index == MPI_UNDEFINED .and. is_true(flag))
        call MPI_Waitsome(3, list, count, which, statuses, e)
        CHECK(count == MPI_UNDEFINED)

        call post(list, 1)
        call MPI_Waitany(3, list, index, status, e)
        CHECK(index == 1 .and. got(1) == 10 .and. list(1) == MPI_REQUEST_NULL)
        call MPI_Testany(3, list, index, flag, status, e)
        CHECK(index == MPI_UNDEFINED .and. .not. flag)
        call post(list, 3)
        do while (.not. flag)
            call MPI_Testany(3, list, index, flag, status, e)
        end do
        CHECK(index == 3 .and. FIELD(status, MPI_TAG) == 3 .and. list(3) == MPI_REQUEST_NULL)
        call post(list, 2)
        call MPI_Waitsome(3, list, count, which, statuses, e)
        tags = FIELDS(statuses, MPI_TAG)
        CHECK(count == 1 .and. which(1) == 2 .and. tags(1) == 2 .and. list(2) == MPI_REQUEST_NULL)
        call post(list, 3)
#if STANDARD >= 41
        flag = .false.
        do while (.not. flag)
            call MPI_Request_get_status_any(3, list, index, flag, status, e)
        end do
        CHECK(index == 3 .and. list(3) /= MPI_REQUEST_NULL)
        call MPI_Request_get_status_some(3, list, count, which, statuses, e)
        CHECK(count == 1 .and. which(1) == 3)
#endif
        count = 0
        do while (count == 0)
            call MPI_Testsome(3, list, count, which, MPI_STATUSES_IGNORE, e)
        end do
        CHECK(count == 1 .and. which(1) == 3)

        do i = 1, 2
            call MPI_Cancel(list(i), e)
            call MPI_Wait(list(i), status, e)
            call MPI_Test_cancelled(status, flag, e)
            CHECK(is_true(flag))
        end do
    end subroutine

    subroutine all_at_once()
        integer, parameter :: n = 100
        HANDLE(MPI_Request) :: list(2 * n)
        STATUSES(statuses, 2 * n)
        integer, volatile :: sent(n), received(n)
        integer :: tags(2 * n), round, i, count
        logical :: flag

        sent = upto(n) + me
        do round = 1, 3
            received = 0
            do i = 1, n
                call MPI_Irecv(received(i), 1, MPI_INTEGER, left, i, MPI_COMM_WORLD, list(i), e)
                call MPI_Issend(sent(i), 1, MPI_INTEGER, right, i, MPI_COMM_WORLD, list(n + i), e)
            end do
            flag = round /= 3
            if (round == 1) call MPI_Waitall(2 * n, list, MPI_STATUSES_IGNORE, e)
            if (round == 2) call MPI_Waitall(2 * n, list, statuses, e)
            do while (.not. flag)
                call MPI_Testall(2 * n, list, flag, statuses, e)
            end do
            CHECK(all(received == upto(n) + left))
            CHECK(all([(list(i) == MPI_REQUEST_NULL, i=1, 2 * n)]))
            if (round == 1) cycle
            tags = FIELDS(statuses, MPI_TAG)
            call MPI_Get_count(NTH(statuses, n), MPI_INTEGER, count, e)
            CHECK(all(tags(:n) == upto(n)) .and. count == 1)
        end do
        CHECK(all(FIELDS(MPI_STATUSES_IGNORE, MPI_TAG) /= 1))
    end subroutine

    subroutine persistent()
        HANDLE(MPI_Request) :: list(2)
        STATUS(status)
        integer :: round
        logical :: flag

        call MPI_Recv_init(got(1), 1, MPI_INTEGER, left, 4, MPI_COMM_WORLD, list(1), e)
        call MPI_Send_init(got(2), 1, MPI_INTEGER, right, 4, MPI_COMM_WORLD, list(2), e)
        do round = 1, 2
            got(2) = 10 * round + me
            call MPI_Startall(2, list, e)
            flag = .false.
            do while (.not. flag)
                call MPI_Request_get_status(list(1), flag, status, e)
            end do
            CHECK(FIELD(status, MPI_SOURCE) == left)
            call MPI_Test(list(1), flag, status, e)
            call MPI_Wait(list(2), status, e)
            CHECK(is_true(flag) .and. got(1) == 10 * round + left .and. list(1) /= MPI_REQUEST_NULL)
        end do
        call MPI_Request_free(list(1), e)
        call MPI_Request_free(list(2), e)
        CHECK(list(1) == MPI_REQUEST_NULL)
    end subroutine

#if STANDARD >= 40
    ! Partitions are numbered from zero, as in C.
    subroutine partitioned()
        HANDLE(MPI_Request) :: list(2)
        integer, volatile :: sent(6), received(6)
        integer(MPI_COUNT_KIND), parameter :: each = 2
        logical :: flag

        sent = upto(6) + me
        call MPI_Precv_init(received, 3, each, MPI_INTEGER, left, 0, MPI_COMM_WORLD, &
                            MPI_INFO_NULL, list(1), e)
        call MPI_Psend_init(sent, 3, each, MPI_INTEGER, right, 0, MPI_COMM_WORLD, &
                            MPI_INFO_NULL, list(2), e)
        call MPI_Start(list(1), e)
        call MPI_Start(list(2), e)
        call MPI_Pready(1, list(2), e)
        call MPI_Pready_list(2, [2, 0], list(2), e)
#if !(defined USE_MPI && MPICH == 4)
        flag = .false.
        do while (.not. flag)
            call MPI_Parrived(list(1), 0, flag, e)
        end do
#endif
        call MPI_Waitall(2, list, MPI_STATUSES_IGNORE, e)
        CHECK(all(received == upto(6) + left))
        call MPI_Request_free(list(1), e)
        call MPI_Request_free(list(2), e)
    end subroutine
#endif
end module
