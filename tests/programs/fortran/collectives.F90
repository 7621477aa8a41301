! Collectives, in place and not, and the reductions of Fortran's types.
module collectives
    use checks
#include "interface.inc"
    private
    public :: test_collectives
contains
    subroutine test_collectives()
        call rooted()
        call all_to_all()
        call reductions()
        call fortran_types()
    end subroutine

    subroutine rooted()
        integer :: each(ranks), mine

        mine = merge(42, 0, me == 1)
        call MPI_Bcast(mine, 1, MPI_INTEGER, 1, MPI_COMM_WORLD, e)
        CHECK(mine == 42)
        each = 1
        if (me == 0) then
            call MPI_Gather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, each, 1, MPI_INTEGER, 0, &
                            MPI_COMM_WORLD, e)
            CHECK(all(each == upto(ranks)))
            call MPI_Scatterv(each, 0 * each + 1, modulo(ranks - upto(ranks) + 1, ranks), &
                              MPI_INTEGER, MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, 0, MPI_COMM_WORLD, e)
        else
            call MPI_Gather(me + 1, 1, MPI_INTEGER, each, 0, MPI_DATATYPE_NULL, 0, MPI_COMM_WORLD, e)
            call MPI_Scatterv(each, [0], [0], MPI_DATATYPE_NULL, mine, 1, MPI_INTEGER, 0, &
                              MPI_COMM_WORLD, e)
            CHECK(mine == ranks - me + 1)
        end if
        call MPI_Gatherv(me, 1, MPI_INTEGER, each, 0 * each + 1, ranks - upto(ranks), MPI_INTEGER, &
                         1, MPI_COMM_WORLD, e)
        call MPI_Scatter(each, 1, MPI_INTEGER, mine, 1, MPI_INTEGER, 1, MPI_COMM_WORLD, e)
        CHECK(mine == ranks - 1 - me)
    end subroutine

    subroutine all_to_all()
        integer, volatile :: sent(ranks), got(ranks)
        integer :: ones(ranks), places(ranks)
        HANDLE(MPI_Datatype) :: types(ranks)
        HANDLE(MPI_Request) :: request

        ones = 1
        types = MPI_INTEGER
        got(me + 1) = me + 1
        call MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, got, 1, MPI_INTEGER, MPI_COMM_WORLD, e)
        CHECK(all(got == upto(ranks)))
        call MPI_Allgatherv(me, 1, MPI_INTEGER, got, ones, ranks - upto(ranks), MPI_INTEGER, &
                            MPI_COMM_WORLD, e)
        CHECK(all(got == ranks - upto(ranks)))
        sent = 100 * (me + 1) + upto(ranks)
        got = sent
        call MPI_Alltoall(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, got, 1, MPI_INTEGER, MPI_COMM_WORLD, e)
        CHECK(all(got == 100 * upto(ranks) + me + 1))
        places = upto(ranks) - 1
        call MPI_Alltoallv(MPI_IN_PLACE, ones, places, MPI_INTEGER, got, ones, places, MPI_INTEGER, &
                           MPI_COMM_WORLD, e)
        CHECK(all(got == sent))
        places = 4 * places
        call MPI_Ialltoallw(sent, ones, places, types, got, ones, places, types, MPI_COMM_WORLD, &
                            request, e)
        call MPI_Wait(request, MPI_STATUS_IGNORE, e)
        CHECK(all(got == 100 * upto(ranks) + me + 1))
        call MPI_Alltoallw(MPI_IN_PLACE, ones, places, types, got, ones, places, types, &
                           MPI_COMM_WORLD, e)
        CHECK(all(got == sent))
    end subroutine

    subroutine reductions()
        integer, volatile :: mine, each(ranks)
        HANDLE(MPI_Request) :: request

        call MPI_Reduce(me + 1, mine, 1, MPI_INTEGER, MPI_MAX, 0, MPI_COMM_WORLD, e)
        if (me == 0) CHECK(mine == ranks)
        mine = 1
        call MPI_Scan(MPI_IN_PLACE, mine, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, e)
        CHECK(mine == me + 1)
        call MPI_Exscan(2, mine, 1, MPI_INTEGER, MPI_PROD, MPI_COMM_WORLD, e)
        if (me > 0) CHECK(mine == 2**me)
        each = upto(ranks)
        call MPI_Reduce_scatter(each, mine, 0 * each + 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, e)
        CHECK(mine == ranks * (me + 1))
        call MPI_Reduce_scatter_block(MPI_IN_PLACE, each, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, e)
        CHECK(each(1) == mine)
        mine = 2
        call MPI_Iallreduce(MPI_IN_PLACE, mine, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, request, e)
        call MPI_Wait(request, MPI_STATUS_IGNORE, e)
        CHECK(mine == 2 * ranks)
#if STANDARD >= 40
        call MPI_Allreduce_init(MPI_IN_PLACE, mine, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, &
                                MPI_INFO_NULL, request, e)
        call MPI_Start(request, e)
        call MPI_Wait(request, MPI_STATUS_IGNORE, e)
        call MPI_Request_free(request, e)
        CHECK(mine == 2 * ranks**2)
#endif
    end subroutine

    subroutine fortran_types()
        logical :: flags(3)
        double precision :: pair(2)
        complex :: z
        integer(8) :: long
        integer :: place(2)

        call MPI_Allreduce([.true., me == 0, .false.], flags, 3, MPI_LOGICAL, MPI_LAND, &
                           MPI_COMM_WORLD, e)
        CHECK(is_true(flags(1)) .and. .not. any(flags(2:)))
        call MPI_Allreduce([me == 1, me < 2, .false.], flags, 3, MPI_LOGICAL, MPI_LXOR, &
                           MPI_COMM_WORLD, e)
        CHECK(is_true(flags(1)) .and. .not. any(flags(2:)))
        call MPI_Allreduce([-1d0 * me, 1d0 * me], pair, 1, MPI_2DOUBLE_PRECISION, MPI_MINLOC, &
                           MPI_COMM_WORLD, e)
        CHECK(all(pair == [1 - ranks, ranks - 1]))
        call MPI_Allreduce([5, me], place, 1, MPI_2INTEGER, MPI_MAXLOC, MPI_COMM_WORLD, e)
        CHECK(all(place == [5, 0]))
        call MPI_Allreduce((1.0, 2.0), z, 1, MPI_COMPLEX, MPI_SUM, MPI_COMM_WORLD, e)
        CHECK(z == ranks * (1.0, 2.0))
        call MPI_Allreduce(2_8**40, long, 1, MPI_INTEGER8, MPI_SUM, MPI_COMM_WORLD, e)
        CHECK(long == ranks * 2_8**40)
    end subroutine
end module
