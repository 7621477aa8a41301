# Builds and runs the programs of tests/programs/fortran.

FORTRAN=$TOP/tests/programs/fortran
INTERFACES=(mpif mpi mpi_f08)
export HEADERS=$STAGE/include/pando/mpi WRAPPERS=$STAGE/lib/pando/mpi/bin

# build_suites MPIFC MPICC: builds the suite in a folder for each interface.
build_suites() {
    local interface
    for interface in "${INTERFACES[@]}"; do
        mkdir "$interface"
        make -s -j "$(nproc)" -C "$interface" -f "$FORTRAN/suite.mk" MPIFC="$1" MPICC="$2" INTERFACE="$interface" \
            LDFLAGS="${SANITIZED:+-fsanitize=address,undefined}"
    done
}

# The arguments are options of `pando run`. Only the bundled MPI prints counters.
suites_pass_on_bundled() {
    local interface
    for interface in "${INTERFACES[@]}"; do
        PANDO_COUNTERS=1 launch "$@" -n 3 "$interface/suite"
        same "$interface $status $(<out) $(grep -v connections= err)" "$interface 0 ok 3 "
        # Three ranks, and the six that they spawn.
        same "$(grep -c connections= err)" 9
    done
}

constant_names() {
    grep -oP '\bMPI_\w+(?= *= *[-0-9])' "$1" | sort
}

# constants_of INTERFACE COMPILER...: prints the value of each name on standard input.
constants_of() {
    {
        case $1 in
        mpif) printf '%s\n' 'implicit none' "include 'mpif.h'" ;;
        *) printf '%s\n' "use $1" 'implicit none' ;;
        esac
        sed "s/.*/print '(a, 1x, i0)', '&', transfer(&, 0)/"
        echo end
    } >constants.f90
    "${@:2}" -o constants constants.f90 && ./constants
}
