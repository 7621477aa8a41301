# Fortran against conda-forge's MPICH 5 and Open MPI 5.
load ../system/common
load ../system/fortran

MPICH=$PEERS/mpich
# MPICH's modules are for a newer gfortran than Debian's.
export MPICH_CC=cc MPICH_FC=$PEERS/gfortran/bin/x86_64-conda-linux-gnu-gfortran OMPI_CC=cc OMPI_FC=gfortran

suites_pass_on_mpich() {
    local interface
    # Without these it opens no port, and spins on shared cores.
    export MPIR_CVAR_CH4_NETMOD=ofi FI_PROVIDER=tcp MPIR_CVAR_CH4_PROGRESS_THROTTLE=1 \
        MPIR_CVAR_CH4_PROGRESS_THROTTLE_NO_PROGRESS_COUNT=16
    for interface in "${INTERFACES[@]}"; do
        PANDO_COUNTERS=1 launch -n 3 "$interface/suite"
        same "$interface $status $(<out) $(grep -c connections= err)" "$interface 0 ok 3 0"
    done
}

@test "the Fortran suite passes on MPICH 5, and so do those binaries on the bundled MPI" {
    build_suites "$MPICH/bin/mpifort" "$MPICH/bin/mpicc"
    suites_pass_on_mpich
    suites_pass_on_bundled --mpi bundled
}

@test "Fortran binaries of Open MPI 5 pass the suite on the bundled MPI" {
    build_suites "$PEERS/openmpi/bin/mpifort" "$PEERS/openmpi/bin/mpicc"
    suites_pass_on_bundled --mpi bundled
}

@test "what is compiled with Pando's mpif.h and modules runs on MPICH 5" {
    printf '#!/bin/sh\nexec gfortran -I%q "$@" -L%q -Wl,-rpath,%q,--allow-shlib-undefined -lmpifort -lmpi\n' \
        "$HEADERS" "$MPICH/lib" "$MPICH/lib" >mixed
    chmod +x mixed
    build_suites "$PWD/mixed" "$MPICH/bin/mpicc"
    suites_pass_on_mpich
}

@test "each Fortran interface has all of MPICH 5's constants, with their values" {
    local interface
    constant_names "$MPICH/include/mpif.h" | grep -vxE 'MPI_(SUB)?VERSION' >names
    (($(wc -l <names) > 250))
    for interface in "${INTERFACES[@]}"; do
        constants_of "$interface" "$MPICH/bin/mpifort" <names >theirs
        diff theirs <(constants_of "$interface" "$WRAPPERS/mpifort" <names)
    done
}

@test "the modules have MPICH 5's procedures, with the same names and types of arguments" {
    local module
    for module in mpi mpi_f08; do
        "$FORTRAN/read_module.py" arguments "$HEADERS/$module.mod" >ours
        # Left out are its extensions and its inner procedures. Then come its departures from the
        # standard, which has `index`, `source` and `err`, no ierror in MPI_Pcontrol, and plain
        # integers in MPI_Address and for any ierror.
        "$FORTRAN/read_module.py" arguments "$MPICH/include/$module.mod" |
            grep -vE '^mpi[rx]_|^\w*(_c2f|_f2c|f082c|_assign_|eq_f|_sizeof_)|^mpi_\w*_fn(_null)? (\w*:integer|userbuf:choice)' |
            sed -E 's/ indx:/ index:/; /^mpi_precv_init/s/ dest:/ source:/; s/ error:/ err:/
                /^mpi_pcontrol/s/ ierror.*//; /^mpi_address /s/integer8/integer4/; s/ierror:integer8/ierror:integer4/
                /^mpi_errhandler_create /s/comm_errhandler_fn/function/' >theirs
        (($(wc -l <theirs) > 400))
        same "$(grep -vxFf ours theirs)" ''
    done
}
