# The bundled MPI with Open MPI's ABI, against conda-forge's Open MPI 5.
load ../system/common
load ../system/abi
load ../system/chapters
load ../system/openmpi

OPENMPI=$PEERS/openmpi

@test "the constants, sizes and prototypes of mpi.h are those of Open MPI 5" {
    check_openmpi_header "$OPENMPI/include" 385 480 'MPI_ATTR_PREDEFINED_KEY_MAX MPI_INFO_KEY_SESSION_PSET_SIZE'
}

@test "the functions and objects of Open MPI 5 are there, each object with its size" {
    check_openmpi_library "$OPENMPI/lib/libmpi.so.40" 120
}

@test "the predefined handles are those of Open MPI 5, in Fortran too" {
    # Their build lacks this type, and gives it no size.
    check_openmpi_handles "$OPENMPI/include" "$OPENMPI/lib/libmpi.so.40" 100 'MPI_COMPLEX32 has .*'
}

@test "mpi4py for Open MPI 5 gives the same answers on the bundled MPI" {
    launch -n 2 "$OPENMPI/bin/python" "$TOP/tests/programs/mpi4py_tour.py"
    grep -q '^answer ' out && mv out own
    PANDO_COUNTERS=1 launch --mpi bundled -n 2 "$OPENMPI/bin/python" "$TOP/tests/programs/mpi4py_tour.py"
    same "$status $(<out) $(grep -c connections= err)" "0 $(<own) 2"
}
