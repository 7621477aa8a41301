! Runs the chapters that the arguments name, or all of them.
program suite
    use checks
    use messages
    use requests
    use collectives
    use datatypes
    use communicators
    use topologies
    use strings
    use attributes
    use callbacks
    use windows
    use files
    use processes
    use languages
    use sections
    use modern
#include "interface.inc"
    logical :: flag
    integer :: provided, level, length, chapters_run = 0
    character(MPI_MAX_LIBRARY_VERSION_STRING) :: library
    character(32) :: word

    call MPI_Initialized(flag, e)
    CHECK(.not. flag)
    call MPI_Init_thread(MPI_THREAD_FUNNELED, provided, e)
    CHECK(e == MPI_SUCCESS .and. provided >= MPI_THREAD_FUNNELED)
    call MPI_Initialized(flag, e)
    CHECK(is_true(flag))
    call MPI_Query_thread(level, e)
    call MPI_Is_thread_main(flag, e)
    CHECK(level == provided .and. is_true(flag))
    call MPI_Comm_rank(MPI_COMM_WORLD, me, e)
    call MPI_Comm_size(MPI_COMM_WORLD, ranks, e)
    call MPI_Get_library_version(library, length, e)
    on_mpich = index(library, 'MPICH Version') == 1
    left = modulo(me - 1, ranks)
    right = modulo(me + 1, ranks)

    if (is_child()) then
        call report_to_parent()
    else
        if (is_wanted('messages')) call test_messages()
        if (is_wanted('requests')) call test_requests()
        if (is_wanted('collectives')) call test_collectives()
        if (is_wanted('datatypes')) call test_datatypes()
        if (is_wanted('communicators')) call test_communicators()
        if (is_wanted('topologies')) call test_topologies()
        if (is_wanted('strings')) call test_strings()
        if (is_wanted('attributes')) call test_attributes()
        if (is_wanted('callbacks')) call test_callbacks()
        if (is_wanted('windows')) call test_windows()
        if (is_wanted('files')) call test_files()
        if (is_wanted('processes')) call test_processes()
        if (is_wanted('languages')) call test_languages()
        if (is_wanted('sections')) call test_sections()
        if (is_wanted('modern')) call test_modern()
        CHECK(chapters_run >= command_argument_count())
        call MPI_Allreduce(MPI_IN_PLACE, failures, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, e)
    end if

    call MPI_Finalized(flag, e)
    CHECK(.not. flag)
    call MPI_Finalize(e)
    call MPI_Finalized(flag, e)
    CHECK(is_true(flag))
    if (failures > 0) stop 1
    if (me == 0 .and. chapters_run > 0) print '("ok ", i0)', ranks
contains
    logical function is_wanted(chapter)
        character(*), intent(in) :: chapter
        integer :: i

        is_wanted = command_argument_count() == 0
        do i = 1, command_argument_count()
            call get_command_argument(i, word)
            if (word == chapter) is_wanted = .true.
        end do
        if (is_wanted) chapters_run = chapters_run + 1
        call MPI_Barrier(MPI_COMM_WORLD, e)
    end function
end program
