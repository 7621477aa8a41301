# The bundled MPI on a real verbs stack, in a QEMU guest. RDMA_DRIVER=siw tests soft iWARP instead of
# Soft-RoCE. The jobs are in tests/programs/in_rdma_guest.bash.
load common
load guest

driver=${RDMA_DRIVER:-rxe}

setup_file() {
    run_in_guest "$driver" in_rdma_guest.bash
}

# The job printed this, and verbs alone carried its data between hosts, on both devices.
went_over_verbs() {
    same "$status $(<out)" "0 $1"
    same "$(grep -c '^pando: ' err) $(counter tcp_sent) $(counter asynchronous_errors)" '0 0 0'
    same "$(grep -o 'device=[a-z0-9]*' err | sort -u | xargs)" "device=${driver}0 device=${driver}1"
    [[ $(counter verbs_sent) == [1-9]* ]]
}

@test "NetPIPE's integrity check passes" {
    recall netpipe
    : >out
    went_over_verbs ''
    (($(grep -c 'Integrity check passed' err) > 30))
    same "$(grep -ci failed err)" 0
    [[ $(counter verbs_pulled) == [1-9]* ]]
}

@test "point-to-point and random traffic pass" {
    recall pairwise
    went_over_verbs 'ok 2'
    recall traffic
    went_over_verbs 'ok 4'
}

@test "16 ranks do all-to-all and finalize, on demand with shared receives, and connected in init without" {
    local name
    for name in all_on_demand all_in_init; do
        recall $name
        went_over_verbs 'ok 16'
        same "$(counter connections) $(counter verbs_pulled)" '15 1200000'
    done
    (($(counter flushed | cut -d ' ' -f 1) > 100))
}

@test "so they do with completion queues of 32 entries" {
    local name
    for name in all_small_queues all_own_queues; do
        recall $name
        went_over_verbs 'ok 16'
        (($(counter completion_queues | cut -d ' ' -f 1) >= 15))
    done
}

@test "a ring of 32 ranks makes 2 connections a rank" {
    recall ring
    went_over_verbs 'ok 32'
    same "$(counter connections) $(grep -c connections err)" '2 32'
}

@test "an active port is found with no setting, and --transport tcp leaves it alone" {
    recall any_port
    same "$status $(counter verbs_sent) $(counter tcp_sent)" '0 4 0'
    recall chosen_tcp
    same "$status $(counter verbs_sent) $(counter tcp_sent) $(counter device)" '0 0 4 '
}

@test "a port that cannot be used means TCP and one notice, or an error if verbs are required" {
    recall no_port
    failed 0 'rank . on n.: no RDMA port named absent0 is up with an IP address; using TCP instead'
    same "$(counter tcp_sent)" 4
    recall port_is_down
    failed 0 'rank . on .: .*using TCP instead'
    recall no_port_required
    failed 1 'rank . on .: MPI_Init: --transport verbs: no RDMA port named absent0'
}

@test "a low locked-memory limit is named, and one that only rules out large messages is survived" {
    recall low_memlock
    failed 1 'rank . on .: MPI_Init: .*the locked-memory limit is 64 KiB'
    recall tight_memlock
    failed 0 'rank . on .: .*the locked-memory limit is 352 KiB.*large messages are copied instead'
    same "$(<out) $(counter verbs_pulled)" 'ok 2 0'
}

@test "every collective passes" {
    recall collectives
    went_over_verbs 'ok 4'
}

@test "so do accesses to every flavor of window" {
    recall windows
    went_over_verbs 'ok 3'
}

@test "pando check sees the ports' states and a low locked-memory limit" {
    recall check_low_memlock
    same "$status" 1
    grep -A 1 -E '^\*\*\* +locked memory .* 64 KiB$' out | grep -q 'remedy: RDMA needs more'
    recall check_one_port
    grep -Eq '^ok +RDMA .*0 port 1 ACTIVE, .*1 port 1 ACTIVE, .*2 port 1 DOWN$' out
    recall check_no_port
    grep -A 1 -E '^\*\*\* +RDMA .*0 port 1 DOWN, ' out | grep -q 'remedy: check the cable'
}

@test "pando check --network names the port, and its data arrives" {
    recall check_network
    same "$status" 0
    grep -Eq "^ok +transport .*verbs on ${driver}[01] port 1" out
    grep -Eq '^ok +data .*intact both ways on 1 of 1' out
}
