# Messages and windows over libfabric. tests/over-ofi runs the rest of the MPI tests in the same ways.
load common
load chapters
load ofi

@test "small messages are sent and large ones read, with one link a pair, also when all call at once" {
    PANDO_COUNTERS=1 over_tcp -host 'n[1-4]' --on-demand-threshold 0 bundled_pattern all
    same "$status $(<out) $(counter connections) $(counter tcp_sent) $(grep -c '^pando: ' err)" '0 ok 4 3 0 0'
    (($(counter ofi_sent) > 0 && $(counter ofi_pulled) + $(counter ofi_sent) >= 240000))
}

@test "chapters of each kind pass on the tcp provider" {
    local name
    for name in p2p_messages rma_access process_spawn; do
        chapter_passes 3 over_tcp -host a,b,c "bundled_$name"
    done
    for name in p2p_threads session_exit; do
        chapter_passes 2 over_tcp -host a,b --on-demand-threshold 0 "bundled_$name"
    done
}

@test "traffic and windows meet the demands of efa, cxi and opx, whose completions are out of order" {
    local provider
    for provider in efa cxi opx; do
        PANDO_COUNTERS=1 posing_as $provider -host a:2,b --on-demand-threshold 0 bundled_traffic 1 3 6000000
        same "$status $(<out) $(grep -c " provider=$provider " err)" '0 ok 3 3'
        [[ $(counter ofi_pulled) == [1-9]* ]]
        chapter_passes 2 posing_as $provider -host a,b bundled_rma_access 24
    done
}

@test "memory that cannot be registered is copied, with one notice" {
    POSE_NO_MEMORY=1 PANDO_COUNTERS=1 posing_as cxi -host a,b bundled_traffic 1 2 1000000
    failed 0 '.*cannot register .* with cxi device cxi0: .*large messages are copied instead'
    same "$(<out) $(counter ofi_pulled)" 'ok 2 0'
}

@test "a frame without the password or the link's token is not heard" {
    POSE_STRANGER=1 chapter_passes 2 posing_as cxi -host a,b bundled_pattern all
    POSE_BAD_PASSWORD=1 PANDO_LINK_TIMEOUT=0.3 posing_as cxi -host a,b bundled_pattern ring
    failed 1 'rank . on .: MPI_Init: lost the connection to rank . on .: over cxi device cxi0: it does not answer'
}
