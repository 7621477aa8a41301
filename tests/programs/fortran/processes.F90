! Spawn's arrays of strings, each list of which ends at a blank one, and ports.
module processes
    use checks
#include "interface.inc"
    private
    public :: test_processes, is_child, report_to_parent
    character(4096) :: program
contains
    subroutine test_processes()
        call get_command_argument(0, program)
        call spawn()
        call spawn_multiple()
        call ports()
    end subroutine

    logical function is_child()
        HANDLE(MPI_Comm) :: parent

        call MPI_Comm_get_parent(parent, e)
        is_child = parent /= MPI_COMM_NULL
    end function

    ! Sends the arguments, each in brackets.
    subroutine report_to_parent()
        HANDLE(MPI_Comm) :: parent
        character(64) :: report, word
        integer :: i, length

        report = ''
        do i = 1, command_argument_count()
            call get_command_argument(i, word, length)
            report = trim(report)//'['//word(:length)//']'
        end do
        call MPI_Comm_get_parent(parent, e)
        call MPI_Send(report, 64, MPI_CHARACTER, 0, 0, parent, e)
        call MPI_Comm_disconnect(parent, e)
    end subroutine

    subroutine expect(children, reports)
        HANDLE(MPI_Comm) :: children
        character(*) :: reports(:)
        character(64) :: report
        integer :: i

        do i = 1, merge(size(reports), 0, me == 0)
            call MPI_Recv(report, 64, MPI_CHARACTER, i - 1, 0, children, MPI_STATUS_IGNORE, e)
            CHECK(report == reports(i))
        end do
        call MPI_Comm_disconnect(children, e)
        CHECK(children == MPI_COMM_NULL)
    end subroutine

    subroutine spawn()
        HANDLE(MPI_Comm) :: children
        character(8) :: arguments(4)
        integer :: codes(2)

        arguments = [character(8) :: 'one', ' t w o', '', 'unseen']
#ifdef F08
        ! MPICH leaves the leading blank.
        if (on_mpich) arguments(2) = adjustl(arguments(2))
#endif
        codes = -1
        call MPI_Comm_spawn(program, arguments, 1, MPI_INFO_NULL, 0, MPI_COMM_WORLD, children, &
                            codes, e)
        CHECK(all(codes == [MPI_SUCCESS, -1]))
        call expect(children, ['[one][t w o]'])
        call MPI_Comm_spawn(program, MPI_ARGV_NULL, 1, MPI_INFO_NULL, 0, MPI_COMM_WORLD, children, &
                            MPI_ERRCODES_IGNORE, e)
        call expect(children, [' '])
    end subroutine

    ! The first index of the arguments is the command's.
    subroutine spawn_multiple()
        HANDLE(MPI_Comm) :: children
        character(5) :: arguments(2, 3)
        integer :: codes(2)

        arguments(1, :) = [character(5) :: 'a', 'bcdef', '']
        arguments(2, :) = [character(5) :: 'g', '', '']
        call MPI_Comm_spawn_multiple(2, [program, program], arguments, [1, 1], &
                                     [MPI_INFO_NULL, MPI_INFO_NULL], 0, MPI_COMM_WORLD, children, &
                                     MPI_ERRCODES_IGNORE, e)
        call expect(children, [character(10) :: '[a][bcdef]', '[g]'])
        codes = -1
        call MPI_Comm_spawn_multiple(2, [program, program], MPI_ARGVS_NULL, [1, 1], &
                                     [MPI_INFO_NULL, MPI_INFO_NULL], 0, MPI_COMM_WORLD, children, &
                                     codes, e)
        CHECK(all(codes == MPI_SUCCESS))
        call expect(children, [' ', ' '])
    end subroutine

    subroutine ports()
        HANDLE(MPI_Comm) :: other
        character(MPI_MAX_PORT_NAME) :: port

        port = repeat('x', len(port))
        if (me == 0) then
            call MPI_Open_port(MPI_INFO_NULL, port, e)
            call MPI_Publish_name('fortran  ', MPI_INFO_NULL, port, e)
        end if
        call MPI_Barrier(MPI_COMM_WORLD, e)
        if (me == 0) then
            call MPI_Comm_accept(port, MPI_INFO_NULL, 0, MPI_COMM_SELF, other, e)
            call MPI_Unpublish_name('fortran', MPI_INFO_NULL, port, e)
            call MPI_Close_port(port, e)
        else if (me == 1) then
            call MPI_Lookup_name('fortran ', MPI_INFO_NULL, port, e)
            call MPI_Comm_connect(port, MPI_INFO_NULL, 0, MPI_COMM_SELF, other, e)
        else
            return
        end if
        CHECK(len_trim(port) < len(port) .and. index(port, achar(0)) == 0)
        call MPI_Comm_disconnect(other, e)
    end subroutine
end module
