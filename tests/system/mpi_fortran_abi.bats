# The Fortran libraries, as programs meet them that were built with Debian's MPICH or Open MPI.
load common
load fortran_abi

OURS=$STAGE/lib/pando/mpi
THEIRS=/usr/lib/$(cc -print-multiarch)

@test "libmpifort has what a program can import from MPICH's" {
    check_fortran_library "$OURS"/{libmpifort,libmpi}.so.12 "$THEIRS/libmpichfort.so.12"
}

@test "libmpi_mpifh has what a program can import from Open MPI's three Fortran libraries" {
    check_fortran_library "$OURS"/openmpi/{libmpi_mpifh,libmpi}.so.40 \
        "$THEIRS"/libmpi_{mpifh,usempi_ignore_tkr,usempif08}.so.40
    same "$(names_lacking "$OURS/openmpi/libmpi_mpifh.so.40" "$THEIRS/libmpi.so.40" 'mpi_\w+_(fn|fn_null|f90)_*')" ''
}

@test "profilers see each call once, with MPICH's ABI" {
    check_profilers mpif90.mpich mpicc.mpich -DHAS_DESCRIPTORS
}

@test "profilers see each call once, with Open MPI's ABI" {
    check_profilers mpif90.openmpi mpicc.openmpi
}

@test "an array section acts as its contiguous copy would, with any count and datatype" {
    mpif90.mpich -ffree-line-length-none -o sections "$TOP/tests/programs/fortran_abi/sections.f90"
    launch --mpi bundled -n 2 ./sections
    printed 'ok 801'
}
