! Groups, communicators and sessions.
module communicators
    use checks
#include "interface.inc"
    private
    public :: test_communicators
contains
    subroutine test_communicators()
        call groups()
        call constructors()
        call intercommunicators()
#if (STANDARD >= 41 && MPICH != 4) || OMPI >= 5
        call sessions()
#endif
    end subroutine

    subroutine groups()
        HANDLE(MPI_Group) :: world, reversed, none
        HANDLE(MPI_Comm) :: comm
        integer :: result, translated(2), ranges(3, 1)

        call MPI_Comm_group(MPI_COMM_WORLD, world, e)
        ranges(:, 1) = [ranks - 1, 0, -1]
        call MPI_Group_range_incl(world, 1, ranges, reversed, e)
        call MPI_Group_compare(world, reversed, result, e)
        CHECK(result == MPI_SIMILAR)
        call MPI_Group_translate_ranks(reversed, 2, [0, MPI_PROC_NULL], world, translated, e)
        CHECK(all(translated == [ranks - 1, MPI_PROC_NULL]))
        call MPI_Group_excl(world, ranks, upto(ranks) - 1, none, e)
        call MPI_Group_rank(none, result, e)
        CHECK(none == MPI_GROUP_EMPTY .and. result == MPI_UNDEFINED)
        call MPI_Comm_create_group(MPI_COMM_WORLD, reversed, 3, comm, e)
        call MPI_Comm_rank(comm, result, e)
        CHECK(result == ranks - 1 - me)
        call MPI_Comm_free(comm, e)
        call MPI_Group_free(reversed, e)
        call MPI_Group_free(world, e)
        CHECK(comm == MPI_COMM_NULL .and. world == MPI_GROUP_NULL)
    end subroutine

    subroutine constructors()
        HANDLE(MPI_Comm) :: comm
        HANDLE(MPI_Request) :: request
        integer :: result

        call MPI_Comm_idup(MPI_COMM_WORLD, comm, request, e)
        call MPI_Wait(request, MPI_STATUS_IGNORE, e)
        call MPI_Comm_compare(comm, MPI_COMM_WORLD, result, e)
        CHECK(result == MPI_CONGRUENT)
        call MPI_Comm_free(comm, e)
        call MPI_Comm_split(MPI_COMM_WORLD, merge(MPI_UNDEFINED, 1, me == 0), 0, comm, e)
        CHECK((comm == MPI_COMM_NULL) .eqv. (me == 0))
        if (me /= 0) call MPI_Comm_free(comm, e)
        call MPI_Comm_split_type(MPI_COMM_SELF, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, comm, e)
        call MPI_Comm_size(comm, result, e)
        CHECK(result == 1)
        call MPI_Comm_free(comm, e)
    end subroutine

    ! Rank 0 faces the rest, so the two groups differ in size.
    subroutine intercommunicators()
        HANDLE(MPI_Comm) :: side, inter, merged
        HANDLE(MPI_Datatype) :: types(ranks)
        integer :: remote, rank, got(ranks), ones(ranks)
        logical :: flag

        call MPI_Comm_split(MPI_COMM_WORLD, min(me, 1), 0, side, e)
        call MPI_Intercomm_create(side, 0, MPI_COMM_WORLD, 1 - min(me, 1), 8, inter, e)
        call MPI_Comm_test_inter(inter, flag, e)
        call MPI_Comm_remote_size(inter, remote, e)
        CHECK(is_true(flag) .and. remote == merge(ranks - 1, 1, me == 0))
        types = MPI_INTEGER
        ones = 1
        ! MPICH's mpi_f08 converts as many datatypes as the local group has ranks.
        if (.not. on_mpich) then
            call MPI_Alltoallw(me * ones, ones, 4 * upto(ranks) - 4, types, got, ones, &
                               4 * upto(ranks) - 4, types, inter, e)
            CHECK(all(got(:remote) == upto(remote) - min(me, 1)))
        end if
        call MPI_Intercomm_merge(inter, me == 0, merged, e)
        call MPI_Comm_rank(merged, rank, e)
        CHECK(rank == left)
        call MPI_Comm_free(merged, e)
        call MPI_Comm_free(inter, e)
        call MPI_Comm_free(side, e)
    end subroutine

#if (STANDARD >= 41 && MPICH != 4) || OMPI >= 5
    subroutine sessions()
        HANDLE(MPI_Session) :: session
        HANDLE(MPI_Group) :: group
        HANDLE(MPI_Comm) :: comm
        character(MPI_MAX_PSET_NAME_LEN) :: name
        integer :: count, length, first, i
        logical :: has_world

        call MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, session, e)
        call MPI_Session_get_num_psets(session, MPI_INFO_NULL, count, e)
        has_world = .false.
        first = 0
#ifndef F08
        ! The standard numbers the sets from zero, and MPICH here from one.
        if (on_mpich) first = 1
#endif
        do i = first, first + count - 1
            length = len(name)
            name = repeat('x', len(name))
            call MPI_Session_get_nth_pset(session, MPI_INFO_NULL, i, length, name, e)
            has_world = has_world .or. name == 'mpi://WORLD'
        end do
        CHECK(has_world)
        call MPI_Group_from_session_pset(session, 'mpi://WORLD  ', group, e)
        call MPI_Comm_create_from_group(group, 'suite'//repeat(' ', me), MPI_INFO_NULL, &
                                        MPI_ERRORS_ARE_FATAL, comm, e)
        call MPI_Allreduce(1, count, 1, MPI_INTEGER, MPI_SUM, comm, e)
        CHECK(count == ranks)
        call MPI_Comm_free(comm, e)
        call MPI_Group_free(group, e)
        call MPI_Session_finalize(session, e)
        CHECK(VALUE_OF(session) == VALUE_OF(MPI_SESSION_NULL))
    end subroutine
#endif
end module
