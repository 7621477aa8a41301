# The daemons' log: --verbose, `pando log`, and the last events of a crash.
load common

# Lines that match these patterns are in the file, in this order.
in_order() {
    python3 - "$@" <<'END'
import re, sys
lines = iter(open(sys.argv[1], errors="replace"))
for pattern in sys.argv[2:]:
    assert any(re.search(pattern, line) for line in lines), f"missing or out of order: {pattern}"
END
}

boot() {
    capture pando boot --launcher local "$@"
    same "$status" 0
}

halt() {
    capture pando halt
    eventually nothing_is_left
}

daemon_of() {
    pando log "$@" | sed -n 's/.*: daemon .* is process //p'
}

# A remote shell that runs the daemon here, after this code.
make_login() {
    printf '#!/bin/bash\n%s\nexec "${@: -1}"\n' "$1" >login && chmod +x login
}

TALK='. $WIRE; pmi_init; ask "cmd=put key=k$PMI_RANK value=TELLTALE"; ask cmd=barrier_in; ask "cmd=get key=none"'

@test "--verbose shows the steps in order on standard error, and twice also the requests" {
    launch -host a,b --fanout 1 --verbose bash -c "$TALK; ask cmd=finalize"
    same "$status $(<out) $(grep -c PMI: err)" '0  0'
    in_order err ': logs in to a: /.*pandod$' ' a: daemon 1 ' ' a: logs in to b' ' a: b has linked' \
        ' b job \d+: arrives, with 1 of its 2 ranks' ' b job .* has called MPI_Init' ' b job .*: is done$' 'is done on all hosts'
    local spelling
    for spelling in -vv '-v -v' --verbose=2; do
        # shellcheck disable=SC2086 # it may be two words
        launch -host a,b $spelling bash -c "$TALK; ask cmd=finalize"
        in_order err ' b job .*rank 1, PMI: put k1$' ' a job .*rank 0, PMI: leaves the barrier' 'PMI: get none' 'finds nothing'
    done
    launch --verbose=3 true
    failed 1 '--verbose: '
}

@test "events come while the job runs, and those of signals, PMI-2, PMIx and spawned jobs too" {
    begin -vv -host a bash -c 'trap : USR1; . $WIRE; pmi_init; spawn 1 -- true; touch ready; while :; do sleep 0.1; done'
    eventually grep -Eq ' job [0-9]+\.1: is done on all hosts' err
    eventually test -e ready
    kill -USR1 "$launcher"
    eventually grep -q ' a job .*: gets SIGUSR1' err
    end_job
    in_order err 'PMI: spawn' ' a job .*: is cancelled with SIGTERM' '^pando: the job was ended'
    same "$(grep -c 'a has linked' err)" 1
    launch -vv -n 2 pmi2_client api
    in_order err 'PMI: fullinit' 'PMI: kvs-put .' 'PMI: kvs-fence'
    launch -vv -host a,b pmix_client
    in_order err 'starts its PMIx server' 'rank 1, PMIx: init' 'PMIx: a fence' 'the fence has ended' 'PMIx: finalize'
}

@test "a booted tree streams its boot, and to each job only that job's events" {
    boot -host a,b,c --fanout 1 --verbose
    in_order err 'logs in to a' ' b: logs in to c' ' c: daemon 3 ' ' b: c has linked'
    same "$(grep -c 'c has linked' err)" 1
    begin -host c -a other sleep 600
    eventually pando log --name default --job other c
    mv err other.err
    capture pando run -vv -host b true
    same "$(grep -Ec ' job 2: ' err) $(<other.err)" "$(wc -l <err) "
    grep -q ' b job 2: is done' err
    pando log --name default --job 2 >ended
    same "$(grep -vc ' job 2: ' ended)" 0
    pando log --name default --steps >all
    in_order all 'logs in to a' ' c job 1: arrives' ' b job 2: is done'
    same "$(grep -c 'is process' all)" 4
    capture pando log --name default nowhere
    failed 1 'there are no events from nowhere'
    end_job
    halt
    capture pando log --name default
    failed 1 "no tree named 'default'"
}

@test "pando log merges a running job's hosts so that no effect precedes its cause, whatever their clocks say" {
    # A slow login leaves a daemon's clock behind. Where that is allowed, a's host is also a day ahead.
    make_login 'sleep 0.3; ahead=(unshare --user --map-root-user --time --monotonic 86400 --fork)
        [[ $1 != a ]] || ! "${ahead[@]}" true || exec "${ahead[@]}" "${@: -1}"'
    begin --launcher ssh --launcher-exec ./login -host a,b --fanout 1 bash -c "$TALK; echo; exec sleep 600"
    eventually has_lines 2 out
    pando log --job "$launcher" >all
    in_order all 'logs in to a' ' a .*daemon 1 ' ' a .*logs in to b' ' b .*daemon 2 ' 'b has linked' ' b .*: arrives' \
        ' b .*PMI: barrier_in' ' a .*leaves the barrier'
    in_order all ' a .*PMI: barrier_in' ' b .*leaves the barrier'
    pando log --job "$launcher" --json b >json
    python3 - "$launcher" <<'END'
import datetime, json, sys
document = json.load(open("json"))
events = document["events"]
assert document["omitted"] == 0 and {(e["host"], e["job"]) for e in events} == {("b", int(sys.argv[1]))}, document
assert {"pmi", "job", "daemon"} <= {e["topic"] for e in events}, events
age = datetime.datetime.now(datetime.timezone.utc) - datetime.datetime.fromisoformat(events[-1]["time"][:26] + "+00:00")
assert abs(age.total_seconds()) < 600, age
END
    end_job
}

@test "a stalled host is named, and does not hold up the others' events" {
    begin -host a,b,c,d --fanout 2 sh -c 'echo; exec sleep 600'
    eventually has_lines 4 out
    local stalled
    stalled=$(daemon_of --job "$launcher" c)
    kill -STOP "$stalled"
    pando log --job "$launcher" >all
    kill -CONT "$stalled"
    in_order all ' b .*is running' ': c does not answer'
    same "$(grep -c ' [cd] job' all)" 0
    end_job
}

@test "a flood of requests pushes out no step, and piles up nowhere behind a reader that has stopped" {
    cat >flood.py <<'END'
import os, socket
wire = socket.socket(fileno=int(os.environ["PMI_FD"])).makefile("rw")
def ask(lines):
    print(*lines, sep="\n", file=wire, flush=True)
    for _ in lines: wire.readline()
ask(["cmd=init pmi_version=1 pmi_subversion=1"])
for _ in range(400): ask(["cmd=get key=k", "cmd=get_appnum"] * 100)
for _ in range(50): ask(["cmd=get key=same"] * 100)
ask(["cmd=finalize"])
END
    begin -vv -host a,b --fanout 1 sh -c 'echo; until [ -e go ]; do sleep 0.05; done; python3 flood.py; touch done$PMI_RANK; exec sleep 600'
    eventually has_lines 2 out
    kill -STOP "$launcher"
    touch go
    eventually test -e done0 -a -e done1
    pando log --job "$launcher" >all
    kill -CONT "$launcher"
    in_order all '^\(\d+ older events are left out' 'logs in to a' 'logs in to b' 'rank 1, PMI: get, 4936 more times'
    end_job
    in_order err 'events came too fast' 'is done on all hosts'
    # Of 240,000 events, the two rings and the credit of three edges hold about 12,000.
    (($(wc -l <err) < 14000))
}

@test "no value, argument or escape gets into the log" {
    make_login 'printf "+ export TOKEN=TELLTALE\n\033]0;title\007 \233 \302\233 \377\n" >&2'
    local program=$'./\033[2J\233\302\233'
    ln -s "$(command -v bash)" "$program"
    SET=TELLTALE begin -vv --launcher ssh --launcher-exec ./login --launcher-args 'env A=TELLTALE -p TELLTALE -oSetEnv=B=TELLTALE' \
        -host a -x C=TELLTALE -genv D TELLTALE "$program" -c "$TALK"'; ask "cmd=publish_name service=TELLTALE port=TELLTALE"
        ask "cmd=get key=$0"; echo; until [[ -e go ]]; do sleep 0.05; done; ask "cmd=put key=k value=TELLTALE$(printf %16400s | tr \  x)"' $'\033\233'
    eventually has_lines 1 out
    pando log --job "$launcher" >all
    pando log --job "$launcher" --json >json
    touch go
    finish
    in_order err 'login \.\.\. A=\.\.\. -p \.\.\. -o\.\.\. a exec' 'says: \+ export TOKEN=\.\.\.$' 'says: \\x1b\]0;title\\x07 \\x9b \\xc2\\x9b \\xff$' \
        'PMI: get \\x1b\\x9b$' 'fails: .*the value has 16408 bytes'
    grep -qF ': ./\x1b[2J\x9b\xc2\x9b' all
    same "$(cat err all json | LC_ALL=C grep -ac 'TELLTALE\|[^ -~]')" 0
}

@test "a rank's last words reach its user, and no daemon's log" {
    capture pando boot --launcher local -host a,b
    launch -host b bash -c '. "$WIRE"; pmi_init; ask "cmd=abort exitcode=3 message=TELLTALE"'
    failed 3 'rank 0 on b aborted the job with code 3: TELLTALE$'
    launch -host b -genv PANDO_TRANSPORT TELLTALE bundled_hello
    failed 1 'rank 0 on b: .*TELLTALE'
    pando log >all
    same "$(grep -c 'fails: rank 0 on b.*: \.\.\.$' all) $(grep -c TELLTALE all)" '4 0'
    capture pando halt
    eventually nothing_is_left
}

@test "the user of a job's own tree gets the last events of any daemon that crashes" {
    local victim signal
    ulimit -c 0
    for victim in localhost:SEGV a:KILL c:SEGV; do
        signal=${victim#*:} victim=${victim%:*}
        ASAN_OPTIONS+=:handle_segv=0 begin -host localhost,a,b,c --fanout 1 bash -c "$TALK; echo; exec sleep 600"
        eventually has_lines 4 out
        [[ $victim != localhost ]] || victim=$(pando log --job "$launcher" | sed -n '1s/^[^ ]* [^ ]* \([^ ]*\) .*/\1/p')
        kill "-$signal" "$(daemon_of --job "$launcher" "$victim")"
        finish
        failed 1 'lost '
        in_order err " $victim job .*: arrives" " $victim job .*PMI: get none" " $victim: the daemon was killed by SIG$signal"
        same "$(grep -c 'the daemon was killed' err)" 1
        eventually nothing_is_left
    done
}

@test "a crash in a booted tree reaches the job's user, and pando log later, also that of the root" {
    boot -host a,b --fanout 1
    local root
    root=$(daemon_of --name default | head -n 1)
    begin -host b sh -c 'echo; exec sleep 600'
    eventually has_lines 1 out
    kill -KILL "$(daemon_of --name default b)"
    finish
    in_order err '^pando: lost b' ' b job 1: arrives' ' b: the daemon was killed by SIGKILL'
    pando log --name default b >later
    in_order later ' b job 1: arrives' 'killed by SIGKILL'
    pando log --name default >later
    in_order later ' b: the daemon was killed' ' a: lost b'
    begin -host a sh -c 'echo; echo; exec sleep 600'
    eventually has_lines 2 out
    kill -KILL "$root"
    finish
    in_order err '^pando: lost the daemon' ' job 2: arrives' 'the daemon was killed by SIGKILL'
    pando log --name default >later
    in_order later ' job 2: arrives' 'the daemon was killed by SIGKILL'
    eventually nothing_is_left
    boot -host a
    halt
    same "$(ls "$PANDO_TMPDIR")" ''
}

@test "over ssh, --verbose shows a refused login, a firewalled port and a rank without MPI_Init, and a crash is reported" {
    in_cluster --hosts 2 <<'END'
pando run -v -host n1:2,n2 sh -c '[ $PMI_RANK != 1 ] || until [ -e go ]; do sleep 0.1; done; [ $PMI_RANK = 1 ] || exec wireup all' 2>idle &
eventually grep -q 'without calling' idle
touch go
wait $! || true
pando run -host n1,n2 --fanout 1 sh -c '[ $PMI_RANK = 0 ] || kill -KILL $PPID; exec sleep 600' 2>crash || true
nft 'table inet wall { chain input { type filter hook input priority 0; iif lo accept; tcp dport 5000-5010 drop; }; }'
on n1 nft 'table inet wall { chain input { type filter hook input priority 0; tcp dport 5000-5010 reject with tcp reset; }; }'
pando run -v -host n1,n2 --fanout 1 --port-range 5000:5010 true 2>wall
ssh-keygen -qf other -N ''; cat other.pub >$CLUSTER/key.pub
pando run -v -host n1 true 2>refused || true
END
    same "$status" 0
    in_order idle ' n1 job .*: rank 1 has run for 2 s without calling MPI_Init' 'rank 1 has exited without calling MPI_Init'
    in_order crash ' n2 job .*: arrives' ' n2: the daemon was killed by SIGKILL'
    in_order wall ' n1: cannot reach daemon 0 at 10.77.0.1 port 50\d\d: no answer, .*firewall' 'n1 has linked, through its login'
    in_order wall ' n2: cannot reach daemon 1 at .* port 50\d\d: .*Connection refused' 'n2 has linked, through its login'
    in_order refused 'logs in to n1: ssh .*BatchMode=yes' 'the login to n1 says: .*Permission denied' 'has ended with status 255'
}
