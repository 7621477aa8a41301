! Derived datatypes, addresses, MPI_BOTTOM and packing.
module datatypes
    use checks
#include "interface.inc"
    private
    public :: test_datatypes
contains
    subroutine test_datatypes()
        call absolute_addresses()
        call layouts()
        call packing()
        call sized_types()
    end subroutine

    subroutine absolute_addresses()
        integer, volatile :: number
        double precision, volatile :: pair(2)
        AINT :: places(2), second, addresses(2)
        HANDLE(MPI_Datatype) :: both, types(2)
        integer :: counts(4), integers(3)

        call MPI_Get_address(number, places(1), e)
        call MPI_Get_address(pair, places(2), e)
        call MPI_Get_address(pair(2), second, e)
#if !(defined MPIF_H && MPICH == 4)
        CHECK(MPI_Aint_diff(second, places(2)) == 8)
        CHECK(MPI_Aint_add(places(2), 8_MPI_ADDRESS_KIND) == second)
#endif
        call MPI_Get_address(MPI_BOTTOM, second, e)
        CHECK(second == 0)
        call MPI_Type_create_struct(2, [1, 2], places, [MPI_INTEGER, MPI_DOUBLE_PRECISION], both, e)
        call MPI_Type_commit(both, e)
        number = me + 5
        pair = me + 0.5
        call MPI_Bcast(MPI_BOTTOM, 1, both, 1, MPI_COMM_WORLD, e)
        CHECK(number == 6 .and. all(pair == 1.5))
        number = me
        call MPI_Sendrecv_replace(MPI_BOTTOM, 1, both, right, 0, left, 0, MPI_COMM_WORLD, &
                                  MPI_STATUS_IGNORE, e)
        CHECK(number == left)

        call MPI_Type_get_envelope(both, counts(1), counts(2), counts(3), counts(4), e)
        CHECK(all(counts == [3, 2, 2, MPI_COMBINER_STRUCT]))
        call MPI_Type_get_contents(both, 3, 2, 2, integers, addresses, types, e)
        CHECK(all(integers == [2, 1, 2]) .and. all(addresses == places))
        CHECK(types(1) == MPI_INTEGER .and. types(2) == MPI_DOUBLE_PRECISION)
        call MPI_Type_free(both, e)
        CHECK(both == MPI_DATATYPE_NULL)
    end subroutine

    ! Checks which elements of 1, 2, 3... the datatype picks, and frees it.
    subroutine picks(datatype, wanted)
        HANDLE(MPI_Datatype) :: datatype
        integer :: wanted(:), got(size(wanted)), bytes

        call MPI_Type_commit(datatype, e)
        call MPI_Type_size(datatype, bytes, e)
        call MPI_Sendrecv(upto(20), 1, datatype, 0, 0, got, size(got), MPI_INTEGER, 0, 0, &
                          MPI_COMM_SELF, MPI_STATUS_IGNORE, e)
        CHECK(all(got == wanted) .and. bytes == 4 * size(got))
        call MPI_Type_free(datatype, e)
    end subroutine

    ! Displacements and starts count from zero, as in C.
    subroutine layouts()
        HANDLE(MPI_Datatype) :: made
        AINT :: lb, extent

        call MPI_Type_vector(2, 2, 3, MPI_INTEGER, made, e)
        call picks(made, [1, 2, 4, 5])
        call MPI_Type_create_hvector(2, 1, 16_MPI_ADDRESS_KIND, MPI_INTEGER, made, e)
        call picks(made, [1, 5])
        call MPI_Type_indexed(2, [1, 2], [4, 0], MPI_INTEGER, made, e)
        call picks(made, [5, 1, 2])
        call MPI_Type_create_hindexed_block(2, 1, [AINT :: 8, 4], MPI_INTEGER, made, e)
        call picks(made, [3, 2])
        call MPI_Type_create_subarray(2, [4, 5], [2, 2], [1, 2], MPI_ORDER_FORTRAN, MPI_INTEGER, &
                                      made, e)
        call picks(made, [10, 11, 14, 15])
        call MPI_Type_create_darray(2, 1, 1, [6], [MPI_DISTRIBUTE_CYCLIC], &
                                    [MPI_DISTRIBUTE_DFLT_DARG], [2], MPI_ORDER_FORTRAN, &
                                    MPI_INTEGER, made, e)
        call picks(made, [2, 4, 6])
        call MPI_Type_create_resized(MPI_INTEGER, -4_MPI_ADDRESS_KIND, 2_MPI_ADDRESS_KIND**33, made, e)
        call MPI_Type_get_extent(made, lb, extent, e)
        CHECK(lb == -4 .and. extent == 2_MPI_ADDRESS_KIND**33)
        call MPI_Type_get_true_extent(made, lb, extent, e)
        CHECK(lb == 0 .and. extent == 4)
        call MPI_Type_free(made, e)
#ifdef MPIF_H
        ! MPI-1 has plain integers where C has addresses.
        block
            integer :: span(2)

            call MPI_Type_hvector(2, 1, 12, MPI_INTEGER, made, e)
            span = -1
            call MPI_Type_extent(made, span(1), e)
            CHECK(all(span == [16, -1]))
            call picks(made, [1, 4])
            call MPI_Type_hindexed(2, [1, 1], [8, 4], MPI_INTEGER, made, e)
            call picks(made, [3, 2])
            call MPI_Type_struct(2, [1, 1], [12, 0], [MPI_INTEGER, MPI_INTEGER], made, e)
            call picks(made, [4, 1])
        end block
#endif
    end subroutine

    subroutine packing()
        character :: packed(64)
        integer :: position, bytes, got(2)
        AINT :: at, room

        position = 0
        call MPI_Pack([3, 4], 2, MPI_INTEGER, packed, 64, position, MPI_COMM_WORLD, e)
        call MPI_Pack_size(2, MPI_INTEGER, MPI_COMM_WORLD, bytes, e)
        CHECK(position >= 8 .and. position <= bytes)
        position = 0
        call MPI_Unpack(packed, 64, position, got, 2, MPI_INTEGER, MPI_COMM_WORLD, e)
        CHECK(all(got == [3, 4]))

        call MPI_Pack_external_size('external32  ', 2, MPI_INTEGER, room, e)
        at = 0
        call MPI_Pack_external('external32', [1, 2], 2, MPI_INTEGER, packed, room, at, e)
        CHECK(room == 8 .and. at == 8 .and. all(ichar(packed(:8)) == [0, 0, 0, 1, 0, 0, 0, 2]))
        at = 0
        call MPI_Unpack_external('external32 ', packed, room, at, got, 2, MPI_INTEGER, e)
        CHECK(all(got == [1, 2]))
    end subroutine

    subroutine sized_types()
        HANDLE(MPI_Datatype) :: made
        real(selected_real_kind(12, 100)) :: total
        integer :: bytes

        call MPI_Type_create_f90_real(12, 100, made, e)
        total = 0.25 * me
        call MPI_Bcast(total, 1, made, 1, MPI_COMM_WORLD, e)
        CHECK(total == 0.25)
        ! MPICH says that MPI_SUM is not defined for this datatype.
        if (.not. on_mpich) then
            call MPI_Allreduce(MPI_IN_PLACE, total, 1, made, MPI_SUM, MPI_COMM_WORLD, e)
            CHECK(total == 0.25 * ranks)
        end if
        call MPI_Type_create_f90_integer(15, made, e)
        call MPI_Type_size(made, bytes, e)
        CHECK(bytes == 8)
        call MPI_Type_match_size(MPI_TYPECLASS_COMPLEX, 16, made, e)
        call MPI_Type_size(made, bytes, e)
        CHECK(bytes == 16)
    end subroutine
end module
