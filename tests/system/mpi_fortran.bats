# Fortran on the bundled MPI: Pando's own mpif.h and modules, and the binaries of other MPIs.
load common
load fortran

@test "each Fortran interface passes the suite, on one host and on three" {
    build_suites "$WRAPPERS/mpifort" "$WRAPPERS/mpicc"
    suites_pass_on_bundled
    suites_pass_on_bundled -host a,b,c
}

@test "Fortran binaries of MPICH pass the suite on the bundled MPI" {
    [[ -z $SANITIZED ]] || skip "they call the same code as Pando's own"
    build_suites mpif90.mpich mpicc.mpich
    suites_pass_on_bundled --mpi bundled
}

@test "Fortran binaries of Open MPI pass the suite on the bundled MPI" {
    build_suites mpif90.openmpi mpicc.openmpi
    suites_pass_on_bundled --mpi bundled
}

@test "mpif.h is standard Fortran in fixed form" {
    same "$(awk 'length > 72' "$HEADERS/mpif.h")" ''
    "$WRAPPERS/mpifort" -std=f2008 -Wall -Werror -o fixed "$FORTRAN/fixed_form.f"
    launch -n 2 ./fixed
    printed 'ok 2'
}

@test "with either module, an optimized program sees what a later call has written to a buffer" {
    local interface
    for interface in USE_MPI F08; do
        "$WRAPPERS/mpifort" -O3 -std=f2018 -Wall -Werror -D"$interface" -o optimized "$FORTRAN/optimized.F90"
        launch -n 1 ./optimized
        printed 78
    done
}

@test "MPI_IN_PLACE is known whatever underscores the compiler adds" {
    local option interface
    for interface in 'use mpi' "include 'mpif.h'"; do
        printf '%s\n' "$interface" 'integer :: e, n = 3' 'call MPI_Init(e)' \
            'call MPI_Allreduce(MPI_IN_PLACE, n, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, e)' \
            "print '(i0)', n" 'call MPI_Finalize(e)' end >sum.f90
        for option in -fno-underscoring -fsecond-underscore; do
            "$WRAPPERS/mpifort" $option -o sum sum.f90
            launch -n 2 ./sum
            printed 6 6
        done
    done
}

@test "the modules refuse a call with a wrong argument" {
    local case
    for case in 'mpi; call MPI_Barrier(MPI_COMM_WORLD)' 'mpi_f08; call MPI_Barrier(MPI_INTEGER)' \
        'mpi; call PMPI_Send(1, 1.0, MPI_REAL, 0, 0, MPI_COMM_WORLD, i)'; do
        echo "use $case; end" >wrong.f90
        capture env LC_ALL=C "$WRAPPERS/mpifort" -c wrong.f90
        same "$status" 1
        grep -E 'Missing actual argument|no specific subroutine|Type mismatch' err
    done
}

@test "the constants are the same in all three interfaces, and as in C and in MPICH" {
    local interface
    [[ -z $SANITIZED ]] || skip "it runs nothing of this build"
    constant_names "$HEADERS/mpif.h" >names
    constants_of mpif "$WRAPPERS/mpifort" <names >ours
    for interface in mpi mpi_f08; do
        diff ours <(constants_of "$interface" "$WRAPPERS/mpifort" <names)
    done

    # MPICH 4.0 has an older version, and no handle for some optional datatypes.
    constant_names "$(pkg-config --variable=includedir mpich)/mpif.h" | grep -v VERSION$ >known
    constants_of mpif mpif90.mpich <known | grep -v ' 201326592$' >theirs
    same "$(grep -vxFf ours theirs)" ''
    (($(wc -l <theirs) > 200))

    # Fortran's kinds, status indices and predefined keys are its own, and its limits are one less.
    local own='_KIND |^MPI_(STATUS_SIZE|SOURCE|TAG|ERROR|TAG_UB|HOST|IO|WTIME_IS_GLOBAL|UNIVERSE_SIZE'
    own+='|LASTUSEDCODE|APPNUM|WIN_(BASE|SIZE|DISP_UNIT|CREATE_FLAVOR|MODEL)) '
    same "$(grep -E "$own" ours)" "$(grep -E "$own" theirs)"
    grep -vE "$own" ours >rest
    {
        printf '#include <mpi.h>\n#include <stdio.h>\nint main(void) {\n'
        sed -E 's/ .*//; s/.*/printf("& %d\\n", (int)(long)&);/; s/\)(MPI_MAX_\w+)/)\1 - 1/' rest
        echo '}'
    } >rest.c
    "$WRAPPERS/mpicc" -o in_c rest.c
    diff rest <(./in_c)
}

@test "libmpifort has all that the modules declare, and needs no libgfortran" {
    local library=$STAGE/lib/pando/mpi/libmpifort.so.12 module
    nm -D --defined-only "$library" | awk '{ print $3 }' >defined
    for module in mpi mpi_f08; do
        "$FORTRAN/read_module.py" symbols "$HEADERS/$module.mod" >declared
        (($(wc -l <declared) > 900))
        same "$(grep -vxFf defined declared | xargs)" ''
    done
    same "$(readelf -d "$library" | grep -c gfortran)" 0
}

@test "with no Fortran compiler, configure says what is left out" {
    [[ -z $SANITIZED ]] || skip "it runs nothing of this build"
    capture "$TOP/configure" -q FC=absent
    same "$status" 0
    sed -n '/^Left out:/,$p' out | grep 'Fortran modules, for want of gfortran'
    grep '^#.*mpi_f08\.mod' Makefile
    same "$(grep -c '^[^#].*mpi_f08\.mod' Makefile)" 0
}
