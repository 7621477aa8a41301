! What passes between Fortran and C (c_side.c), and sentinels in a shared library.
module languages
    use checks
#include "interface.inc"
    private
    public :: test_languages
    AINT, parameter :: big = 2_MPI_ADDRESS_KIND**40 + 3
contains
    subroutine test_languages()
        integer :: total, tag

        call handles_and_statuses()
        call attributes()
        total = 3
        call use_sentinels(total, tag)
        CHECK(total == 3 * ranks .and. tag /= 78)
    end subroutine

    subroutine handles_and_statuses()
        HANDLE(MPI_Comm) :: comm
        HANDLE(MPI_Request) :: request
        HANDLE(MPI_File) :: file
        STATUS(status)
        integer, volatile :: number
        integer :: count, mode

        number = 2
        call c_sum(VALUE_OF(MPI_COMM_WORLD), VALUE_OF(MPI_INTEGER), VALUE_OF(MPI_SUM), number)
        CHECK(number == 2 * ranks)
        call c_start_receive(VALUE_OF(comm), VALUE_OF(request), number)
        call MPI_Send(31, 1, MPI_INTEGER, 0, 6, comm, e)
        call MPI_Wait(request, status, e)
        call MPI_Comm_free(comm, e)
        call c_change_status(status)
        call MPI_Get_count(status, MPI_INTEGER, count, e)
        CHECK(number == 31 .and. count == 2 .and. FIELD(status, MPI_TAG) == 7)
#ifndef F08
        call c_are_ignored(MPI_STATUS_IGNORE, MPI_STATUSES_IGNORE, count)
        CHECK(count == 1)
#elif STANDARD >= 40
        call c_are_ignored_f08(MPI_STATUS_IGNORE, MPI_STATUSES_IGNORE, count)
        CHECK(count == 1)
#endif
        mode = MPI_MODE_CREATE + MPI_MODE_WRONLY + MPI_MODE_DELETE_ON_CLOSE
        call MPI_File_open(MPI_COMM_WORLD, 'crossing', mode, MPI_INFO_NULL, file, e)
        call c_file_mode(VALUE_OF(file), count)
        CHECK(count == mode)
        call MPI_File_close(file, e)
    end subroutine

    subroutine copy_doubled(comm, keyval, extra_state, old, new, flag, ierror)
        HANDLE(MPI_Comm) :: comm
        integer :: keyval, ierror
        AINT :: extra_state, old, new
        logical :: flag

        new = 2 * old
        flag = .true.
        ierror = MPI_SUCCESS
    end subroutine

    subroutine attributes()
        HANDLE(MPI_Comm) :: copy
        integer :: key
        AINT :: value, address
        logical :: flag

        call c_create_keyval(key)
        call c_set_attribute(key, ranks)
        call MPI_Comm_get_attr(MPI_COMM_SELF, key, value, flag, e)
        call MPI_Get_address(ranks, address, e)
        CHECK(flag .and. value == address)
        call MPI_Comm_set_attr(MPI_COMM_SELF, key, big, e)
        call c_get_attribute(key, 0, value)
        CHECK(value == big)
#ifndef F08
        call MPI_Attr_put(MPI_COMM_SELF, key, -4, e)
        call c_get_attribute(key, 1, value)
        CHECK(value == -4)
#endif
        call MPI_Comm_delete_attr(MPI_COMM_SELF, key, e)
        call MPI_Comm_free_keyval(key, e)

        ! A callback is called in its own language, whichever made the call.
        call MPI_Comm_create_keyval(copy_doubled, MPI_COMM_NULL_DELETE_FN, key, big, e)
        call MPI_Comm_set_attr(MPI_COMM_SELF, key, big, e)
        call c_duplicate_self(VALUE_OF(copy))
        call MPI_Comm_get_attr(copy, key, value, flag, e)
        CHECK(flag .and. value == 2 * big)
        call MPI_Comm_free(copy, e)
        call MPI_Comm_delete_attr(MPI_COMM_SELF, key, e)
        call MPI_Comm_free_keyval(key, e)
    end subroutine
end module
