# Links that break under the bundled MPI: Soft-RoCE in a QEMU guest, whose jobs are in
# tests/programs/in_flapping_guest.bash.
load common
load guest

setup_file() {
    run_in_guest rxe in_flapping_guest.bash
}

# The job ended well, and had to rebuild a connection.
survived() {
    [[ $status == 0 && $(<out) == 'ok '* && $(counter rebuilds) == [1-9]* ]]
}

failed_last() {
    same "$status" 1
    tail -n 1 err | grep -Eq "^pando: $1"
}

@test "a port that flaps twice costs nothing but one notice each way" {
    recall flap
    survived
    same "$(grep -c '^pando: ' err)" 2
    grep -Eq '^pando: rank . on .: rxe. port 1 went down; the job waits up to 30 s' err
    grep -Eq '^pando: rank . on .: rxe. port 1 has come back' err
}

@test "so does a link that drops packets for a while" {
    recall silent
    survived
    # A flushed receive may be reported before the send that failed.
    grep -Eq '^pando: rank . on .: rebuilt the broken connection to rank . on .: from rxe. port 1 to 192.0.2..: (transport retry|the queue pair has failed)' err
}

@test "a port that flaps during an epoch neither loses nor repeats an update" {
    recall window
    survived
}

@test "a peer that computes for longer than the limit causes no error, even across a break" {
    recall busy
    survived
}

@test "a dead peer is told apart from a dead link" {
    recall dead_peer
    same "$status" 1
    grep -Eq '^pando: rank 0 on a: MPI_.*: lost the connection to rank 1 on b: it has exited$' err
    recall stays_silent
    failed_last 'rank . on .: MPI_.*: lost the connection to rank . on .: from rxe. port 1 to 192.0.2..: .*; the link is still down after 2 s \(PANDO_LINK_TIMEOUT\), and that rank is alive$'
}

@test "a link that connects but drops large packets ends the job" {
    recall too_large
    failed_last 'rank . on .: MPI_.*: lost the connection to rank . on .: from rxe. port 1: .* connections in a row could not carry .* MTU'
}

@test "a port that stays down ends the job, naming both ranks, hosts, device and port" {
    recall stays_down
    failed_last 'rank (0 on a|1 on b): MPI_.*: lost the connection to rank (1 on b|0 on a): from rxe. port 1 to 192.0.2..: .*rxe. port 1 is still down after 2 s'
}
