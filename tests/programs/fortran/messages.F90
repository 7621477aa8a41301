! Blocking messages, probes and attached buffers.
module messages
    use, intrinsic :: iso_c_binding
    use checks
#include "interface.inc"
    private
    public :: test_messages
contains
    subroutine test_messages()
        call statuses()
        call kinds_of_buffer()
        call probes()
        call attached_buffers()
        call clocks()
    end subroutine

    subroutine statuses()
        STATUS(status)
        integer :: got(4), count
        integer(MPI_COUNT_KIND) :: elements
        logical :: flag

        got = -1
        call MPI_Sendrecv([me, 7, 8], 3, MPI_INTEGER, right, 5, got, 4, MPI_INTEGER, &
                          MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, status, e)
        CHECK(all(got == [left, 7, 8, -1]))
        CHECK(FIELD(status, MPI_SOURCE) == left .and. FIELD(status, MPI_TAG) == 5)
        call MPI_Get_count(status, MPI_INTEGER, count, e)
        CHECK(count == 3)
        call MPI_Get_count(status, MPI_DOUBLE_PRECISION, count, e)
        CHECK(count == MPI_UNDEFINED)
        call MPI_Test_cancelled(status, flag, e)
        CHECK(.not. flag)
        call MPI_Status_set_elements_x(status, MPI_BYTE, 5000000000_MPI_COUNT_KIND, e)
        call MPI_Status_set_cancelled(status, .true., e)
        call MPI_Get_elements_x(status, MPI_BYTE, elements, e)
        call MPI_Test_cancelled(status, flag, e)
        CHECK(elements == 5000000000_MPI_COUNT_KIND .and. is_true(flag))
        call MPI_Barrier(MPI_COMM_WORLD, e)

        call MPI_Recv(got, 1, MPI_INTEGER, MPI_PROC_NULL, 0, MPI_COMM_WORLD, status, e)
        CHECK(FIELD(status, MPI_SOURCE) == MPI_PROC_NULL .and. FIELD(status, MPI_TAG) == MPI_ANY_TAG)
        count = me
        call MPI_Sendrecv_replace(count, 1, MPI_INTEGER, right, 77, left, 77, MPI_COMM_WORLD, &
                                  MPI_STATUS_IGNORE, e)
        CHECK(count == left .and. FIELD(MPI_STATUS_IGNORE, MPI_TAG) /= 77)
    end subroutine

    ! A character buffer adds a hidden length to the call.
    subroutine kinds_of_buffer()
        character(5) :: word
        complex(kind(0d0)) :: cube(2, 2, 2)
        logical :: flags(2)

        if (me == 0) then
            cube = (1d0, -2d0)
            call MPI_Send('hello', 5, MPI_CHARACTER, 1, 0, MPI_COMM_WORLD, e)
            call MPI_Ssend(cube, 8, MPI_DOUBLE_COMPLEX, 1, 0, MPI_COMM_WORLD, e)
            call MPI_Send([.true., .false.], 2, MPI_LOGICAL, 1, 0, MPI_COMM_WORLD, e)
        else if (me == 1) then
            cube = 0
            call MPI_Recv(word, 5, MPI_CHARACTER, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE, e)
            call MPI_Recv(cube(1, 1, 1), 8, MPI_DOUBLE_COMPLEX, 0, 0, MPI_COMM_WORLD, &
                          MPI_STATUS_IGNORE, e)
            call MPI_Recv(flags, 2, MPI_LOGICAL, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE, e)
            CHECK(word == 'hello' .and. all(cube == (1d0, -2d0)))
            CHECK(flags(1) .and. .not. flags(2))
        end if
    end subroutine

    subroutine probes()
        HANDLE(MPI_Request) :: request
        HANDLE(MPI_Message) :: message
        STATUS(status)
        logical :: flag
        integer :: got

        call MPI_Iprobe(left, 99, MPI_COMM_WORLD, flag, status, e)
        CHECK(.not. flag)
        call MPI_Isend(me, 1, MPI_INTEGER, right, 9, MPI_COMM_WORLD, request, e)
        call MPI_Probe(left, 9, MPI_COMM_WORLD, status, e)
        CHECK(FIELD(status, MPI_SOURCE) == left)
        call MPI_Improbe(left, 9, MPI_COMM_WORLD, flag, message, MPI_STATUS_IGNORE, e)
        CHECK(is_true(flag) .and. message /= MPI_MESSAGE_NULL)
        call MPI_Mrecv(got, 1, MPI_INTEGER, message, status, e)
        CHECK(got == left .and. message == MPI_MESSAGE_NULL .and. FIELD(status, MPI_TAG) == 9)
        call MPI_Wait(request, MPI_STATUS_IGNORE, e)
        call MPI_Mprobe(MPI_PROC_NULL, 0, MPI_COMM_WORLD, message, status, e)
        CHECK(message == MPI_MESSAGE_NO_PROC)
        call MPI_Imrecv(got, 1, MPI_INTEGER, message, request, e)
        call MPI_Wait(request, status, e)
        CHECK(message == MPI_MESSAGE_NULL .and. request == MPI_REQUEST_NULL)
    end subroutine

    subroutine attached_buffers()
        integer, target, save :: room(100 + MPI_BSEND_OVERHEAD)
        integer :: bytes, got(5000)
#ifdef F08
        type(c_ptr) :: address
#else
        AINT :: address
#endif

        call MPI_Buffer_attach(room, 4 * size(room), e)
        call MPI_Bsend(upto(100), 100, MPI_INTEGER, right, 1, MPI_COMM_WORLD, e)
        call MPI_Recv(got, 100, MPI_INTEGER, left, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE, e)
        call MPI_Buffer_detach(address, bytes, e)
        CHECK(all(got(:100) == upto(100)) .and. bytes == 4 * size(room))
#ifdef F08
        CHECK(c_associated(address, c_loc(room)))
#endif
#if STANDARD >= 41
#ifdef F08
        ! MPICH takes the sentinel for a buffer of no bytes.
        if (on_mpich) return
#endif
        call MPI_Buffer_attach(MPI_BUFFER_AUTOMATIC, 0, e)
        call MPI_Bsend(upto(5000), 5000, MPI_INTEGER, right, 2, MPI_COMM_WORLD, e)
        call MPI_Recv(got, 5000, MPI_INTEGER, left, 2, MPI_COMM_WORLD, MPI_STATUS_IGNORE, e)
        call MPI_Buffer_flush(e)
        call MPI_Buffer_detach(address, bytes, e)
        CHECK(all(got == upto(5000)))
        ! So it does here, in every interface.
        if (on_mpich) return
        call MPI_Comm_attach_buffer(MPI_COMM_WORLD, MPI_BUFFER_AUTOMATIC, 0, e)
        call MPI_Bsend(-upto(5000), 5000, MPI_INTEGER, right, 3, MPI_COMM_WORLD, e)
        call MPI_Recv(got, 5000, MPI_INTEGER, left, 3, MPI_COMM_WORLD, MPI_STATUS_IGNORE, e)
        call MPI_Comm_detach_buffer(MPI_COMM_WORLD, address, bytes, e)
        CHECK(all(got == -upto(5000)))
#endif
    end subroutine

    subroutine clocks()
        double precision :: start, tick

        start = MPI_Wtime()
        tick = MPI_Wtick()
        CHECK(tick > 0 .and. tick < 0.1)
        ! MPICH's mpi_f08 writes to an ierror, which the standard does not have here.
        if (.not. on_mpich) call MPI_Pcontrol(1)
        call PMPI_Barrier(MPI_COMM_WORLD, e)
        CHECK(MPI_Wtime() > start .and. MPI_Wtime() < start + 600)
    end subroutine
end module
