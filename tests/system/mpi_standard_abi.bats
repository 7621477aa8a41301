# The bundled MPI with the standard ABI, and jobs whose programs have different ABIs.
load common
load abi

LIBRARY=$STAGE/lib/pando/mpi/libmpi_abi.so.1
HEADER="cc -I$STAGE/include/pando/mpi/abi"

@test "libmpi_abi exports just what its header declares: MPI 5.0 without Fortran's conversions" {
    same "$(exported_by "$LIBRARY")" "$(functions_in "$HEADER")"
    same "$(names_lacking "$LIBRARY" "$STAGE/lib/pando/mpi/libmpi.so.12" 'MPI_\w*[a-z]\w*' | xargs -n 1 | grep -vE '_(c2f|f2c)$|f08' | xargs)" \
        "$(echo MPI_{Address,Errhandler_{create,get,set},Type_{extent,hindexed,hvector,lb,struct,ub}})"
    readelf -d "$LIBRARY" | grep -F 'soname: [libmpi_abi.so.1]'
}

@test "the standard ABI's header suits strict C and C++" {
    $HEADER -std=c99 -pedantic-errors -fsyntax-only -x c - <<<$'#include <mpi.h>\nMPI_Comm world = MPI_COMM_WORLD;'
    # C++ libraries have the tags of the handles' types in the names of their functions.
    c++ -I"$STAGE/include/pando/mpi/abi" -pedantic-errors -c -o names.o -x c++ - <<<$'#include <mpi.h>\nvoid f(MPI_Comm, MPI_Status *) {}'
    nm -C names.o | grep -F 'f(MPI_ABI_Comm*, MPI_Status*)'
}

@test "a program of the standard ABI gets the answers of MPI 5.0" {
    launch -n 2 standard_abi
    printed 'ok 2'
}

@test "programs of the three ABIs share a job, and spawn each other, on one host and on three" {
    local hosts abi expected=()
    for abi in MPICH 'Open MPI v4.1 and v5.0' 'MPI 5.0'; do
        expected+=({rank,child}": $(pando --version | sed 's/^pando/Pando/'), with the ABI of $abi")
    done
    local programs=("$STAGE"/programs/{mpi,ompi,standard}_mixed)
    for hosts in a:6 a:2,b:2,c:2; do
        launch --mpi bundled -host "$hosts" -map-by node -n 1 "${programs[0]}" "${programs[@]}" : \
            -n 1 "${programs[1]}" "${programs[@]}" : -n 1 "${programs[2]}" "${programs[@]}"
        printed "${expected[@]}"
    done
}

@test "the comparison of headers finds a wrong macro, enumerator, type, member or prototype" {
    local change
    mkdir other
    check_header "$HEADER" "$HEADER" 370 660
    for change in 's/(MPI_PROC_NULL) .*/\1 (-2)/' 's/(MPI_T_SOURCE_ORDERED =) 1/\1 0/' 's/int64_t (MPI_Offset)/int \1/' \
        's/int (MPI_TAG)/short \1/' 's/^(int MPI_Barrier)\(.*\)/\1(int)/' 's/(MPI_User_function\(void \*), void/\1, int/'; do
        sed -E "$change" "$STAGE/include/pando/mpi/abi/mpi.h" >other/mpi.h
        if check_header "$HEADER" "cc -Iother" 370 660; then
            echo "missed: $change" && return 1
        fi
    done
}
