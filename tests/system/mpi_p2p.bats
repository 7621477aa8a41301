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

@test "a large message arrives whole where its sender may not write its half" {
    ASAN_OPTIONS=detect_leaks=0 launch -n 2 env PANDO_OWN_CORE=1 \
        strace -o /dev/null -e inject=process_vm_writev:error=EPERM bundled_p2p_sizes
    printed 'ok 2'
    PANDO_SINGLE_COPY=0 launch -n 2 bundled_p2p_sizes
    printed 'ok 2'
}
