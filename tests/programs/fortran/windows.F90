! One-sided communication, and memory that MPI allocates.
module windows
    use, intrinsic :: iso_c_binding
    use checks
#include "interface.inc"
    private
    public :: test_windows
#ifdef MPIF_H
#define POINTER AINT
#else
#define POINTER type(c_ptr)
#endif
    AINT, parameter :: first = 0, second = 1
contains
    subroutine test_windows()
        call allocated_memory()
        call accesses()
        call shared_memory()
        call dynamic()
    end subroutine

    subroutine allocated_memory()
        POINTER :: base
        integer, pointer :: numbers(:)

        call MPI_Alloc_mem(400_MPI_ADDRESS_KIND, MPI_INFO_NULL, base, e)
        call c_f_pointer(transfer(base, c_null_ptr), numbers, [100])
        numbers = upto(100)
        CHECK(sum(numbers) == 5050)
        call MPI_Free_mem(numbers, e)
#ifdef USE_MPI
        block
            AINT :: address

            address = 0
            call MPI_Alloc_mem(4_MPI_ADDRESS_KIND, MPI_INFO_NULL, address, e)
            CHECK(address /= 0)
            call c_f_pointer(transfer(address, c_null_ptr), numbers, [1])
            call MPI_Free_mem(numbers, e)
        end block
#endif
    end subroutine

    subroutine accesses()
        HANDLE(MPI_Win) :: win
        HANDLE(MPI_Request) :: request
        POINTER :: base
        integer, pointer, volatile :: memory(:)
        integer, volatile :: got(2)
        character(MPI_MAX_OBJECT_NAME) :: name
        integer :: length

        call MPI_Win_allocate(16_MPI_ADDRESS_KIND, 4, MPI_INFO_NULL, MPI_COMM_WORLD, base, win, e)
        call c_f_pointer(transfer(base, c_null_ptr), memory, [4])
        memory = 100
        call MPI_Win_fence(MPI_MODE_NOPRECEDE, win, e)
        call MPI_Put(me, 1, MPI_INTEGER, right, first, 1, MPI_INTEGER, win, e)
        call MPI_Accumulate(ranks, 1, MPI_INTEGER, right, second, 1, MPI_INTEGER, MPI_SUM, win, e)
        call MPI_Win_fence(MPI_MODE_NOSUCCEED, win, e)
        CHECK(all(memory == [left, 100 + ranks, 100, 100]))
        call MPI_Barrier(MPI_COMM_WORLD, e)

        call MPI_Win_lock(MPI_LOCK_EXCLUSIVE, right, 0, win, e)
        call MPI_Compare_and_swap(-1, me, got(1), MPI_INTEGER, right, first, win, e)
        call MPI_Fetch_and_op(7, got(2), MPI_INTEGER, right, second, MPI_REPLACE, win, e)
        call MPI_Win_flush(right, win, e)
        CHECK(all(got == [me, 100 + ranks]))
        call MPI_Rget(got, 2, MPI_INTEGER, right, first, 2, MPI_INTEGER, win, request, e)
        call MPI_Wait(request, MPI_STATUS_IGNORE, e)
        CHECK(all(got == [-1, 7]))
        call MPI_Win_unlock(right, win, e)

        call MPI_Win_set_name(win, 'bay  ', e)
        call MPI_Win_get_name(win, name, length, e)
        call MPI_Win_free(win, e)
        CHECK(name == 'bay' .and. length == 3 .and. win == MPI_WIN_NULL)
    end subroutine

    subroutine shared_memory()
        HANDLE(MPI_Comm) :: host
        HANDLE(MPI_Win) :: win
        POINTER :: base
        integer, pointer, volatile :: memory
        AINT :: bytes
        integer :: rank, unit

        call MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, host, e)
        call MPI_Comm_rank(host, rank, e)
        call MPI_Win_allocate_shared(4_MPI_ADDRESS_KIND, 4, MPI_INFO_NULL, host, base, win, e)
        call c_f_pointer(transfer(base, c_null_ptr), memory)
        memory = 50 + rank
        call MPI_Win_fence(0, win, e)
        call MPI_Win_shared_query(win, 0, bytes, unit, base, e)
        call c_f_pointer(transfer(base, c_null_ptr), memory)
        CHECK(bytes == 4 .and. unit == 4 .and. memory == 50)
        call MPI_Win_free(win, e)
        call MPI_Comm_free(host, e)
    end subroutine

    subroutine dynamic()
        HANDLE(MPI_Win) :: win
        HANDLE(MPI_Group) :: world
        integer, volatile :: memory
        AINT :: address
        logical :: flag

        call MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, win, e)
        call MPI_Win_attach(win, memory, 4_MPI_ADDRESS_KIND, e)
        call MPI_Get_address(memory, address, e)
        call MPI_Sendrecv_replace(address, 1, MPI_AINT, left, 0, right, 0, MPI_COMM_WORLD, &
                                  MPI_STATUS_IGNORE, e)
        call MPI_Win_get_group(win, world, e)
        call MPI_Win_post(world, 0, win, e)
        call MPI_Win_start(world, 0, win, e)
        call MPI_Put(me, 1, MPI_INTEGER, right, address, 1, MPI_INTEGER, win, e)
        call MPI_Win_complete(win, e)
        flag = .false.
        do while (.not. flag)
            call MPI_Win_test(win, flag, e)
        end do
        CHECK(memory == left)
        call MPI_Win_detach(win, memory, e)
        call MPI_Group_free(world, e)
        call MPI_Win_free(win, e)
    end subroutine
end module
