! A call on an array section must do what it would on a contiguous copy. Runs on two ranks.
program sections
    use mpi_f08
    implicit none
    integer, target, asynchronous :: grid(6, 5, 4), other(6, 5, 4)
    integer :: me, peer, cases = 0, i
    type(MPI_Datatype) :: types(6)

    call MPI_Init()
    call MPI_Comm_rank(MPI_COMM_WORLD, me)
    peer = 1 - me
    types(:3) = [MPI_INTEGER, MPI_INTEGER8, MPI_INTEGER2]
    call MPI_Type_contiguous(3, MPI_INTEGER, types(4))
    call MPI_Type_vector(2, 1, 2, MPI_INTEGER, types(5))
    call MPI_Type_indexed(2, [1, 2], [4, 1], MPI_INTEGER, types(6))
    do i = 4, size(types)
        call MPI_Type_commit(types(i))
    end do

    call try(grid(::2, :, :), other(::2, :, :))
    call try(grid(2:5, 2:4, ::3), other(2:5, 2:4, ::3))
    call try(grid(:, 1:3, 2:3), other(:, 1:3, 2:3))
    call try(grid(6:1:-1, 5:1:-2, 4:3:-1), other(6:1:-1, 5:1:-2, 4:3:-1))
    call try(grid(3:3, :, 4:1:-1), other(3:3, :, 4:1:-1))
    call reductions()
    call partitions()
    call components()
    call refusals()
    if (me == 0) print '(a, i0)', 'ok ', cases
    call MPI_Finalize()
contains
    subroutine expect(condition, what)
        logical :: condition
        character(*) :: what
        if (.not. condition) error stop what
    end subroutine

    subroutine fill()
        integer :: n
        grid = reshape([(1000 * me + 65537 * n, n = 1, size(grid))], shape(grid))
        other = grid
    end subroutine

    ! `part` is a section of grid, and `twin` the same of other, which gets the expected values.
    subroutine try(part, twin)
        integer, target, asynchronous :: part(:, :, :), twin(:, :, :)
        integer, asynchronous :: sent(size(part)), got(size(part)), exposed(size(part))
        integer(MPI_ADDRESS_KIND) :: lower, extent
        type(MPI_Request) :: requests(2)
        type(MPI_Status) :: status
        type(MPI_Win) :: win
        integer :: t, count, received

        call MPI_Win_create(exposed, 4_MPI_ADDRESS_KIND * size(part), 4, MPI_INFO_NULL, MPI_COMM_WORLD, win)
        do t = 1, size(types)
            call MPI_Type_get_extent(types(t), lower, extent)
            do count = 0, int((4 * size(part) - lower) / extent)
                cases = cases + 1
                call fill()
                sent = pack(twin, .true.)
                got = sent
                call MPI_Sendrecv(sent, count, types(t), peer, 0, got, count, types(t), peer, 0, &
                                  MPI_COMM_WORLD, status)
                twin = reshape(got, shape(twin))

                call MPI_Irecv(part, int(count, MPI_COUNT_KIND), types(t), peer, 1, MPI_COMM_WORLD, requests(1))
                call MPI_Send(sent, count, types(t), peer, 1, MPI_COMM_WORLD)
                call MPI_Wait(requests(1), status)
                call MPI_Get_count(status, types(t), received)
                call expect(all(grid == other) .and. received == count, 'a receive into a section')

                ! Each has the other's data now, and sends it home.
                call MPI_Isend(part, count, types(t), peer, 2, MPI_COMM_WORLD, requests(2))
                call MPI_Recv(got, count, types(t), peer, 2, MPI_COMM_WORLD, status)
                call MPI_Wait(requests(2), status)
                call expect(all(got == sent), 'a send from a section')

                if (t == 2) cycle ! an element that is in two pieces cannot be summed
                exposed = 0
                call MPI_Win_fence(0, win)
                call MPI_Accumulate(part, count, types(t), peer, 0_MPI_ADDRESS_KIND, count, types(t), MPI_SUM, win)
                call MPI_Win_fence(0, win)
                got = 0
                call MPI_Sendrecv(sent, count, types(t), 0, 0, got, count, types(t), 0, 0, MPI_COMM_SELF, status)
                call expect(all(exposed == got), 'an accumulate from a section')
            end do
        end do
        call MPI_Win_free(win)
    end subroutine

    subroutine reductions()
        type(MPI_Request) :: requests(2)
        integer :: round

        grid = 0
        call MPI_Allreduce_init(grid(1, :, 1), grid(2, 5:1:-1, 1), 4, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, &
                                MPI_INFO_NULL, requests(1))
        do round = 1, 3
            grid(1, :, 1) = [1, 2, 3, 4, 5] * round + me
            call MPI_Start(requests(1))
            ! The reduction leaves this element of its section alone, so a receive may have it.
            call MPI_Sendrecv(round, 1, MPI_INTEGER, peer, 0, grid(2, 1, 1), 1, MPI_INTEGER, peer, 0, &
                              MPI_COMM_WORLD, MPI_STATUS_IGNORE)
            call MPI_Wait(requests(1), MPI_STATUS_IGNORE)
            call expect(all(grid(2, :, 1) == [1, 8, 6, 4, 2] * round + [0, 1, 1, 1, 1]), 'a persistent reduction')
        end do
        call MPI_Request_free(requests(1))

        grid = 0
        call MPI_Iallgatherv(me + 7, 1, MPI_INTEGER, grid(3, :, 2), [1, 1], [4, 1], MPI_INTEGER, &
                             MPI_COMM_WORLD, requests(1))
        call MPI_Wait(requests(1), MPI_STATUS_IGNORE)
        call expect(all(grid(3, :, 2) == [0, 8, 0, 0, 7]) .and. sum(grid) == 15, 'displacements in a section')
    end subroutine

    subroutine partitions()
        type(MPI_Request) :: request

        call fill()
        if (me == 0) then
            call MPI_Psend_init(grid(1:4:3, 1:4, 1), 2, 4_MPI_COUNT_KIND, MPI_INTEGER, 1, 0, MPI_COMM_WORLD, &
                                MPI_INFO_NULL, request)
            call MPI_Start(request)
            call MPI_Pready_range(0, 1, request)
        else
            call MPI_Precv_init(grid(2, 1:2, :), 4, 2_MPI_COUNT_KIND, MPI_INTEGER, 0, 0, MPI_COMM_WORLD, &
                                MPI_INFO_NULL, request)
            call MPI_Start(request)
            other(2, 1:2, :) = other(1:4:3, 1:4, 1) - 1000
        end if
        call MPI_Wait(request, MPI_STATUS_IGNORE)
        call MPI_Request_free(request)
        call expect(all(grid == other), 'partitions of a section')
    end subroutine

    subroutine components()
        type particle
            double precision :: mass
            integer :: label
        end type
        type(particle), target :: particles(3)
        integer, pointer :: labels(:)
        character(3) :: words(5)

        particles = [(particle(me, 10 * me + i), i = 1, 3)]
        labels => particles%label
        call MPI_Bcast(labels, 3, MPI_INTEGER, 1, MPI_COMM_WORLD)
        call expect(all(particles%label == [11, 12, 13]) .and. all(particles%mass == me), 'a component')
        words = merge('abc', '---', me == 0)
        call MPI_Bcast(words(::2), 7, MPI_CHARACTER, 0, MPI_COMM_WORLD)
        call expect(me == 0 .or. all(words == ['abc', '---', 'abc', '---', 'a--']), 'strings')
    end subroutine

    subroutine refusals()
        type(MPI_Request) :: request
        type(MPI_Win) :: win
        type(MPI_Comm) :: comm
        integer :: code, class

        call MPI_Comm_dup(MPI_COMM_SELF, comm)
        call MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN)
        call MPI_Isend(grid(1, :, 1), 6, MPI_INTEGER, 0, 0, comm, request, code)
        call MPI_Error_class(code, class)
        call expect(class == MPI_ERR_COUNT .and. request == MPI_REQUEST_NULL, 'a count beyond the section')
        call MPI_Win_create(grid(1, :, 1), 4_MPI_ADDRESS_KIND, 4, MPI_INFO_NULL, comm, win, code)
        call MPI_Error_class(code, class)
        call expect(class == MPI_ERR_BUFFER, 'a window with gaps')
        call MPI_Comm_free(comm)
    end subroutine
end program
