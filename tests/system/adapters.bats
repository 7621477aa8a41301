# What real adapters do and Soft-RoCE does not, by way of tests/programs/adapter.c, and what the verbs
# transport asks of a device. The jobs are in tests/programs/in_adapter_guest.bash.
load common
load guest

setup_file() {
    run_in_guest rxe in_adapter_guest.bash
}

# The job ended well, with nothing to say and nothing sent by TCP.
went_smoothly() {
    recall "$1"
    same "$status $(cut -c 1-2 out) $(grep -c '^pando: ' err) $(counter tcp_sent)" '0 ok 0 0'
}

of_rank() {
    counter "$2" <(grep " rank=$1 " err)
}

devices() {
    grep -v '^adapter: ' err | grep ' rank=' | sort | grep -o ' device=[^ ]*' | cut -d = -f 2 | xargs
}

@test "a device that takes only 96 bytes inline is used with those" {
    went_smoothly broadcom
    same "$(of_rank 0 inlined)" "$(of_rank 0 sends)"
}

@test "few sends are signalled, and a session still learns that its last has arrived" {
    went_smoothly broadcom
    (($(of_rank 0 sends) > 320 && $(of_rank 0 signalled) * 12 < $(of_rank 0 sends)))
    recall leave
    same "$status $(<out) $(grep -c '^pando: ' err)" '0 ok 0'
}

@test "without inline data, credits that find no free buffer are sent later" {
    went_smoothly stall
    same "$(counter inlined) $(counter rebuilds)" '0 0'
}

@test "a shared receive queue pins no more for more peers, and senders wait briefly when it is empty" {
    went_smoothly stall
    same "$(counter own_receives) $(counter shared_queues) $(counter rnr_timer)" '0 1 12'
    same "$(counter connections) $(counter pinned)" "7 $(((32 + 8) * 8256))"
}

@test "without one, each peer has receives of its own" {
    went_smoothly no_srq
    same "$(counter shared_queues) $(counter shared_receives)" '0 0'
    [[ $(counter own_receives) == [1-9]* ]]
}

@test "a shared queue that loses receives with broken connections is renewed" {
    recall forgetful
    same "$status $(<out)" '0 ok'
    (($(of_rank 0 rebuilds) > 8 && $(of_rank 0 shared_queues) > 1))
}

@test "a negative errno is named" {
    recall forgetful
    failed 0 'rank 0 on a: rebuilt the broken connection to rank 1 on b: .*: Cannot allocate memory$'
}

@test "the fastest port is taken, and a host's ranks spread over equal or listed ones" {
    went_smoothly management
    same "$(devices)" 'rxe1 rxe1'
    went_smoothly twins
    [[ $(devices) =~ ^(rxe0\ rxe1\ rxe0\ rxe0|rxe1\ rxe0\ rxe1\ rxe1)$ ]]
    went_smoothly listed
    same "$(devices)" 'rxe1 rxe1 rxe0'
}

@test "errors of address and route are tried again, and slow answers get more time" {
    went_smoothly busy_subnet
    recall slow_subnet
    same "$status $(<out)" '0 ok'
}

@test "a pair that has no route, or gets no answer, uses TCP" {
    recall no_route
    failed 0 'rank 1 on b: cannot reach rank 0 on a: .*there is no route; using TCP instead$'
    same "$(<out) $(counter verbs_sent)" 'ok 0'
    recall deaf
    failed 0 'rank 1 on b: cannot reach rank 0 on a: it does not answer over RDMA; using TCP instead$'
    same "$(<out) $(counter verbs_sent)" 'ok 0'
}

@test "a device that is out of queue pairs is named, and only its pairs use TCP" {
    recall full
    same "$status $(<out) $(of_rank 1 sends) $(of_rank 1 tcp_sent)" '0 ok 0 16'
    (($(of_rank 2 sends) > 0))
    grep -Eq '^pando: rank 1 on b: .*rxe1 has run out of queue pairs: it has 32768 .*using TCP instead$' err
    recall full_required
    failed 1 'rank . on .: MPI_Init: .*rxe. has run out of queue pairs: it has 32768 '
}

@test "an old kernel and another user of verbs do no harm" {
    went_smoothly old_kernel
}

@test "PANDO_RDMA_TOS sets the traffic class of both ends" {
    recall old_kernel
    same "$(counter traffic_class)" 106
    recall broadcom
    same "$(counter traffic_class)" 0
}

@test "the connection manager is told when data overtakes its handshake" {
    recall old_kernel
    same "$(of_rank 0 notified)" 1
}

@test "when a bond fails over, the listener and the connections are made anew" {
    recall bond
    failed 0 'rank 1 on b: rebuilt the broken connection to rank 0 on a: .*a bond has failed over$'
    same "$(<out) $(of_rank 1 listens)" 'ok 2'
}

@test "middle sizes register nothing, and a large message is read while it is registered" {
    went_smoothly middle
    same "$(counter registered) $(counter verbs_pulled)" '0 0'
    went_smoothly large
    same "$(of_rank 1 verbs_pulled)" 6000000
    (($(of_rank 1 before_first_read) > 0 && $(of_rank 1 before_first_read) < $(of_rank 1 registered)))
}

@test "with --transport verbs, a port that is down at the start is waited for" {
    recall late_port
    failed 0 'rank . on .: rxe. port 1 is not active; the job waits up to 30 s'
    same "$(<out)" ok
}
