# The bundled MPI over libfabric's verbs provider, on Soft-RoCE in a QEMU guest.
load common
load guest

setup_file() {
    run_in_guest rxe in_ofi_guest.bash
}

@test "random traffic and windows pass on the verbs provider, with reads and writes" {
    local job
    for job in traffic:3 windows:2; do
        recall "${job%:*}"
        same "$status $(<out) $(grep -c '^pando: ' err)" "0 ok ${job#*:} 0"
        same "$(grep -c ' provider=verbs;ofi_rxm device=rxe0' err)" "${job#*:}"
        [[ $(counter ofi_pulled) == *[1-9]* ]]
    done
}
