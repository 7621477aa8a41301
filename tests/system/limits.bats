#!/usr/bin/env bats
# Input past a limit is refused before memory is spent on it.
# shellcheck disable=SC2016,SC2034,SC2154
load common

# Runs `pando run` with so many MiB of address space, in which the work itself would not fit.
launch_within() {
    local limit=$(($1 << 20))
    [[ -z $SANITIZED ]] || limit=unlimited
    capture prlimit --as=$limit --nofile=1024 pando run --launcher local "${@:2}" </dev/null
}

@test "more ranks than a host can start are refused at once" {
    launch_within 200 -n 16777216 true
    failed 1 'on .*: cannot start 16777216 ranks: that takes [0-9]+ file descriptors'
    launch_within 200 -host a,b --fanout 1 -n 16777216 true
    failed 1 'on a: cannot start 8388608 ranks'
    launch_within 50 -host a,b -n 16777216 true : -host c -n 1 true
    failed 1 'the job has more than the limit of 16777216 ranks'
    launch_within 50 -host a,b -n 16777215 true : -host c -n 1 true
    failed 1 'the ranks would take their hosts more than the limit'
    launch_within 200 --dry-run --topology pu:2 --bind-to core -n 70000
    failed 1 '.* the limit for a preview of binding is 65536'
}

@test "a spawn of too many ranks is refused at once" {
    for info in '' 'host a,b'; do
        launch_within 200 -host a,b -n 1 bash -c '. "$WIRE"; pmi_init; spawn 16777216 $0 -- true' "$info"
        grep -Eq 'cannot start 83886[0-9]{2} ranks' err
    done
}

@test "a topology with too many CPUs is refused before it is built" {
    for topology in 'package:100 core:1000 pu:8' '17 241' 'l3:0x1000 [numa] pu:2' 'pu:2(indexes=0,4000000000)'; do
        launch_within 100 --dry-run --topology "$topology"
        failed 1 'the topology .* has more than the limit of 4096 CPUs'
    done
    launch --dry-run --topology 'package:16 [numa(memory=9999999)] l3:4(size=99999) core:32 pu:2'
    same "$status" 0
    yes '<object type="PU"/>' | head -n 4097 >large.xml
    launch_within 100 --dry-run --topology large.xml
    failed 1 "the topology 'large.xml' has more than the limit"
    launch_within 100 --dry-run --topology /dev/zero
    failed 1 "'/dev/zero' is neither"
    launch_within 100 --dry-run --topology <(yes)
    failed 1 '.* is larger than the limit of 16 MiB'
}

@test "huge and endless host files and config files are refused" {
    truncate -s 65M huge
    for option in -f -configfile; do
        launch_within 50 $option huge --dry-run
        failed 1 'huge is larger than the limit of 64 MiB'
        launch_within 50 $option /dev/zero --dry-run
        failed 1 '/dev/zero has NUL bytes'
        launch_within 120 $option <(yes) --dry-run
        failed 1 '.* is larger than the limit of 64 MiB'
    done
    launch_within 20 -host "$(yes 'n[1-100000]' | head -n 50 | paste -sd ,)" true
    failed 1 '.*there are more than the limit of 4194304 entries'
    yes a | head -n 8400000 | tr '\n' ' ' >words
    launch_within 70 -configfile words
    failed 1 'words:1: there are more than the limit of 2097152 words'
    launch_within 70 -f words true
    failed 1 'words:1: there are more than the limit of 4194304 entries'
}

@test "a listing that fits no message is refused, and the tree and its job go on" {
    capture pando boot --launcher local -host a,b,c --fanout 1 </dev/null
    { printf -- '-n 3 --alias '; head -c 23000000 /dev/zero | tr '\0' x; } >config
    echo ' sh -c "echo up; until [ -e go ]; do sleep 0.05; done"' >>config
    TEST_MARK=$SCRATCH pando run -configfile config </dev/null >job 3>&- &
    launcher=$!
    eventually has_lines 3 job
    capture pando jobs
    failed 1 "the answer of the tree 'default' exceeds the limit of 64 MiB"
    touch go
    finish
    same "$status" 0
    capture pando halt
    eventually nothing_is_left
}

@test "a placement too long for a rank's greeting still starts the bundled MPI" {
    launch -host "$(printf 'a,b:2,%.0s' {1..12})" --on-demand-threshold 0 bundled_hello
    same "$status $(<err)" '0 '
    grep -q '^ok 36 ' out
}
