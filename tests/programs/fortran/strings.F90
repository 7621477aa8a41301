! Strings go in without their trailing blanks, and come out padded with blanks.
module strings
    use checks
#include "interface.inc"
    private
    public :: test_strings
contains
    subroutine test_strings()
        call names()
        call environment()
        call info_objects()
        call error_strings()
    end subroutine

    logical function is_padded(text, length)
        character(*) :: text
        integer :: length

        is_padded = length > 0 .and. len_trim(text) <= length .and. index(text, achar(0)) == 0
    end function

    subroutine names()
        HANDLE(MPI_Comm) :: comm
        character(MPI_MAX_OBJECT_NAME) :: name
        integer :: length

        name = repeat('x', len(name))
        call MPI_Comm_get_name(MPI_COMM_WORLD, name, length, e)
        CHECK(name == 'MPI_COMM_WORLD' .and. length == 14)
        call MPI_Type_get_name(MPI_REAL, name, length, e)
        CHECK(name == 'MPI_REAL' .and. length == 8)
        call MPI_Comm_dup(MPI_COMM_SELF, comm, e)
        name = 'two words'
        call MPI_Comm_set_name(comm, name, e)
        call MPI_Comm_get_name(comm, name, length, e)
        CHECK(name == 'two words' .and. length == 9)
        call MPI_Comm_set_name(comm, name(:3), e)
        call MPI_Comm_get_name(comm, name, length, e)
        CHECK(name == 'two' .and. length == 3)
        call MPI_Comm_set_name(comm, '   ', e)
        call MPI_Comm_get_name(comm, name, length, e)
        CHECK(name == '' .and. length == 0)
        call MPI_Comm_free(comm, e)
    end subroutine

    subroutine environment()
        character(MPI_MAX_PROCESSOR_NAME) :: host
        character(MPI_MAX_LIBRARY_VERSION_STRING) :: library
        integer :: length, version, subversion

        host = repeat('x', len(host))
        call MPI_Get_processor_name(host, length, e)
        CHECK(is_padded(host, length) .and. len_trim(host) == length)
        library = repeat('x', len(library))
        call MPI_Get_library_version(library, length, e)
        CHECK(is_padded(library, length))
        version = -1
        subversion = -1
        call MPI_Get_version(version, subversion, e)
        if (index(library, 'Pando') == 1) then ! whichever header the program was built with
            CHECK(version == 4 .and. subversion == 1)
        else
            CHECK(version >= MPI_VERSION .and. subversion >= 0)
        end if
    end subroutine

    ! Keys and values also lose their leading blanks.
    subroutine info_objects()
        HANDLE(MPI_Info) :: info
        character(MPI_MAX_INFO_KEY) :: key
        character(12) :: value
        integer :: length
        logical :: flag

        call MPI_Info_create(info, e)
        call MPI_Info_set(info, '  colour  ', '  dark red  ', e)
        call MPI_Info_get_valuelen(info, 'colour', length, flag, e)
        CHECK(is_true(flag) .and. length == 8)
        value = repeat('x', 12)
        call MPI_Info_get(info, ' colour ', 12, value, flag, e)
        CHECK(is_true(flag) .and. value == 'dark red')
        value = repeat('x', 12)
        call MPI_Info_get(info, 'colour', 8, value(:8), flag, e)
        CHECK(value == 'dark redxxxx')
        call MPI_Info_get(info, 'absent', 12, value, flag, e)
        CHECK(.not. flag .and. value == 'dark redxxxx')
        key = repeat('x', len(key))
        call MPI_Info_get_nthkey(info, 0, key, e)
        CHECK(key == 'colour')
#if STANDARD >= 40 || OMPI >= 5
        ! Unlike C's, this length has no room for a terminator.
        length = 12
        call MPI_Info_get_string(info, 'colour', length, value, flag, e)
        CHECK(is_true(flag) .and. length == 8 .and. value == 'dark red')
        length = 0
        value = 'untouched'
        call MPI_Info_get_string(info, 'colour', length, value, flag, e)
        CHECK(length == 8 .and. value == 'untouched')
        length = 3
        call MPI_Info_get_string(info, 'colour', length, value(:3), flag, e)
        CHECK(length == 8 .and. value == 'darouched')
#endif
        call MPI_Info_delete(info, key, e)
        call MPI_Info_get_nkeys(info, length, e)
        call MPI_Info_free(info, e)
        CHECK(length == 0 .and. info == MPI_INFO_NULL)
    end subroutine

    subroutine error_strings()
        character(MPI_MAX_ERROR_STRING) :: text
        integer :: class, code, length, found

        text = repeat('x', len(text))
        call MPI_Error_string(MPI_ERR_RANK, text, length, e)
        CHECK(is_padded(text, length))
        call MPI_Add_error_class(class, e)
        call MPI_Add_error_code(class, code, e)
        call MPI_Add_error_string(code, 'out of tea   ', e)
        call MPI_Error_string(code, text, length, e)
        call MPI_Error_class(code, found, e)
        CHECK(text == 'out of tea' .and. length == 10 .and. found == class)
    end subroutine
end module
