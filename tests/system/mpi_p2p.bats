# The bundled MPI's messages and threads, beyond what mpi_chapters.bats runs.
load common

@test "under the default handler a fault ends the job, and names the call and the sizes" {
    launch bundled_p2p_faults truncate
    failed 1 'rank 0 on .*: MPI_Waitall: rank 0 sent 8 bytes with tag 7, and the receive has room for 4'
    launch bundled_p2p_faults overflow
    failed 1 'rank 0 on .*: MPI_Bsend: the attached buffer of 4 bytes has no room for 8 more'
    launch bundled_p2p_faults unattached
    failed 1 'rank 0 on .*: MPI_Bsend: no buffer is attached; call MPI_Buffer_attach'
}

@test "no thread's wake-up is lost, whether the one in the channel spins or sleeps" {
    local spins
    for spins in 0 1; do
        launch env PANDO_OWN_CORE=$spins bundled_p2p_threads
        printed 'ok 1'
    done
}

@test "senders that run ahead do not fill their receiver's memory" {
    PANDO_UNEXPECTED_LIMIT=2 launch -n 3 bundled_p2p_flood
    printed 'ok 3'
    PANDO_UNEXPECTED_LIMIT=2 launch -host a,b,c bundled_p2p_flood
    printed 'ok 3'
}

@test "a program that relies on more buffering than the limit is told why it waits" {
    PANDO_UNEXPECTED_LIMIT=100 launch -n 2 bundled_p2p_flood unsafe
    printed 'ok 2'
    [[ -z $SANITIZED ]] || return 0
    begin -n 2 bundled_p2p_flood unsafe
    eventually grep -q 'rank 0 on .*holding back rank 1: this rank has 32 MiB .* raise PANDO_UNEXPECTED_LIMIT' err
    kill "$launcher"
    finish
}

@test "correct programs work when no message is buffered" {
    local program
    for program in all_collectives objects; do
        PANDO_UNEXPECTED_LIMIT=0 launch -host a:3,b:2 --on-demand-threshold 0 "bundled_$program"
        printed 'ok 5'
    done
}

@test "a large message arrives whole where its sender may not write its half" {
    ASAN_OPTIONS=detect_leaks=0 launch -n 2 env PANDO_OWN_CORE=1 \
        strace -o /dev/null -e inject=process_vm_writev:error=EPERM bundled_p2p_sizes
    printed 'ok 2'
    PANDO_SINGLE_COPY=0 launch -n 2 bundled_p2p_sizes
    printed 'ok 2'
}
