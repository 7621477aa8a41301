# The bundled MPI with Open MPI's ABI, against Debian's Open MPI, 4 or 5.
load common
load abi
load chapters
load openmpi

INCLUDE=$(mpicc.openmpi --showme:incdirs | cut -d ' ' -f 1)
LIBRARY=$(cc -print-file-name=libmpi.so.40)

@test "the constants, sizes and prototypes of mpi.h are those of Debian's Open MPI" {
    local lacking=
    (($(openmpi_major) < 5)) || lacking='MPI_ATTR_PREDEFINED_KEY_MAX MPI_INFO_KEY_SESSION_PSET_SIZE'
    check_openmpi_header "$INCLUDE" 350 420 "$lacking"
}

@test "the functions and objects of Debian's Open MPI are there, each object with its size" {
    # These have the size of conda-forge's Open MPI 5, and of the common blocks that programs for 4.1 define.
    check_openmpi_library "$LIBRARY" 110 'mpi_fortran_status_ignore_ 24 8 mpi_fortran_statuses_ignore_ 24 8'
}

@test "the predefined handles are those of Debian's Open MPI, in Fortran too" {
    check_openmpi_handles "$INCLUDE" "$LIBRARY" 95
}

@test "libmpi.so.40 has every function of the table" {
    same "$(comm -13 <(exported_by "$(library_of openmpi)") <("$TOP/client/mpi/api/generate" openmpi --list | sort) | xargs)" ''
}

@test "Open MPI's extensions and habits work, with copies of the objects and without" {
    local options
    for options in '-fno-pie -no-pie' '-fPIC'; do
        # shellcheck disable=SC2086 # several options
        build_for openmpi openmpi_extensions -I"$INCLUDE" $options
        launch -host a:2,b:2 ./openmpi_extensions 2
        printed 'ok 4'
    done
}
