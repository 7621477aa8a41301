# Booted trees through real sshd, and the commands of MPD and mpirun_rsh.
load common

@test "MPD's usual sequence works" {
    printf 'n1:2\r\nn2 ifhn=n2\r\n# spare\r\nn3\r\nn4\r\nn5\r\n' >mpd.hosts
    in_cluster --hosts 5 <<'END'
PATH=$MPD:$PATH
mpdboot -n 5 -f mpd.hosts; mpdtrace; mpiexec -n 8 bundled_hello | cut -c -4; mpiexec -n 8 uname -n | sort | xargs; mpdallexit
for host in n1 n2 n3 n4; do on $host ls /dev/shm; done; ls /dev/shm
eventually none_runs 'pandod|pando-keeper|ssh'
END
    same "$status $(<err) $(xargs -d '\n' printf '%s/' <out)" '0  head/n1/n2/n3/n4/ok 8/head head n1 n1 n1 n2 n3 n4/'
}

@test "MPD's other commands work" {
    printf 'n1\nn2\n' >mpd.hosts
    in_cluster --hosts 2 <<'END'
PATH=$MPD:$PATH
mpdboot --totalnum=4 2>&1 || true
mpdboot -n 2 && mpdboot -n 3 --ncpus=2 -r ssh -v
mpdringtest 5 | cut -c -19
mpiexec -n 1 -host n2 -a mine bash -c 'trap "echo usr1" USR1; echo >>up; while :; do read -rt 1 <> <(:); done' >job 2>&1 &
eventually has_lines 1 up
mpdlistjobs -a mine | grep -v "^[ps]id"
mpdsigjob USR1 -j 1@head && eventually has_lines 1 job
mpdkilljob -a mine; wait $! || echo "status $?"
mpdexit "$(mpdtrace -l | awk '/^n1_/ { print $1 }')"; mpdtrace -l
mpdcleanup -f mpd.hosts; mpdtrace 2>&1 || true
END
    same "$status $(<out)" "0 pando: -n 4 is too many: mpd.hosts and this machine make 3 hosts
RUNNING: mpd on head
RUNNING: mpd on n1
RUNNING: mpd on n2
time for 5 loops = 
jobid    = 1@head
jobalias = mine
username = root
host     = n2
rank     = 0
pgm      = bash

status 137
head_0 (10.77.0.1)
n2_2 (10.77.1.3)
pando: no tree named 'default' runs on this host; 'pando boot' starts one"
}

@test "mpirun_rsh takes hosts in line or from a file, variables, and a config file" {
    printf -- '-n 1 : echo one\n-n 1 : echo two\n' >config
    in_cluster --hosts 2 <<'END'
$MPD/mpirun_rsh -np 3 n1 n2 n1 A=b sh -c 'echo $(uname -n) $A $MV2_COMM_WORLD_RANK $MV2_COMM_WORLD_LOCAL_SIZE'
$MPD/mpirun_rsh -export -hostfile "$CLUSTER/hostfile" -config config
END
    printed 'n1 b 0 2' 'n2 b 1 1' 'n1 b 2 2' one two
}

@test "a tree survives logout, and serves jobs from any of its hosts with no login" {
    in_cluster --hosts 4 <<'END'
ssh -tt n1 "PANDO_TMPDIR=/dev/shm $(command -v pando) boot -f $CLUSTER/hostfile --fanout 2" >terminal 2>&1
: >"$CLUSTER/key.pub"
for host in n1 n4; do on $host env -C "$PWD" pando run --kvs-threshold 0 pmi_client api; done
on n4 pando run -host n3,n2 --on-demand-threshold 0 bundled_traffic 1 2 100000
on n3 pando halt
eventually none_runs 'pandod|pando-keeper'
END
    printed 'ok 4' 'ok 4' 'ok 2'
    grep -q '2 of 4 daemons up' terminal
}

@test "halt succeeds on an inner host whose parent leaves before its child has answered" {
    in_cluster --hosts 2 <<'END'
pando boot -host n1,n2 --fanout 1
daemon=$(pando nodes --json | python3 -c 'import json, sys; print(json.load(sys.stdin)["nodes"][0]["pid"])')
on n2 pkill -STOP -x pandod
on n1 pando halt &
eventually has_ended "$daemon"
on n2 pkill -CONT -x pandod
wait $!
eventually none_runs 'pandod|pando-keeper'
END
    printed
}

@test "a host that fails is named and fails the boot, unless the tree is to come up without it" {
    in_cluster --hosts 2 <<'END'
pando boot -host nowhere,n1,n2 --fanout 1 || echo "status $?"
eventually none_runs 'pandod|pando-keeper'
pando boot -host nowhere,n1,n2 --fanout 1 --keep-going
states_are 'nowhere:down n1:head n2:n1'
pando run uname -n | sort
pando halt
END
    same "$status $(xargs <out)" '0 status 1 n1 n2'
    same "$(grep -c '^pando: cannot start a daemon on nowhere: ssh: Could not resolve' err)" 2
}

@test "status does not wait for a stopped daemon to be given up" {
    in_cluster --quick-login --hosts 2 <<'END'
pando boot -host n1,n2 --host-timeout 3600
pando run sh -c 'echo $PPID >daemon.$PMI_RANK; echo >>up; exec sleep 600' 2>/dev/null &
eventually has_lines 2 up
on n2 kill -STOP "$(<daemon.1)"
pando status 1
END
    same "$status $(grep -c 'host does not answer .* 1 on n2$' out)" '0 1'
}

@test "a boot ends when a daemon dies with logins still to make" {
    printf '%s\n' '#!/bin/sh' '[ "$(uname -n)" != n1 ] || exec kill -KILL $PPID' 'exec ssh "$@"' >login
    chmod +x login
    in_cluster --quick-login --hosts 2 <<'END'
pando boot -host n1,n2 --fanout 1 --host-timeout 2 --launcher-exec "$PWD/login" || status=$?
eventually none_runs 'pandod|pando-keeper'
exit $status
END
    same "$status $(grep -c 'on n2: the daemon that was to start it is lost' err)" '1 1'
    grep -q '^pando: the tree is halted, as 2 of its hosts failed' err
}

@test "mpdboot --chkuponly tries every host, and leaves the tree that runs alone" {
    printf 'n1\n' >good && printf 'n1\nnowhere\n' >bad
    in_cluster --quick-login --hosts 1 <<'END'
PATH=$MPD:$PATH
mpdboot; mpdboot --chkuponly -f good; mpdboot --chkuponly -f bad || echo "status $?"
mpdtrace; mpdallexit; ls /dev/shm
END
    same "$status $(xargs <out) $(grep -c 'cannot start a daemon on nowhere' err)" '0 status 1 head 1'
}

@test "the tree heals round a host that crashes" {
    in_cluster --hosts 3 <<'END'
pando boot -f "$CLUSTER/hostfile" --fanout 1 --host-timeout 4
pando run -host n3 sh -c 'echo >>up; sleep 600' &
eventually has_lines 1 up
ip link set vn2 down; kill -KILL "$(<"$CLUSTER/n2.pid")"
wait $! || status=$?
eventually states_are 'n1:head n2:down n3:n1'
pando run wireup all
pando halt
exit $status
END
    failed 1 'lost n2: '
    same "$(<out)" 'ok 2'
}

@test "a second user gets into neither the directory nor the console, and cannot plant a directory" {
    in_cluster --hosts 0 <<'END'
cp "$TOP/tests/programs/console.py" /dev/shm
stranger() { setpriv --reuid 65534 --regid 65534 --clear-groups env -C / "$@"; }
pando boot
call=(/usr/bin/python3 /dev/shm/console.py call /dev/shm/pando-0/default@head 1)
stranger "${call[@]}" 2>&1 | tail -n 1
chmod -R 777 /dev/shm/pando-0
stranger "${call[@]}"
chmod 700 /dev/shm/pando-0
pando halt
stranger mkdir -m 700 /dev/shm/pando-0
pando boot
END
    failed 1 'refusing /dev/shm/pando-0, which is not a directory of yours alone \(owner 65534'
    same "$(<out)" $'PermissionError: [Errno 13] Permission denied\nclosed'
}
