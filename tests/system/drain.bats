# `pando halt --drain`, through real sshd.
load common
load trees

@test "a draining host takes no new jobs, and leaves when its last has ended" {
    on_tree 2 <<'END'
pando boot -host n1,n2
hold job head 2
pando halt --drain n1 &
drain=$!
eventually eval 'pando nodes | grep -q "^n1  *draining"'
(. "$TOP/completion/pando"; COMP_WORDS=(pando halt --drain n) COMP_CWORD=3; _pando pando n --drain; echo "${COMPREPLY[*]}")
pando run uname -n
at n1 pando run uname -n
pando run -host n1,n2 true 2>&1 || true
kill -0 $drain
release job
wait $drain
states_are n2:head
eventually eval '! at n1 pgrep -x pandod >/dev/null'
pando halt
END
    printed 'n1 n2' n2 n2 'ok 2' "pando: n1 is draining, and takes no new jobs; see 'pando nodes'"
}

@test "an inner host hands its children over, and waits for jobs that cross it or that it launched" {
    on_tree 4 <<'END'
pando boot -host 'n[1-4]' --fanout 1
hold crosses head 2 -host n1,n4
hold launched n2 2 -host n3,n4
at n2 pando halt --drain n2 &
drain=$!
eventually states_are 'n1:head n2:n1 n3:n1 n4:n3'
hold later n4 2 -host n1,n3
release crosses
kill -0 $drain
release launched
wait $drain
eventually eval '! at n2 pgrep -x "pandod|ssh" >/dev/null'
ip link set vn2 down
release later
pando run uname -n | sort | xargs
pando halt
END
    printed 'ok 2' 'ok 2' 'ok 2' 'n1 n3 n4'
}

@test "drains end under a steady stream of jobs and queries, and harm none" {
    on_tree 5 <<'END'
pando boot -host 'n[1-5]' --fanout 1
stream() {
    until [[ -e stop ]]; do at "$1" pando run "${@:2}" sh -c 'sleep 0.2; exec wireup all' >>jobs; done
}
stream head -host n4,n5 & streams=($!)
stream head -n 3 & streams+=($!)
stream n5 -n 2 & streams+=($!)
stream n4 -host n4,n5 & streams+=($!)
stream head --wait -n 2 & streams+=($!)
until [[ -e stop ]]; do for query in nodes jobs ping; do at n5 pando $query >/dev/null; done; done & streams+=($!)
eventually has_lines 4 jobs
pando halt --drain n2 &
drain=$!
at n5 pando halt --drain n1
wait $drain
at n4 pando halt --drain n3
states_are 'n4:head n5:n4'
: >stop
for stream in "${streams[@]}"; do wait $stream; done
sort -u jobs
pando halt
END
    printed 'ok 2' 'ok 3'
}

@test "a drain outlasts its command, a plain halt cuts it short, and the root is not drained" {
    on_tree 2 <<'END'
pando boot -host n1,n2 --fanout 1
for host in n1 n2; do
    hold $host head 1 -host $host
    env --default-signal=INT pando halt --drain $host &
    eventually eval 'pando nodes | grep -q "^$host  *draining"'
    kill -INT $!
    wait $! || echo "status $?"
done
release n1
eventually states_are n2:head
pando halt --drain n2 &
pando halt n2
wait $! 2>/dev/null || true
release n2
pando halt --drain head 2>&1 || true
pando halt --drain 2>&1 || true
pando halt
END
    same "$status $(<out)" "0 status 130
status 130
ok 1
pando: n2 was taken out of the tree
pando: head is the tree's root, and goes only with the whole tree
pando: --drain needs the host that is to leave; see 'pando halt --help'"
}

@test "a child whose link runs over ssh moves if it can, and else keeps its parent until it has left" {
    on_tree 3 <<'END'
on n1 nft 'table inet wall { chain input { type filter hook input priority 0; ip saddr 10.77.1.3 tcp flags syn reject with tcp reset; }; }'
on n3 nft 'table inet wall { chain output { type filter hook output priority 0; tcp flags == syn reject with tcp reset; }; }'
pando boot -host 'n[1-3]' --fanout 1
at n3 pando run -host n1,n3 sh -c 'echo >>up; until [ -e go ]; do sleep 0.05; done; exec pmi_client api' &
job=$!
eventually has_lines 2 up
pando halt --drain n1 &
eventually states_are 'n1:head n2:head n3:n2'
: >go
wait $job $!
pando halt --drain n2 || status=$?
pando run uname -n
pando halt --drain n3
eventually states_are ''
pando halt
exit $status
END
    failed 1 'n2 takes no new jobs, but has to stay: n3 cannot attach elsewhere, as it reaches no other daemon by TCP; '
    same "$(xargs <out)" 'ok 2 n3'
}
