! Attributes, with the program's callbacks and the predefined ones.
module attributes
    use checks
#include "interface.inc"
    private
    public :: test_attributes
    AINT, parameter :: big = 2_MPI_ADDRESS_KIND**40, state = big + 7
    AINT :: deleted
    integer :: key, owner
contains
    subroutine test_attributes()
        call predefined()
        call of_communicators()
        call of_datatypes()
        call of_windows()
#ifndef F08
        call of_mpi_1()
#endif
    end subroutine

    ! Fortran gets the value where C gets its address.
    subroutine predefined()
        AINT :: value
        logical :: flag

        call MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, value, flag, e)
        CHECK(is_true(flag) .and. value >= 32767 .and. value <= huge(0))
        call MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_WTIME_IS_GLOBAL, value, flag, e)
        CHECK(flag .and. (value == 0 .or. value == 1))
        call MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_IO, value, flag, e)
        CHECK(flag .and. value == MPI_ANY_SOURCE)
        call MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_APPNUM, value, flag, e)
        CHECK(flag .and. value == 0)
    end subroutine

    subroutine copy_comm(comm, keyval, extra_state, old, new, flag, ierror)
        HANDLE(MPI_Comm) :: comm
        integer :: keyval, ierror
        AINT :: extra_state, old, new
        logical :: flag

        CHECK(VALUE_OF(comm) == owner .and. keyval == key .and. extra_state == state)
        new = old + 1
        flag = old /= 0
        ierror = MPI_SUCCESS
    end subroutine

    subroutine delete_comm(comm, keyval, value, extra_state, ierror)
        HANDLE(MPI_Comm) :: comm
        integer :: keyval, ierror
        AINT :: value, extra_state

        CHECK(VALUE_OF(comm) == owner .and. keyval == key .and. extra_state == state)
        deleted = value
        ierror = MPI_SUCCESS
    end subroutine

    subroutine of_communicators()
        HANDLE(MPI_Comm) :: copy
        integer :: copied, dropped
        AINT :: value
        logical :: flag

        call MPI_Comm_create_keyval(copy_comm, delete_comm, key, state, e)
        call MPI_Comm_create_keyval(MPI_COMM_DUP_FN, MPI_COMM_NULL_DELETE_FN, copied, state, e)
        call MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, MPI_COMM_NULL_DELETE_FN, dropped, state, e)
        call MPI_Comm_set_attr(MPI_COMM_SELF, key, big, e)
        call MPI_Comm_set_attr(MPI_COMM_SELF, copied, -big, e)
        call MPI_Comm_set_attr(MPI_COMM_SELF, dropped, big, e)
        owner = VALUE_OF(MPI_COMM_SELF)
        call MPI_Comm_dup(MPI_COMM_SELF, copy, e)
        call MPI_Comm_get_attr(copy, key, value, flag, e)
        CHECK(is_true(flag) .and. value == big + 1)
        call MPI_Comm_get_attr(copy, copied, value, flag, e)
        CHECK(flag .and. value == -big)
        call MPI_Comm_get_attr(copy, dropped, value, flag, e)
        CHECK(.not. flag)
        owner = VALUE_OF(copy)
        call MPI_Comm_free(copy, e)
        CHECK(deleted == big + 1)

        owner = VALUE_OF(MPI_COMM_SELF)
        call MPI_Comm_set_attr(MPI_COMM_SELF, key, 0_MPI_ADDRESS_KIND, e)
        CHECK(deleted == big)
        call MPI_Comm_dup(MPI_COMM_SELF, copy, e)
        call MPI_Comm_get_attr(copy, key, value, flag, e)
        CHECK(.not. flag)
        call MPI_Comm_free(copy, e)
        call MPI_Comm_delete_attr(MPI_COMM_SELF, key, e)
        call MPI_Comm_delete_attr(MPI_COMM_SELF, copied, e)
        call MPI_Comm_delete_attr(MPI_COMM_SELF, dropped, e)
        call MPI_Comm_free_keyval(key, e)
        call MPI_Comm_free_keyval(copied, e)
        call MPI_Comm_free_keyval(dropped, e)
        CHECK(deleted == 0 .and. key == MPI_KEYVAL_INVALID)
    end subroutine

    subroutine delete_type(datatype, keyval, value, extra_state, ierror)
        HANDLE(MPI_Datatype) :: datatype
        integer :: keyval, ierror
        AINT :: value, extra_state

        CHECK(VALUE_OF(datatype) == owner .and. keyval == key .and. extra_state == state)
        deleted = value
        ierror = MPI_SUCCESS
    end subroutine

    subroutine of_datatypes()
        HANDLE(MPI_Datatype) :: pair, copy
        AINT :: value
        logical :: flag

        call MPI_Type_create_keyval(MPI_TYPE_DUP_FN, delete_type, key, state, e)
        call MPI_Type_contiguous(2, MPI_REAL, pair, e)
        call MPI_Type_set_attr(pair, key, big + 2, e)
        call MPI_Type_dup(pair, copy, e)
        call MPI_Type_get_attr(copy, key, value, flag, e)
        CHECK(flag .and. value == big + 2)
        owner = VALUE_OF(copy)
        call MPI_Type_free(copy, e)
        CHECK(deleted == big + 2)
        owner = VALUE_OF(pair)
        call MPI_Type_free(pair, e)
        call MPI_Type_free_keyval(key, e)
    end subroutine

    subroutine delete_win(win, keyval, value, extra_state, ierror)
        HANDLE(MPI_Win) :: win
        integer :: keyval, ierror
        AINT :: value, extra_state

        CHECK(VALUE_OF(win) == owner .and. keyval == key .and. extra_state == state)
        deleted = value
        ierror = MPI_SUCCESS
    end subroutine

    subroutine of_windows()
        HANDLE(MPI_Win) :: win
        integer, save :: memory(5)
        AINT :: value, address
        logical :: flag

        call MPI_Win_create(memory, 20_MPI_ADDRESS_KIND, 4, MPI_INFO_NULL, MPI_COMM_WORLD, win, e)
        call MPI_Get_address(memory, address, e)
        call MPI_Win_get_attr(win, MPI_WIN_BASE, value, flag, e)
        CHECK(flag .and. value == address)
        call MPI_Win_get_attr(win, MPI_WIN_SIZE, value, flag, e)
        CHECK(flag .and. value == 20)
        call MPI_Win_get_attr(win, MPI_WIN_DISP_UNIT, value, flag, e)
        CHECK(flag .and. value == 4)
        call MPI_Win_get_attr(win, MPI_WIN_CREATE_FLAVOR, value, flag, e)
        CHECK(flag .and. value == MPI_WIN_FLAVOR_CREATE)
        call MPI_Win_create_keyval(MPI_WIN_NULL_COPY_FN, delete_win, key, state, e)
        call MPI_Win_set_attr(win, key, big + 3, e)
        owner = VALUE_OF(win)
        call MPI_Win_free(win, e)
        CHECK(deleted == big + 3)
        call MPI_Win_free_keyval(key, e)
    end subroutine

#ifndef F08
    ! MPI-1's values and states are plain integers.
    subroutine copy_small(comm, keyval, extra_state, old, new, flag, ierror)
        integer :: comm, keyval, extra_state, old, new, ierror
        logical :: flag

        new = old - extra_state
        flag = .true.
        ierror = MPI_SUCCESS
    end subroutine

    subroutine of_mpi_1()
        integer :: copy, small(2)
        AINT :: value
        logical :: flag

        small = 9
        call MPI_Attr_get(MPI_COMM_WORLD, MPI_TAG_UB, small(1), flag, e)
        CHECK(flag .and. small(1) >= 32767 .and. small(2) == 9)
        call MPI_Keyval_create(copy_small, MPI_NULL_DELETE_FN, key, 10, e)
        call MPI_Attr_put(MPI_COMM_SELF, key, -5, e)
        call MPI_Comm_get_attr(MPI_COMM_SELF, key, value, flag, e)
        CHECK(flag .and. value == -5)
        call MPI_Comm_dup(MPI_COMM_SELF, copy, e)
        call MPI_Attr_get(copy, key, small(1), flag, e)
        CHECK(flag .and. all(small == [-15, 9]))
        call MPI_Comm_free(copy, e)
        call MPI_Attr_delete(MPI_COMM_SELF, key, e)
        call MPI_Keyval_free(key, e)
    end subroutine
#endif
end module
