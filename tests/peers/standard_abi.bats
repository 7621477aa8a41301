# The bundled MPI's standard ABI against that of conda-forge's MPICH 5.
load ../system/common
load ../system/abi
load ../system/chapters

MPICH=$PEERS/mpich
OURS="cc -I$STAGE/include/pando/mpi/abi"
THEIRS="cc -DMPI_ABI= -I$MPICH/include"

@test "the standard ABI's constants, sizes and prototypes are those of MPICH 5" {
    check_header "$OURS" "$THEIRS" 370 660
    same "$(constants_lacking "$OURS" "$THEIRS")" MPIX_TYPECLASS_LOGICAL
    same "$(functions_in "$OURS" | grep -v MPIX_)" "$(functions_in "$THEIRS" | grep -v MPIX_)"
}

@test "libmpi_abi has MPICH's extensions, and whatever its header lets a program call" {
    local lacking
    lacking=$(names_lacking "$STAGE/lib/pando/mpi/libmpi_abi.so.1" "$MPICH/lib/libmpi_abi.so.1" 'P?MPIX?_.*' | xargs -n 1)
    same "$(grep -e MPIX_ -e "$(functions_in "$THEIRS" | sed 's/.*/^&$/')" <<<"$lacking")" ''
}

@test "programs that are built with Pando's standard-ABI header run on MPICH 5's libmpi_abi" {
    local name ranks
    # Without these it opens no port, and spins on shared cores.
    export MPIR_CVAR_CH4_NETMOD=ofi FI_PROVIDER=tcp MPIR_CVAR_CH4_PROGRESS_THROTTLE=1 \
        MPIR_CVAR_CH4_PROGRESS_THROTTLE_NO_PROGRESS_COUNT=16
    for name in abi attributes collective_moves collective_reductions communicators file_forms groups \
        p2p_messages rma_windows topologies type_packing; do
        "$STAGE/lib/pando/mpi/bin/mpicc_abi" -DON_PANDO=0 -w -pthread -o "$name" "$TOP/tests/programs/mpi/$name.c" -lm
        LD_LIBRARY_PATH=$MPICH/lib ldd "$name" | grep -F "$MPICH/lib/libmpi_abi.so.1"
        ranks=$(ranks_of "$name" | awk '{ print $NF }')
        launch -n "$ranks" -genv LD_LIBRARY_PATH "$MPICH/lib" "./$name"
        same "$name $status $(<out)" "$name 0 ok $ranks"
    done
}
