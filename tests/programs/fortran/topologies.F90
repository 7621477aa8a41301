! Topologies: arrays of logicals, and the sentinels for weights.
module topologies
    use checks
#include "interface.inc"
    private
    public :: test_topologies
contains
    subroutine test_topologies()
        call cartesian()
        call graph()
        call distributed_graphs()
    end subroutine

    subroutine cartesian()
        HANDLE(MPI_Comm) :: grid, line
        integer :: dims(3), coords(3), from, to, kind
        logical :: periods(3)

        dims = [1, 0, 1]
        call MPI_Dims_create(ranks, 3, dims, e)
        call MPI_Cart_create(MPI_COMM_WORLD, 3, dims, [.false., .true., .false.], .false., grid, e)
        call MPI_Topo_test(grid, kind, e)
        periods = [.true., .false., .true.]
        call MPI_Cart_get(grid, 3, dims, periods, coords, e)
        CHECK(kind == MPI_CART .and. all(dims == [1, ranks, 1]) .and. all(coords == [0, me, 0]))
        CHECK(is_true(periods(2)) .and. .not. (periods(1) .or. periods(3)))
        ! Directions count from zero.
        call MPI_Cart_shift(grid, 1, 1, from, to, e)
        CHECK(from == left .and. to == right)
        call MPI_Cart_shift(grid, 0, 1, from, to, e)
        CHECK(from == MPI_PROC_NULL .and. to == MPI_PROC_NULL)
        call MPI_Cart_rank(grid, [0, me + 1, 0], to, e)
        CHECK(to == right)
        call MPI_Cart_sub(grid, [.false., .true., .true.], line, e)
        call MPI_Cartdim_get(line, kind, e)
        call MPI_Cart_get(line, 2, dims, periods, coords, e)
        CHECK(kind == 2 .and. all(dims(:2) == [ranks, 1]) .and. periods(1) .and. .not. periods(2))
        call MPI_Cart_map(MPI_COMM_SELF, 1, [1], [.true.], to, e)
        CHECK(to == 0)
        call MPI_Comm_free(line, e)
        call MPI_Comm_free(grid, e)
    end subroutine

    subroutine graph()
        HANDLE(MPI_Comm) :: ring
        integer :: index(ranks), edges(ranks)

        call MPI_Graph_create(MPI_COMM_WORLD, ranks, upto(ranks), modulo(upto(ranks), ranks), &
                              .false., ring, e)
        call MPI_Graph_get(ring, ranks, ranks, index, edges, e)
        CHECK(all(index == upto(ranks)) .and. all(edges == modulo(upto(ranks), ranks)))
        call MPI_Graph_neighbors(ring, me, 1, edges, e)
        CHECK(edges(1) == right)
        call MPI_Comm_free(ring, e)
    end subroutine

    subroutine distributed_graphs()
        HANDLE(MPI_Comm) :: ring
        integer :: ins, outs, from(1), to(1), in_weight(1), out_weight(1), got(2)
        logical :: weighted

        call MPI_Dist_graph_create_adjacent(MPI_COMM_WORLD, 1, [left], MPI_UNWEIGHTED, 1, [right], &
                                            MPI_UNWEIGHTED, MPI_INFO_NULL, .false., ring, e)
        call MPI_Dist_graph_neighbors_count(ring, ins, outs, weighted, e)
        CHECK(ins == 1 .and. outs == 1 .and. .not. weighted)
        call MPI_Dist_graph_neighbors(ring, 1, from, MPI_UNWEIGHTED, 1, to, MPI_UNWEIGHTED, e)
        CHECK(from(1) == left .and. to(1) == right)
        call MPI_Neighbor_allgather(me, 1, MPI_INTEGER, got, 1, MPI_INTEGER, ring, e)
        CHECK(got(1) == left)
        call MPI_Neighbor_alltoallw([0, me + 9], [1], [AINT :: 4], [MPI_INTEGER], got, [1], &
                                    [AINT :: 4], [MPI_INTEGER], ring, e)
        CHECK(all(got == [left, left + 9]))
        call MPI_Comm_free(ring, e)

        ! One edge, from rank 0 to rank 1.
        if (me == 0) then
            call MPI_Dist_graph_create(MPI_COMM_WORLD, 1, [0], [1], [1], [7], MPI_INFO_NULL, &
                                       .false., ring, e)
        else
            call MPI_Dist_graph_create(MPI_COMM_WORLD, 0, from, from, to, MPI_WEIGHTS_EMPTY, &
                                       MPI_INFO_NULL, .false., ring, e)
        end if
        call MPI_Dist_graph_neighbors_count(ring, ins, outs, weighted, e)
        CHECK(is_true(weighted) .and. ins == merge(1, 0, me == 1) .and. outs == merge(1, 0, me == 0))
        call MPI_Dist_graph_neighbors(ring, ins, from, in_weight, outs, to, out_weight, e)
        if (me == 0) CHECK(to(1) == 1 .and. out_weight(1) == 7)
        if (me == 1) CHECK(from(1) == 0 .and. in_weight(1) == 7)
        call MPI_Comm_free(ring, e)
    end subroutine
end module
