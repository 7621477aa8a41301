# Many jobs on the same hosts: free slots and --wait, on a booted tree and in a batch script.
load common

# Jobs then share the hosts a, b and c, with so many slots each.
on_tree() {
    capture pando boot --launcher local -host "a:$1,b:$1,c:$1" "${@:2}"
    printed
}

in_script() {
    printf '%s\n' "a:$1" "b:$1" "c:$1" >nodes
    export PBS_JOBID=7 PBS_NODEFILE=$PWD/nodes
}

tidy_up() {
    [[ ${PBS_JOBID-} ]] || pando halt
    eventually nothing_is_left
    same "$(ls -A "$PANDO_TMPDIR")" ''
}

query() {
    pando "$1" --json | python3 -c "import json, sys; d = json.load(sys.stdin); print($2)"
}

# submit NAME OPTION...: a job whose ranks write their hosts to NAME, and stay until `release NAME`.
# shellcheck disable=SC2094 # the name is not read
submit() {
    declare -gA launcher_of
    mkfifo "$1.gate"
    TEST_MARK=$SCRATCH pando run --launcher local -a "$1" -prepend-pattern %h "${@:2}" \
        sh -c "${PROLOGUE-}"'exec 3<>$0.gate; echo; read x <&3' "$1" >"$1" 2>"$1.err" </dev/null 3>&- &
    launcher_of[$1]=$!
}

runs_on() {
    eventually has_lines $(($# - 1)) "$1"
    same "$(sort "$1" | xargs)" "${*:2}"
}

ends_with() {
    launcher=${launcher_of[$1]} finish
    cp "$1.err" err
    same "$status" "$2"
}

release() {
    for name; do
        sed 's/.*//' "$name" >"$name.gate"
        ends_with "$name" 0
    done
}

are_waiting() {
    [[ $(query jobs "*(job['alias'] for job in d['waiting'])" 2>/dev/null) == "$*" ]]
}

# queue NAME OPTION...: submits it with --wait, and returns once it is the last in the queue.
queue() {
    local before
    before=$(query jobs "*(job['alias'] for job in d['waiting']), ''")
    submit "$1" --wait "${@:2}"
    eventually are_waiting "$before$1"
}

hosts_of() {
    launch -prepend-pattern '%r%h' "$@" echo
    sort -n out | tr -d '0-9\n'
}

spreads() {
    same "$(hosts_of -n 4)" aaab
    submit one -n 2
    runs_on one a a
    same "$(hosts_of -n 3)" bbb
    same "$(hosts_of -n 1)" a
    same "$(hosts_of -n 1 --cpus-per-rank 2 --oversubscribe)" b
    same "$(hosts_of -n 4 -ppn 2)" bbcc
    same "$(hosts_of --wait -n 7 -ppn 3)" bbbccca
    same "$(hosts_of -n 5 --map-by node)" abcbc
    same "$(hosts_of -n 1 echo : -n 2)" bbb
    same "$(hosts_of -n 2 -host a)" aa
    same "$(hosts_of)" aaabbbccc
    launch --dry-run -n 3
    grep -q '^b  *3  0-2$' out

    submit two -n 3 -host b
    runs_on two b b b
    submit three -n 7
    runs_on three a a a a c c c
    same "$(hosts_of -n 4)" bbbc
    release one two three
    same "$(hosts_of -n 4)" aaab
    tidy_up
}

@test "on a tree, jobs take free slots, or else the least loaded hosts" {
    on_tree 3
    spreads
}

@test "in a batch script, jobs take free slots, or else the least loaded hosts" {
    in_script 3
    spreads
}

wait_in_order() {
    submit first --wait -n 5
    runs_on first a a b b c
    queue large -n 3 --cpus-per-rank 2 --oversubscribe
    queue small -n 1 --timing --timing-json timing.json
    queue named -n 2 -host b
    capture pando jobs
    grep -Eq '  large  .* 3 +0:00:[0-9]+  6 slots +sh -c ' out
    grep -Eq "  named  .*  2 slots on b, after job $(query jobs "d['waiting'][1]['job']")  sh -c " out
    same "$(query jobs "[(job['slots'], job['hosts']) for job in d['waiting']]")" "[(6, None), (1, None), (2, 'b')]"
    release first
    runs_on large a b c
    are_waiting small named
    release large
    runs_on small a
    runs_on named b b
    release named small
    grep -q 'from launch to exit, after .* of waiting for slots$' err
    python3 -c 'import json; assert json.load(open("timing.json"))["waited"] > 0'
    tidy_up
}

@test "on a tree, jobs wait in order for slots of their own" {
    on_tree 2
    wait_in_order
}

@test "in a batch script, jobs wait in order for slots of their own" {
    in_script 2
    wait_in_order
}

refuses() {
    launch --wait -n 10 true
    failed 1 "the job would wait for ever: it needs 10 slots, and the $1 has 9"
    launch --wait -n 4 --cpus-per-rank 2 true
    failed 1 'the job would wait for ever: it needs 2 slots together on a host'
    launch --wait -n 4 -ppn 4 true
    failed 1 'the job would wait for ever: it needs 4 slots together on a host'
    launch --wait -n 4 -host b:9 true
    failed 1 'the job would wait for ever: it needs 4 slots on b, which has 3'
    launch --wait --dry-run -n 10
    failed 1 'the job would wait for ever'
    launch -n 1 pando run --launcher local --wait -n 9 true
    grep -q 'it needs 9 slots, .* has 9, of which some belong to the job that launches it$' err
    launch -n 1 pando run --launcher local --wait -n 8 true
    printed
    tidy_up
}

@test "a job that could never fit is refused at once" {
    on_tree 3
    launch --wait -host a,z true
    failed 1 'the job cannot wait for z, which is not up in the booted tree'
    refuses tree
    in_script 3
    refuses allocation
}

withdraws() {
    submit first -n 2
    runs_on first a b
    for name in killed hit interrupted last; do queue "$name" -n "$([[ $name == last ]] && echo 1 || echo 2)"; done
    pando kill -USR1 killed
    pando kill killed
    ends_with killed 143
    failed 143 'the job was withdrawn by .*SIGTERM'
    kill -KILL "${launcher_of[hit]}"
    eventually are_waiting interrupted last
    kill -INT "${launcher_of[interrupted]}"
    ends_with interrupted 130
    runs_on last c
    same "$(cat killed hit interrupted)" ''
    release first last
    tidy_up
}

@test "on a tree, 'pando kill' or a signal withdraws a job, and those behind it move up" {
    on_tree 1
    withdraws
}

@test "in a batch script, 'pando kill' or a signal withdraws a job, and those behind it move up" {
    in_script 1
    withdraws
}

# The stubborn ranks outlive their launcher by the grace period, which is longer than the next job's limit.
outlives_its_launcher() {
    PROLOGUE='trap "" TERM; echo $$ >>pids; ' submit stubborn -n 3 --grace 2.5
    runs_on stubborn a b c
    begin --wait -a next -n 3 --timeout 2 sh -c 'for pid in $(cat pids); do ! kill -0 $pid || exit; done 2>/dev/null' </dev/null
    eventually are_waiting next
    kill -KILL "${launcher_of[stubborn]}"
    finish
    printed
    launch --wait -n 3 sh -c 'exit 3'
    same "$status" 3
    launch --wait -n 3 ./missing
    same "$status" 127
    launch --wait -n 3 true
    printed
    tidy_up
}

@test "on a tree, slots come back when the ranks have gone, and --timeout counts from the start" {
    on_tree 1 --fanout 1
    outlives_its_launcher
}

@test "in a batch script, slots come back when the ranks have gone, and --timeout counts from the start" {
    in_script 1
    outlives_its_launcher
}

@test "a lost host frees its jobs' other slots, and a job that needs it is refused in the end" {
    on_tree 1
    submit first -n 3
    runs_on first a b c
    queue all -n 3
    queue two -n 2
    kill -KILL "$(query nodes "d['nodes'][2]['pid']")"
    ends_with first 1
    runs_on two a c
    are_waiting all
    ends_with all 1
    failed 1 'the job would wait for ever: it needs hosts that are down'
    release two
    tidy_up
}

@test "a job that is withdrawn between its slots and its start runs no rank" {
    on_tree 1
    submit first -n 3
    runs_on first a b c
    queue stopped -n 3
    kill -STOP "${launcher_of[stopped]}"
    release first
    eventually are_waiting
    pando kill stopped
    same "$(hosts_of --wait -n 3)" abc
    kill -CONT "${launcher_of[stopped]}"
    ends_with stopped 143
    same "$(cat stopped) $(pando log | grep -c 'arrives.*: sh$')" ' 4'
    tidy_up
}

@test "a job that is suspended as it waits lets the others pass, and then waits again" {
    for setting in on_tree in_script; do
        rm -f ./*.gate
        $setting 1
        submit first -n 2
        runs_on first a b
        queue suspended -n 3
        queue next -n 1
        kill -TSTP "${launcher_of[suspended]}"
        runs_on next c
        eventually grep -q 'State:.T' "/proc/${launcher_of[suspended]}/status"
        kill -CONT "${launcher_of[suspended]}"
        eventually are_waiting suspended
        release first next
        runs_on suspended a b c
        release suspended
        tidy_up
        rm first next suspended
    done
}

@test "jobs with a tree of their own are listed and ended beside those of a booted tree" {
    submit own --wait -host z
    runs_on own z
    on_tree 1
    submit booted -n 1
    runs_on booted a
    same "$(query jobs "*(job['alias'] for job in d['jobs'])")" 'booted own'
    pando kill own
    pando kill booted
    ends_with own 143
    ends_with booted 143
    tidy_up
}

@test "a halt tells the jobs that wait" {
    on_tree 1
    submit first -n 3
    runs_on first a b c
    queue second -n 1
    tidy_up
    ends_with second 1
    failed 1 'the tree was halted'
}

@test "spawned ranks take slots too" {
    for setting in on_tree in_script; do
        $setting 1
        rm -f up
        begin -n 1 bash -c '. "$WIRE"; pmi_init; spawn 1 -- sh -c "echo >up; exec sleep 600"; exec sleep 600' </dev/null
        eventually has_lines 1 up
        same "$(hosts_of -n 1)" c
        end_job
        tidy_up
    done
}

@test "with no hosts and no tree, jobs wait for this machine's cores" {
    cores=$(python3 -c 'import os
print(len({open(f"/sys/devices/system/cpu/cpu{cpu}/topology/thread_siblings").read() for cpu in os.sched_getaffinity(0)}))')
    submit first --wait -n "$cores"
    eventually has_lines "$cores" first
    queue second -n 1
    release first
    eventually has_lines 1 second
    release second
    launch --wait -n $((cores + 1)) true
    failed 1 "the job would wait for ever: it needs $((cores + 1)) slots, and this machine has $cores"
    same "$(ls -A "$PANDO_TMPDIR")" ''
}

@test "a batch script's job runs even where it cannot be counted, unless it is to wait" {
    in_script 1
    PANDO_TMPDIR=$PWD/missing launch -n 1 true
    printed
    PANDO_TMPDIR=$PWD/missing launch --wait -n 1 true
    failed 1 "cannot make $PWD/missing/pando-"
}

@test "hundreds of jobs of mixed sizes never share a slot, and all run" {
    capture "$TOP/tests/ensemble" --jobs 400 --at-once 100
    same "$status" 0
    capture "$TOP/tests/ensemble" --jobs 100 --at-once 30 --batch
    same "$status" 0
}

@test "jobs from every host share one queue, and a launch host that is lost takes its claims along" {
    in_cluster --hosts 3 <<'END'
are_waiting() { [[ $(pando jobs --json | python3 -c 'import json, sys; print(*(job["from"] for job in json.load(sys.stdin)["waiting"]))') == "$*" ]]; }
from() { on "$1" env -C "$PWD" "$(command -v pando)" run --wait "${@:2}"; }
pando boot -host n1,n2,n3 --fanout 1
from n3 -n 2 sh -c 'echo >>up; exec sleep 600' 2>/dev/null &
eventually has_lines 2 up
from n3 -n 3 hostname 2>/dev/null &
eventually are_waiting n3
from n2 -n 2 hostname &
eventually are_waiting n3 n2
on n3 kill -KILL "$(pando nodes --json | python3 -c 'import json, sys; print(json.load(sys.stdin)["nodes"][3]["pid"])')"
wait $!
pando halt
END
    printed n1 n2
}

@test "the manual's sweeps run as they are printed" {
    on_tree 2
    printf '#!/bin/sh\n[ "$PMI_RANK" = 1 ] || echo "$1"\n' >model
    chmod +x model
    touch {1..5}.in
    blocks() { awk -v kind="\`\`\`$1" '$0 == "```" { on = 0 } on; $0 == kind { on = 1 }' "$TOP/docs/ensembles.md"; }
    blocks make >Makefile
    while read -r line; do
        rm -f ./*.out
        HOME=$PWD MAKEFLAGS='' capture bash -c "$line" </dev/null
        same "$status $(cat ./*.out | xargs)" '0 1.in 2.in 3.in 4.in 5.in'
        ran=$((${ran:-0} + 1))
    done < <(blocks sh | grep -E 'xargs|^parallel|^make')
    same "$ran" 3
    tidy_up
}
