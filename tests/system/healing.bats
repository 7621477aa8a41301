# Booted trees through real sshd, whose daemons stall and die, and halts that meet such.
load common
load trees

@test "after two ancestors have stalled and come back, jobs, mail and queries go everywhere" {
    on_tree 4 <<'END'
pando boot -host 'n[1-4]' --fanout 1 --host-timeout 1
stall n2 n3
eventually states_are 'n1:head n2:down n3:down n4:n1'
wake n2
eventually states_are 'n1:head n2:n1 n3:down n4:n1'
wake n3
eventually states_are 'n1:head n2:n1 n3:n2 n4:n1'
for host in n2 n3 n4; do
    at $host pando run --on-demand-threshold 0 bundled_traffic 1 2 1000
    at $host pando ping -c 1 | cut -d : -f 1
done | sort | uniq -c | xargs
pando halt
END
    printed '3 1 round trips through 5 daemons 3 ok 4'
}

@test "a stalled root costs its jobs, and a job that starts as it wakes gets all hosts" {
    on_tree 3 <<'END'
pando boot -host 'n[1-3]' --fanout 2 --host-timeout 1
at n3 pando run -host n1,n3 sh -c 'echo >>up; exec sleep 601' 2>job &
eventually has_lines 2 up
stall head n2
wait $! || echo "status $?"
eventually eval '! pgrep -f "^sleep 601"'
for command in nodes jobs ping 'kill 1' 'run true' 'run -n 1 true' 'halt n1'; do
    at n1 pando $command 2>&1 | cut -d : -f 2 &
done | uniq -c | xargs
wake n2 head
pando run uname -n | sort | xargs
pando halt
END
    printed 'status 1' '7 this host is cut off from the root of its tree' 'n1 n2 n3'
}

@test "daemons exit at once when the root is dead, and after twenty time-outs when it is silent" {
    on_tree 3 <<'END'
pando boot -host 'n[1-3]' --fanout 1 --host-timeout 3600
kill -KILL "$(pando nodes --json | python3 -c 'import json, sys; print(json.load(sys.stdin)["nodes"][0]["pid"])')"
eventually none_runs 'pandod|pando-keeper'
at n1 pando boot -host n2,n3 --fanout 1 --host-timeout 0.4
SECONDS=0
ip link set vn1 down
at n1 pkill -KILL -x 'pandod|pando-keeper'
eventually none_runs 'pandod|pando-keeper'
((SECONDS >= 7))
END
    printed
}

@test "a halt names a stalled host and those below it, which go when they can" {
    on_tree 4 <<'END'
pando boot -host 'n[1-4]' --fanout 2 --host-timeout 2
stall n1
at n4 pando halt || echo "status $?"
wake n1
eventually none_runs 'pandod|pando-keeper'
END
    same "$status $(<out)" '0 status 1'
    same "$(grep 'cannot stop' err)" 'pando: cannot stop n1: its daemon does not answer
pando: cannot stop n2: the halt has not reached it'
}

@test "a halt names a host that was dropped while its daemon is only stalled, and not one that has died" {
    on_tree 4 <<'END'
pando boot -host 'n[1-4]' --host-timeout 1
stall n1 n2
ip link set vn3 down
eventually states_are 'n1:down n2:down n3:down n4:head'
at n2 pkill -KILL -x pandod; at n3 pkill -KILL -x pandod
eventually eval '! at n2 pgrep -x pandod >/dev/null'
pando halt || echo "status $?"
wake n1
eventually none_runs 'pandod|pando-keeper'
END
    same "$status $(<out) $(grep 'cannot stop' err)" '0 status 1 pando: cannot stop n1: its daemon is stalled'
}

@test "a halt from another host names a stalled root, which halts the rest when it wakes" {
    on_tree 3 <<'END'
pando boot -host 'n[1-3]' --fanout 2 --host-timeout 1
stall head
at n3 pando halt || echo "status $?"
eventually eval '! at n2 pgrep -x pandod >/dev/null'
wake head
eventually none_runs 'pandod|pando-keeper'
END
    same "$status $(<out)" '0 status 1'
    same "$(grep 'cannot stop' err)" 'pando: cannot stop head, or any host beyond it: its daemon does not answer'
}

@test "a halt on the host of a stalled root names it, and takes effect when it wakes" {
    on_tree 1 <<'END'
pando boot -host n1 --host-timeout 2
stall head
pando halt || status=$?
wake head
eventually none_runs 'pandod|pando-keeper'
exit $status
END
    failed 1 'cannot stop head, or any host beyond it: .* silent .*; it halts when it wakes'
}

@test "halt HOST names a stalled host, which goes when it wakes" {
    on_tree 2 <<'END'
pando boot -host n1,n2 --host-timeout 2
stall n2
pando halt n2 || status=$?
wake n2
eventually eval '! at n2 pgrep -x pandod >/dev/null'
pando halt
exit $status
END
    failed 1 'cannot stop n2: its daemon does not answer'
}

@test "commands that race with two halts work or say why not, and a new boot follows at once" {
    on_tree 3 <<'END'
for round in 1 2 3 4; do
    pando boot -host 'n[1-3]' --fanout 1
    for command in 'run --name default true' jobs nodes ping 'kill 99999'; do
        for host in head n3; do
            (while at $host pando $command 2>said.$BASHPID >/dev/null || grep -q 'no job 99999' said.$BASHPID; do :; done) &
        done
    done
    eventually eval '(($(ls said.* | wc -l) >= 10 * round))' 2>/dev/null
    at n2 pando halt 2>>said.halts &
    pando halt 2>>said.halts || true
    wait
done
eventually none_runs 'pandod|pando-keeper'
! grep -v "^pando: \(the tree was halted\|no tree named 'default' runs on this host; .*\)$" said.*
END
    printed
}

@test "mpdboot boots anew beside a stalled host of the old tree, and names it" {
    on_tree 2 <<'END'
pando boot -host n1,n2 --host-timeout 1
stall n2
echo n1 >hosts
"$MPD/mpdboot" -n 2 -f hosts 2>&1 | cut -d : -f 2
states_are n1:head
wake n2
pando halt
END
    printed ' cannot stop n2'
}

@test "a halt names the stalled daemon of a host that has been added again" {
    on_tree 1 <<'END'
pando boot -host n1 --host-timeout 1
old=$(on n1 pgrep -x 'pandod|pando-keeper')
stall n1
eventually states_are n1:down
pando boot --add -host n1
pando halt 2>&1 | head -n 1
on n1 kill -CONT $old
END
    printed 'pando: cannot stop n1: its daemon is stalled'
}

@test "a host that is down or silent can be taken out, and stays out when it wakes" {
    on_tree 3 <<'END'
pando boot -host 'n[1-3]' --host-timeout 1
stall n1
eventually states_are 'n1:down n2:head n3:head'
pando halt n1 2>&1 || true
pando halt --drain n1
stall n2
pando halt n2 2>&1 || true
states_are n3:head
wake n1 n2
eventually eval '! on n1 pgrep -x pandod && ! on n2 pgrep -x pandod' >/dev/null
states_are n3:head
pando halt
END
    printed "pando: no host n1 is up in the tree 'default'; --drain takes out one that is down" \
        'pando: cannot stop n2: its daemon does not answer; it is out of the tree, and exits when it wakes'
}
