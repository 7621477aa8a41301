#!/usr/bin/env bats
# -outfile-pattern and -errfile-pattern with pipes, devices, and files that have several names.
# shellcheck disable=SC2016,SC2154
load common

says() {
    grep -q "^pando: $1" err
}

@test "a named pipe stays open between writes, and has whole lines" {
    mkfifo pipe
    cat pipe >got 3>&- &
    launch -host a:2,b:2 -outfile-pattern pipe -errfile-pattern ./pipe \
        sh -c 'echo first; until [ -s got ]; do sleep 0.01; done; seq 20000; echo last >&2'
    printed
    wait $!
    same "$(sort got | uniq -c | awk '{ print $1 }' | uniq -c | xargs)" '20002 4'
}

@test "a pipe's late reader is announced, holds the job back, and gets everything" {
    mkfifo pipe
    begin -outfile-pattern pipe sh -c 'head -c 50000000 /dev/zero; touch through' </dev/null
    eventually says 'waiting for a reader of the pipe pipe$'
    [[ ! -e through ]]
    same "$(wc -c <pipe)" 50000000
    finish
    same "$status" 0
}

@test "the time limit and signals end a job whose pipe nobody opens or reads" {
    mkfifo unopened unread
    exec 5<>unread
    launch --timeout 0.5 -outfile-pattern unopened echo lost
    same "$status" 124
    says 'output that its reader has not taken is dropped'
    begin --grace 0 -outfile-pattern unread -errfile-pattern unopened \
        sh -c 'echo lost >&2; touch started; exec yes' </dev/null
    eventually test -e started
    end_job
    same "$status" 143
}

@test "a reader that leaves, or a full device, fails the job" {
    mkfifo pipe
    head -n 1 pipe >got 3>&- &
    launch -outfile-pattern pipe yes
    failed 1 'cannot write to pipe: Broken pipe'
    launch -outfile-pattern /dev/full yes
    failed 1 'cannot write to /dev/full: No space'
    launch -outfile-pattern . yes
    failed 1 'cannot open \.: Is a directory'
    launch -outfile-pattern /dev/null seq 500000
    printed
}

@test "a file is emptied once, whatever its names" {
    echo stale >log.0
    ln -s log.0 log.1
    ln log.0 log.2
    launch -n 3 -outfile-pattern log.%r -errfile-pattern ./log.%r sh -c 'echo out; echo err >&2'
    printed
    same "$(sort log.0 | xargs)" 'err err err out out out'
}

@test "the launcher's own streams are neither emptied nor overwritten" {
    for name in out /dev/stdout; do
        capture sh -c 'echo before; pando run -errfile-pattern "$0" sh -c "echo 1 >&2; echo 2"; echo after' $name
        printed before 1 2 after
    done
}

@test "a terminal can be an output file" {
    capture script -qec 'pando run -outfile-pattern /dev/tty seq 5000 >/dev/null' /dev/null </dev/null
    tr -d '\r' <out | cmp - <(seq 5000)
}

@test "files take no descriptors, and pipes may take up to the hard limit" {
    hosts=(--launcher local -host 'n[1-10]:8' --fanout 2)
    capture prlimit --nofile=128 pando run "${hosts[@]}" -outfile-pattern o.%r -errfile-pattern e.%r \
        sh -c 'echo 1; echo 2 >&2' </dev/null
    printed
    same "$(cat o.* e.* | wc -l)" 160
    mkfifo pipe.{0..79}
    readers=()
    for pipe in pipe.*; do
        cat "$pipe" >>got 3>&- &
        readers+=($!)
    done
    capture prlimit --nofile=32:256 pando run "${hosts[@]}" -outfile-pattern pipe.%r echo 1 </dev/null
    printed
    wait "${readers[@]}"
    has_lines 80 got
}
