# Booted trees, with all their daemons on this machine.
load common

HERE=$(uname -n)

boot() {
    capture pando boot --launcher local "$@"
    printed
}

halt() {
    capture pando halt
    printed
    eventually nothing_is_left
    same "$(ls -A "$PANDO_TMPDIR")" ''
}

# Evaluates a Python expression on the JSON `d` that a command prints.
query() {
    pando "$1" --json | python3 -c "import json, sys; d = json.load(sys.stdin); print($2)"
}

daemon_of() {
    query nodes "*(n['pid'] for n in d['nodes'] if n['host'] == '$1')"
}

begin_sleeping() {
    rm -f up
    begin "${@:2}" sh -c 'sleep 600 & echo >>up; wait'
    eventually has_lines "$1" up
}

@test "jobs use the booted tree: all its hosts, or those that they name" {
    boot -host a:2,localhost,b --fanout 1
    capture pando run sh -c 'echo $PMI_RANK $PPID'
    printed "0 $(daemon_of a)" "1 $(daemon_of a)" "2 $(daemon_of "$HERE")" "3 $(daemon_of b)"
    capture pando run -host B.example:2 sh -c 'echo $PPID'
    printed "$(daemon_of b)" "$(daemon_of b)"
    OVERWRITE=1 capture pando run -host b,a:2,localhost --kvs-threshold 0 pmi_client api
    printed 'ok 4'
    capture pando run --on-demand-threshold 0 bundled_collectives
    printed 'ok 4'
    halt
}

@test "a job with other hosts, or with --private, grows its own tree" {
    boot -host a
    launch -host a,b sh -c 'echo $PPID'
    same "$status $(grep -cx "$(daemon_of a)" out)" '0 0'
    launch --private -host a sh -c 'echo $PPID'
    same "$status $(grep -cx "$(daemon_of a)" out)" '0 0'
    launch --name default -host a,b true
    failed 1 "b is not up in the tree 'default'"
    halt
}

@test "a job gets its caller's directory, environment, umask and limits, never the boot's" {
    OLD=1 DISPLAY=:1 capture bash -c 'umask 077; ulimit -Sn 300; pando boot --launcher local -host a'
    printed
    mkdir elsewhere
    NEW=1 capture bash -c 'cd elsewhere; umask 002; ulimit -Sn 500; unset DISPLAY
        pando run sh -c "echo \${OLD-none} \${DISPLAY-none} \$NEW \$(umask) \$(ulimit -n) \$(pwd)"'
    printed "none none 1 0002 500 $SCRATCH/elsewhere"
    halt
}

@test "several trees run under different names, and one name boots only once" {
    boot -host a
    boot -host b,c --name other
    capture pando run --name other printenv PMI_SIZE
    printed 2 2
    capture pando boot --launcher local -host d
    failed 1 "the tree 'default' runs already"
    PANDO_TREE=other pando halt
    capture pando nodes --name other
    failed 1 "no tree named 'other' runs on this host"
    halt
}

@test "nodes draws the tree, and ping goes through it" {
    boot -host 'n[1-4]:2' --fanout 2
    capture pando nodes --tree
    same "$(tail -n +2 out | sed -E 's/ +up +([0-9]+) .*/ \1/')" "$HERE 0
|- n1 2
|  \`- n2 2
\`- n3 2
   \`- n4 2"
    capture pando ping -c 3
    grep -q '^3 round trips through 5 daemons: min ' out
    halt
}

@test "jobs lists what runs, and kill ends or signals one job without disturbing another" {
    boot -host a,b --fanout 1
    TEST_MARK=$SCRATCH pando run -a $'keeps "\xff' bash -c 'trap "echo >>signalled; exit" USR1; echo >>ready
        while :; do read -rt 1 <> <(:); :; done; exit 0' >/dev/null 2>&1 3>&- &
    local other=$!
    eventually has_lines 2 ready
    begin_sleeping 2 -a victim
    same "$(query jobs '[(j["job"], j["alias"], j["size"], [p["host"] for p in j["processes"]]) for j in d["jobs"]]')" \
        "[(1, 'keeps \"?', 2, ['a', 'b']), (2, 'victim', 2, ['a', 'b'])]"
    same "$(query nodes '[n["ranks"] for n in d["nodes"]]')" '[0, 2, 2]'
    pando jobs | grep -Eq "^ +2  victim +$HERE +2 +0:00:[0-9]+  sh -c sleep 600"
    pando kill -HUP victim
    finish
    failed 129 "the job was ended by 'pando kill' with SIGHUP"
    same "$(query jobs '[j["job"] for j in d["jobs"]]')" '[1]'
    pando kill -usr1 1
    eventually has_lines 2 signalled
    wait $other || true
    capture pando kill 1
    failed 1 "no job 1 runs on the tree 'default'"
    halt
}

@test "kill takes a signal's number, and no alias that two jobs have" {
    boot -host a
    begin_sleeping 1 -a twin
    local first=$launcher
    begin_sleeping 1 -a twin
    capture pando kill twin
    failed 1 "2 jobs have the alias 'twin'; give a number"
    pando kill -9 2
    finish
    same "$status $(query jobs '[j["job"] for j in d["jobs"]]')" '137 [1]'
    launcher=$first end_job
    halt
}

@test "nodes lists a host that is down with its reason, and halt does not take it" {
    boot -host a:2,b:3
    kill -KILL "$(daemon_of b)"
    eventually states_are "a:$HERE b:down"
    capture pando nodes
    same "$status $(tail -n +2 out | awk '{ print $1, $2, $3, $4 }')" "0 $HERE up 0 0
a up 2 0
b down 3 lost"
    capture pando halt b
    failed 1 "no host b is up in the tree 'default'"
    halt
}

@test "when a leaf dies, its jobs fail and name it, and others go on" {
    boot -host a,b
    mkfifo gate
    TEST_MARK=$SCRATCH pando run -host a sh -c 'echo >ready; cat gate' >other 3>&- &
    local other=$!
    eventually has_lines 1 ready
    begin_sleeping 2
    kill -KILL "$(daemon_of b)"
    finish
    failed 1 'lost b: '
    echo unharmed >gate
    wait $other
    same "$(<other)" unharmed
    states_are "a:$HERE b:down"
    capture pando run wireup all
    printed 'ok 1'
    halt
}

@test "when an inner daemon dies, its children attach to an ancestor, and later jobs run on the rest" {
    boot -host a,b,c,d --fanout 1
    begin_sleeping 1 -host d
    kill -KILL "$(daemon_of b)"
    finish
    failed 1 'lost b: '
    capture pando run wireup all
    printed 'ok 3'
    states_are "a:$HERE b:down c:a d:c"
    kill -KILL "$(daemon_of a)" "$(daemon_of c)"
    eventually states_are "a:down b:down c:down d:$HERE"
    capture pando run wireup all
    printed 'ok 1'
    halt
}

@test "a daemon that stalls is dropped, and comes back" {
    boot -host a,b,c --fanout 1 --host-timeout 2
    local stalled
    stalled=$(daemon_of b)
    kill -STOP "$stalled"
    eventually states_are "a:$HERE b:down c:a"
    kill -CONT "$stalled"
    eventually states_are "a:$HERE b:a c:a"
    capture pando run pmi_client api
    printed 'ok 3'
    halt
}

@test "when the root dies, every daemon ends its ranks and exits, and its socket blocks no boot" {
    boot -host a,b,c --fanout 1
    begin_sleeping 3
    kill -KILL "$(daemon_of "$HERE")"
    finish
    failed 1 "lost the daemon on $HERE"
    eventually nothing_is_left
    [[ -S $(echo "$PANDO_TMPDIR"/*/default@*) ]]
    capture pando run echo alone
    printed alone
    boot -host a
    halt
}

@test "halt HOST takes out one host, and halt ends running jobs with the reason" {
    boot -host a,b,c --fanout 1
    begin_sleeping 3
    pando halt b
    finish
    failed 1 'b was taken out of the tree'
    states_are "a:$HERE c:a"
    capture pando halt "$HERE"
    failed 1 "$HERE is the tree's root"
    begin_sleeping 2
    pando halt
    finish
    failed 1 'the tree was halted'
    eventually nothing_is_left
}

@test "a job's strays and a killed launcher's ranks do not stay with the daemon" {
    boot -host a
    capture pando run sh -c 'setsid sleep 600 >/dev/null 2>&1 & echo $!; until [ $(ps -o sid= -p $!) = $! ]; do :; done'
    eventually has_ended "$(<out)"
    begin sh -c 'sleep 600 & echo $! >up; wait'
    eventually has_lines 1 up
    kill -KILL "$launcher"
    finish
    eventually has_ended "$(<up)"
    halt
}

@test "a directory that is not private is refused" {
    mkdir -m 755 "$PANDO_TMPDIR/pando-$EUID"
    capture pando boot
    failed 1 "refusing $PANDO_TMPDIR/pando-$EUID, which is not a directory of yours alone"
    capture pando run echo ran
    failed 0 'refusing .*this job uses no booted tree'
    same "$(<out)" ran
}

@test "another protocol version is refused by both sides, with both versions named" {
    boot
    capture python3 "$TOP/tests/programs/console.py" call "$PANDO_TMPDIR"/*/default@* 77
    printed "version $(protocol_version), then closed"
    halt
    mkdir -m 700 "$PANDO_TMPDIR/pando-$EUID"
    python3 "$TOP/tests/programs/console.py" serve "$PANDO_TMPDIR/pando-$EUID/default@${HERE%%.*}" 77 >serving 3>&- &
    eventually has_lines 1 serving
    capture pando run true
    failed 1 "the tree 'default' speaks protocol 77, and this pando speaks protocol $(protocol_version)"
    wait $!
}

@test "memory and descriptors stay flat over many jobs that end, crash and are killed" {
    local jobs=320
    [[ -z $SANITIZED ]] || jobs=80
    DEADLINE=$((4 * DEADLINE)) capture "$TOP/tests/soak" $jobs
    same "$status" 0
    eventually nothing_is_left
}
