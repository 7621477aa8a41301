# One-sided communication, beyond the programs that mpi_chapters.bats runs.
load common

is_waiting_in() {
    pando status | grep -q "MPI_Win_$1"
}

@test "a rank that dies during an epoch ends the job with host, rank and cause" {
    local epoch
    for epoch in fence:fence post:wait lock:lock; do
        rm -f die
        begin -host a:2,b bundled_rma_scenes die "${epoch%:*}"
        eventually is_waiting_in "${epoch#*:}"
        touch die
        finish
        failed 137 'rank 2 on b was killed by SIGKILL'
    done
}

@test "allocated memory on the same host is locked and updated with no call by its owner" {
    launch -n 2 bundled_rma_scenes absent
    printed 'ok 2'
}

@test "an origin that runs 100 MB ahead of its target waits, and keeps little" {
    local hosts
    for hosts in a:2 a,b; do
        rm -f back
        ASAN_OPTIONS=$ASAN_OPTIONS:quarantine_size_mb=1 begin -host $hosts bundled_rma_scenes ahead
        eventually sh -c 'pando status | grep -q MPI_Accumulate'
        touch back
        finish
        same "$status $(tail -n 1 out)" '0 ok 2'
        (($(sed -n 's/^grew by \(.*\) KiB/\1/p' out) < 16000))
    done
}

@test "readers do not starve a writer, whether it shares their host or not" {
    local hosts
    for hosts in a:3 a:2,b; do
        rm -f reading
        launch -host $hosts bundled_rma_scenes fair
        printed 'ok 3'
    done
}

@test "windows work where ranks may not read each other's memory" {
    PANDO_SINGLE_COPY=0 launch -n 2 bundled_rma_access 40
    printed 'ok 2'
}
