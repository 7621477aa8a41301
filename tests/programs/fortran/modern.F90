! What the modules add: keywords, MPI_SIZEOF, handle types, optional ierror and large counts.
module modern
    use, intrinsic :: iso_c_binding
    use checks
#include "interface.inc"
    private
    public :: test_modern
contains
    subroutine test_modern()
#ifndef MPIF_H
        call keywords_and_sizes()
#endif
#if defined F08 || (defined USE_MPI && STANDARD >= 41)
        call handle_types()
#endif
#ifdef F08
        call without_ierror()
#if STANDARD >= 41
        call large_counts()
#endif
#endif
    end subroutine

#ifndef MPIF_H
    subroutine keywords_and_sizes()
        integer :: got, bytes(4)
        integer(2) :: short
        double precision :: row(3)
        complex :: z

        call MPI_Comm_size(ierror=e, size=got, comm=MPI_COMM_WORLD)
        CHECK(got == ranks)
#if !(defined USE_MPI && MPICH == 4)
        call MPI_Allreduce(recvbuf=got, sendbuf=2, op=MPI_SUM, datatype=MPI_INTEGER, count=1, &
                           comm=MPI_COMM_WORLD, ierror=e)
        CHECK(got == 2 * ranks)
#endif
        call MPI_Sizeof(short, bytes(1), e)
        call MPI_Sizeof(row, bytes(2), e)
        call MPI_Sizeof(z, bytes(3), e)
        call MPI_Sizeof(1.0, bytes(4), e)
        CHECK(all(bytes == [2, 8, 8, 4]))
    end subroutine
#endif

#if defined F08 || (defined USE_MPI && STANDARD >= 41)
    subroutine handle_types()
        type(MPI_Comm) :: world, self
        type(MPI_Datatype) :: one, other
        class(*), allocatable :: anything

        world%MPI_VAL = VALUE_OF(MPI_COMM_WORLD)
        self%MPI_VAL = VALUE_OF(MPI_COMM_SELF)
        CHECK(world == world .and. world /= self .and. .not. (world .eq. self))
        one%MPI_VAL = VALUE_OF(MPI_REAL)
        other = one
        CHECK(one == other .and. .not. (one .ne. other))
        ! This needs the type's table of virtual functions.
        allocate (anything, source=self)
        CHECK(storage_size(anything) == 32 .and. transfer(anything, 0) == self%MPI_VAL)
    end subroutine
#endif

#ifdef F08
    subroutine without_ierror()
        type(MPI_Request) :: request
        type(MPI_Status) :: status
        character(MPI_MAX_OBJECT_NAME) :: name
        integer, asynchronous :: got
        integer :: length

        call MPI_Irecv(got, 1, MPI_INTEGER, left, 3, MPI_COMM_WORLD, request)
        call MPI_Send(me, 1, MPI_INTEGER, right, 3, MPI_COMM_WORLD)
        call MPI_Wait(request, status)
#if MPICH < 5
        ! MPICH 5's library lacks this.
        call MPI_F_sync_reg(got)
#endif
        CHECK(got == left .and. status%MPI_TAG == 3)
        call MPI_Comm_get_name(MPI_COMM_SELF, name, length)
        CHECK(name == 'MPI_COMM_SELF')
#if STANDARD >= 40
        block
            integer :: old(MPI_STATUS_SIZE)
            type(MPI_Status) :: back

            call MPI_Status_f082f(status, old)
            CHECK(old(MPI_SOURCE) == left .and. old(MPI_TAG) == 3)
            call MPI_Status_f2f08(old, back)
            call MPI_Get_count(back, MPI_INTEGER, length)
            CHECK(back%MPI_SOURCE == left .and. length == 1)
        end block
#endif
    end subroutine

#if STANDARD >= 41
    subroutine add_large(first_address, second_address, count, datatype)
        type(c_ptr), value :: first_address, second_address
        integer(MPI_COUNT_KIND) :: count
        type(MPI_Datatype) :: datatype
        integer, pointer :: first(:), second(:)

        call c_f_pointer(first_address, first, [count])
        call c_f_pointer(second_address, second, [count])
        CHECK(datatype == MPI_INTEGER)
        second = first + second
    end subroutine

    subroutine large_counts()
        integer(MPI_COUNT_KIND), parameter :: one = 1, many = 3 * 2_MPI_COUNT_KIND**31
        integer(MPI_COUNT_KIND) :: count, counts(ranks)
        type(MPI_Datatype) :: long
        type(MPI_Status) :: status
        type(MPI_Op) :: op
        integer :: got(ranks), small

        call MPI_Type_contiguous(many, MPI_BYTE, long)
        call MPI_Type_size(long, count)
        call MPI_Type_size(long, small)
        CHECK(count == many .and. small == MPI_UNDEFINED)
        call MPI_Type_free(long)
        call MPI_Sendrecv(me, one, MPI_INTEGER, right, 0, got, one, MPI_INTEGER, left, 0, &
                          MPI_COMM_WORLD, status)
        call MPI_Get_count(status, MPI_INTEGER, count)
        CHECK(got(1) == left .and. count == 1)
        counts = 1
        call MPI_Allgatherv(me, one, MPI_INTEGER, got, counts, &
                            int(ranks - upto(ranks), MPI_ADDRESS_KIND), MPI_INTEGER, MPI_COMM_WORLD)
        CHECK(all(got == ranks - upto(ranks)))
        call MPI_Op_create_c(add_large, .true., op)
        call MPI_Allreduce(2, small, one, MPI_INTEGER, op, MPI_COMM_WORLD)
        CHECK(small == 2 * ranks)
        call MPI_Op_free(op)
    end subroutine
#endif
#endif
end module
