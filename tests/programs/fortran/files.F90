! MPI-IO, whose handles are pointers in C, and a data representation written in Fortran.
module files
    use, intrinsic :: iso_c_binding
    use checks
#include "interface.inc"
    private
    public :: test_files
#define OFFSET integer(MPI_OFFSET_KIND)
    OFFSET, parameter :: start = 0
    AINT, parameter :: state = 2_MPI_ADDRESS_KIND**42
#if defined USE_MPI && MPICH == 4 && STANDARD < 41
    external :: MPI_CONVERSION_FN_NULL
#endif
contains
    subroutine test_files()
        call accesses()
        call failure()
        ! MPICH refuses conversion functions, with MPI_ERR_CONVERSION.
        if (.not. on_mpich) call representation()
    end subroutine

    subroutine accesses()
        HANDLE(MPI_File) :: file
        HANDLE(MPI_Datatype) :: etype, filetype
        HANDLE(MPI_Request) :: request
        STATUS(status)
        character(MPI_MAX_DATAREP_STRING) :: datarep
        integer, volatile :: got(ranks)
        OFFSET :: place
        integer :: count
        logical :: flag

        call MPI_File_open(MPI_COMM_WORLD, 'a file   ', MPI_MODE_CREATE + MPI_MODE_RDWR, &
                           MPI_INFO_NULL, file, e)
        inquire (file='a file', exist=flag)
        CHECK(e == MPI_SUCCESS .and. flag .and. file /= MPI_FILE_NULL)
        call MPI_File_set_errhandler(file, MPI_ERRORS_ARE_FATAL, e)
        call MPI_File_set_atomicity(file, .true., e)
        call MPI_File_get_atomicity(file, flag, e)
        CHECK(is_true(flag))
        call MPI_File_set_view(file, start + 8, MPI_INTEGER, MPI_INTEGER, 'native  ', MPI_INFO_NULL, e)
        datarep = repeat('x', len(datarep))
        call MPI_File_get_view(file, place, etype, filetype, datarep, e)
        CHECK(place == 8 .and. etype == MPI_INTEGER .and. datarep == 'native')
        call MPI_File_write_at_all(file, start + me, me + 1, 1, MPI_INTEGER, MPI_STATUS_IGNORE, e)
        call MPI_Barrier(MPI_COMM_WORLD, e)
        call MPI_File_read(file, got, ranks, MPI_INTEGER, status, e)
        call MPI_Get_count(status, MPI_INTEGER, count, e)
        CHECK(all(got == upto(ranks)) .and. count == ranks)
        call MPI_File_get_size(file, place, e)
        CHECK(place == 8 + 4 * ranks)
        call MPI_File_iread_at(file, start + right, got, 1, MPI_INTEGER, request, e)
        call MPI_Wait(request, status, e)
        CHECK(got(1) == right + 1)
        call MPI_File_read_at_all_begin(file, start + left, got, 1, MPI_INTEGER, e)
        call MPI_File_read_at_all_end(file, got, status, e)
        CHECK(got(1) == left + 1)
        call MPI_File_seek(file, 2_MPI_OFFSET_KIND**33, MPI_SEEK_SET, e)
        call MPI_File_get_position(file, place, e)
        CHECK(place == 2_MPI_OFFSET_KIND**33)
        call MPI_File_close(file, e)
        CHECK(file == MPI_FILE_NULL)
        call MPI_Barrier(MPI_COMM_WORLD, e)
        if (me == 0) call MPI_File_delete('a file ', MPI_INFO_NULL, e)
        CHECK(e == MPI_SUCCESS)
    end subroutine

    subroutine failure()
        HANDLE(MPI_File) :: file
        integer :: code, class

        call MPI_File_open(MPI_COMM_SELF, 'absent', MPI_MODE_RDONLY, MPI_INFO_NULL, file, code)
        call MPI_Error_class(code, class, e)
        CHECK(class == MPI_ERR_NO_SUCH_FILE)
    end subroutine

    subroutine extent_in_file(datatype, extent, extra_state, ierror)
        HANDLE(MPI_Datatype) :: datatype
        AINT :: extent, extra_state
        integer :: ierror

        CHECK(datatype == MPI_INTEGER .and. extra_state == state)
        extent = 4
        ierror = MPI_SUCCESS
    end subroutine

#ifdef F08
    subroutine write_negated(user_address, datatype, count, file_address, position, extra_state, ierror)
        type(c_ptr), value :: user_address, file_address
        integer, pointer :: user(:), stored(:)
#else
    subroutine write_negated(user, datatype, count, stored, position, extra_state, ierror)
        integer :: user(*), stored(*)
#endif
        HANDLE(MPI_Datatype) :: datatype
        integer :: count, ierror
        OFFSET :: position
        AINT :: extra_state

#ifdef F08
        call c_f_pointer(user_address, user, [position + count])
        call c_f_pointer(file_address, stored, [count])
#endif
        CHECK(datatype == MPI_INTEGER .and. extra_state == state)
        stored(:count) = -user(position + 1:position + count)
        ierror = MPI_SUCCESS
    end subroutine

    subroutine representation()
        HANDLE(MPI_File) :: file
        integer :: got(2)

        call MPI_Register_datarep('negated ', MPI_CONVERSION_FN_NULL, write_negated, &
                                  extent_in_file, state, e)
        CHECK(e == MPI_SUCCESS)
        call MPI_File_open(MPI_COMM_WORLD, 'negated', MPI_MODE_CREATE + MPI_MODE_RDWR + &
                           MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL, file, e)
        call MPI_File_set_view(file, start + 8 * me, MPI_INTEGER, MPI_INTEGER, 'negated', &
                               MPI_INFO_NULL, e)
        call MPI_File_write_at(file, start, [1, 2], 2, MPI_INTEGER, MPI_STATUS_IGNORE, e)
        call MPI_File_read_at(file, start, got, 2, MPI_INTEGER, MPI_STATUS_IGNORE, e)
        CHECK(all(got == [-1, -2]))
        call MPI_File_close(file, e)
    end subroutine
end module
