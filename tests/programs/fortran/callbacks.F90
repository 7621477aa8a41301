! Operations, error handlers and generalized requests that are written in Fortran.
module callbacks
    use, intrinsic :: iso_c_binding
    use checks
#include "interface.inc"
    private
    public :: test_callbacks
    AINT, parameter :: state = 2_MPI_ADDRESS_KIND**41 + 1
    integer :: seen_handle, seen_class, frees, cancels
contains
    subroutine test_callbacks()
        call operations()
        call error_handlers()
        call errors_in_statuses()
        call generalized_requests()
    end subroutine

    ! Writes the digits of one number before those of another, so the order shows.
#ifdef F08
    subroutine join_digits(first_address, second_address, count, datatype)
        type(c_ptr), value :: first_address, second_address
        integer :: count
        type(MPI_Datatype) :: datatype
        integer, pointer :: first(:), second(:)

        call c_f_pointer(first_address, first, [count])
        call c_f_pointer(second_address, second, [count])
#else
    subroutine join_digits(first, second, count, datatype)
        integer :: count, datatype, first(count), second(count)

#endif
        CHECK(datatype == MPI_INTEGER)
        second = first * 10**(1 + int(log10(second + 0.5))) + second
    end subroutine

    subroutine operations()
        HANDLE(MPI_Op) :: op
        HANDLE(MPI_Request) :: request
        integer, volatile :: got(2)
        logical :: commutes

        call MPI_Op_create(join_digits, .true., op, e)
        call MPI_Op_commutative(op, commutes, e)
        CHECK(is_true(commutes))
        call MPI_Op_free(op, e)
        call MPI_Op_create(join_digits, .false., op, e)
        call MPI_Op_commutative(op, commutes, e)
        CHECK(.not. commutes)
        got = [3, 45]
        call MPI_Reduce_local([1, 2], got, 2, MPI_INTEGER, op, e)
        CHECK(all(got == [13, 245]))
        got = me + 1
        call MPI_Iallreduce(MPI_IN_PLACE, got, 2, MPI_INTEGER, op, MPI_COMM_WORLD, request, e)
        call MPI_Op_free(op, e)
        call MPI_Wait(request, MPI_STATUS_IGNORE, e)
        CHECK(all(got == sum(upto(ranks) * 10**(ranks - upto(ranks)))) .and. op == MPI_OP_NULL)
    end subroutine

    subroutine note(handle, code)
        integer :: handle, code, ierror

        seen_handle = handle
        call MPI_Error_class(code, seen_class, ierror)
    end subroutine

    subroutine on_comm_error(comm, code)
        HANDLE(MPI_Comm) :: comm
        integer :: code

        call note(VALUE_OF(comm), code)
    end subroutine

    subroutine on_win_error(win, code)
        HANDLE(MPI_Win) :: win
        integer :: code

        call note(VALUE_OF(win), code)
    end subroutine

    subroutine on_file_error(file, code)
        HANDLE(MPI_File) :: file
        integer :: code

        call note(VALUE_OF(file), code)
    end subroutine

#if STANDARD >= 41
    subroutine on_session_error(session, code)
        HANDLE(MPI_Session) :: session
        integer :: code

        call note(VALUE_OF(session), code)
    end subroutine
#endif

    subroutine error_handlers()
        HANDLE(MPI_Errhandler) :: handler, found
        HANDLE(MPI_Comm) :: comm
        HANDLE(MPI_Win) :: win
        HANDLE(MPI_File) :: file
        integer :: code, class

        call MPI_Comm_dup(MPI_COMM_WORLD, comm, e)
        call MPI_Comm_create_errhandler(on_comm_error, handler, e)
        call MPI_Comm_set_errhandler(comm, handler, e)
        call MPI_Comm_get_errhandler(comm, found, e)
        CHECK(found == handler)
        call MPI_Errhandler_free(found, e)
        call MPI_Errhandler_free(handler, e)
        CHECK(handler == MPI_ERRHANDLER_NULL)
        call MPI_Send(me, 1, MPI_INTEGER, ranks, 0, comm, code)
        call MPI_Error_class(code, class, e)
        CHECK(seen_handle == VALUE_OF(comm) .and. seen_class == MPI_ERR_RANK)
        ! After the program's own handler, MPICH returns MPI_SUCCESS.
        if (.not. on_mpich) CHECK(class == MPI_ERR_RANK)
        call MPI_Comm_free(comm, e)

        call MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, win, e)
        call MPI_Win_create_errhandler(on_win_error, handler, e)
        call MPI_Win_set_errhandler(win, handler, e)
        call MPI_Win_call_errhandler(win, MPI_ERR_RMA_SYNC, e)
        CHECK(seen_handle == VALUE_OF(win) .and. seen_class == MPI_ERR_RMA_SYNC)
        call MPI_Errhandler_free(handler, e)
        call MPI_Win_free(win, e)

        call MPI_File_open(MPI_COMM_WORLD, 'handled', MPI_MODE_CREATE + MPI_MODE_WRONLY + &
                           MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL, file, e)
        call MPI_File_create_errhandler(on_file_error, handler, e)
        call MPI_File_set_errhandler(file, handler, e)
        call MPI_File_call_errhandler(file, MPI_ERR_IO, e)
        CHECK(seen_handle == VALUE_OF(file) .and. seen_class == MPI_ERR_IO)
        call MPI_Errhandler_free(handler, e)
        call MPI_File_close(file, e)
#if STANDARD >= 41
        block
            HANDLE(MPI_Session) :: session

            call MPI_Session_create_errhandler(on_session_error, handler, e)
            call MPI_Session_init(MPI_INFO_NULL, handler, session, e)
            call MPI_Session_call_errhandler(session, MPI_ERR_ARG, e)
            CHECK(seen_handle == VALUE_OF(session) .and. seen_class == MPI_ERR_ARG)
            call MPI_Errhandler_free(handler, e)
            call MPI_Session_finalize(session, e)
        end block
#endif
    end subroutine

    subroutine errors_in_statuses()
        HANDLE(MPI_Request) :: list(2)
        STATUSES(statuses, 2)
        integer :: code, class, codes(2)
        integer, volatile :: got

        call MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN, e)
        list(1) = MPI_REQUEST_NULL
        call MPI_Irecv(got, 1, MPI_INTEGER, left, 0, MPI_COMM_WORLD, list(2), e)
        call MPI_Send([1, 2], 2, MPI_INTEGER, right, 0, MPI_COMM_WORLD, e)
        call MPI_Waitall(2, list, statuses, code)
        call MPI_Error_class(code, class, e)
        CHECK(class == MPI_ERR_IN_STATUS)
        codes = FIELDS(statuses, MPI_ERROR)
        call MPI_Error_class(codes(2), class, e)
        CHECK(class == MPI_ERR_TRUNCATE)
        call MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_ARE_FATAL, e)
    end subroutine

    subroutine query(extra_state, status, ierror)
        AINT :: extra_state
        STATUS(status)
        integer :: ierror

        CHECK(extra_state == state)
        FIELD(status, MPI_SOURCE) = 11
        FIELD(status, MPI_TAG) = 12
        call MPI_Status_set_elements(status, MPI_REAL, 13, ierror)
        call MPI_Status_set_cancelled(status, .false., ierror)
    end subroutine

    subroutine release(extra_state, ierror)
        AINT :: extra_state
        integer :: ierror

        if (extra_state == state) frees = frees + 1
        ierror = MPI_SUCCESS
    end subroutine

    subroutine cancel(extra_state, complete, ierror)
        AINT :: extra_state
        logical :: complete
        integer :: ierror

        if (extra_state == state) cancels = cancels + merge(10, 1, complete)
        ierror = MPI_SUCCESS
    end subroutine

    subroutine generalized_requests()
        HANDLE(MPI_Request) :: request
        STATUS(status)
        integer :: count

        frees = 0
        cancels = 0
        call MPI_Grequest_start(query, release, cancel, state, request, e)
        call MPI_Cancel(request, e)
        call MPI_Grequest_complete(request, e)
        call MPI_Wait(request, status, e)
        call MPI_Get_count(status, MPI_REAL, count, e)
        CHECK(FIELD(status, MPI_SOURCE) == 11 .and. FIELD(status, MPI_TAG) == 12 .and. count == 13)
        CHECK(frees == 1 .and. cancels == 1)
    end subroutine
end module
