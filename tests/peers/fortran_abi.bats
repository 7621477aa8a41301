# The Fortran libraries against those of conda-forge's MPICH 5 and Open MPI 5.
load ../system/common
load ../system/fortran_abi

OURS=$STAGE/lib/pando/mpi

@test "libmpifort has what a program can import from MPICH 5's" {
    check_fortran_library "$OURS"/{libmpifort,libmpi}.so.12 "$PEERS/mpich/lib/libmpifort.so.12"
}

@test "libmpi_mpifh has what a program can import from Open MPI 5's three Fortran libraries" {
    check_fortran_library "$OURS"/openmpi/{libmpi_mpifh,libmpi}.so.40 \
        "$PEERS"/openmpi/lib/libmpi_{mpifh,usempi_ignore_tkr,usempif08}.so.40
}
