# The bundled MPI against conda-forge's MPICH 5: its header, its answers to the project's test
# programs, and the Python packages that were built for it.
load ../system/common
load ../system/abi
load ../system/chapters

MPICH=$PEERS/mpich

@test "the constants, sizes and prototypes of mpi.h are those of MPICH 5" {
    # It has MPI_Count as long long, which is the same to the ABI but another type to C.
    mkdir include && cp "$MPICH"/include/mpi{,_proto}.h include
    sed -i -E 's/typedef long long (MPI_Count|MPI_Offset)/typedef long \1/' include/mpi.h
    check_header "cc -I$STAGE/include/pando/mpi" "cc -Iinclude" 370 700 "$NOT_AS_IN_MPICH"
}

@test "every function and object that MPICH 5 has for C programs is there" {
    same "$(names_lacking "$STAGE/lib/pando/mpi/libmpi.so.12" "$MPICH/lib/libmpi.so.12" 'P?MPIX?_.*')" ''
    check_objects "$STAGE/lib/pando/mpi/libmpi.so.12" "$MPICH/lib/libmpi.so.12" 7
}

@test "each chapter's programs pass on MPICH 5" {
    local name ranks
    # Without these it opens no port, and spins on shared cores.
    export MPIR_CVAR_CH4_NETMOD=ofi FI_PROVIDER=tcp MPIR_CVAR_CH4_PROGRESS_THROTTLE=1 \
        MPIR_CVAR_CH4_PROGRESS_THROTTLE_NO_PROGRESS_COUNT=16
    for name in $(chapters_with Ranks | grep -vxFf <(chapters_with 'Only Pando')); do
        cc -O1 -w -pthread -I"$MPICH/include" -o "$name" "$TOP/tests/programs/mpi/$name.c" -L"$MPICH/lib" \
            -Wl,-rpath,"$MPICH/lib" -lmpi -lm
        # The last number of ranks is the one for MPICH.
        ranks=$(ranks_of "$name" | awk '{ print $NF }')
        launch -n "$ranks" "./$name"
        same "$name $status $(<out)" "$name 0 ok $ranks"
    done
}

@test "mpi4py and parallel h5py give the same answers on the bundled MPI, on one host and on two" {
    local script hosts
    for script in mpi4py_tour h5py_stripes; do
        for hosts in n1:2 n1:2,n2:2; do
            in_cluster --hosts 2 <<END
pando run -host $hosts $MPICH/bin/python $TOP/tests/programs/$script.py >own
PANDO_COUNTERS=1 pando run --mpi bundled -host $hosts $MPICH/bin/python $TOP/tests/programs/$script.py
END
            grep -q '^answer ' own
            same "$status $(<out) $(grep -c connections= err)" "0 $(<own) $((2 * $(tr -cd n <<<"$hosts" | wc -c)))"
        done
    done
}
