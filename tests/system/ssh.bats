# Real sshd, on hosts with their own names, addresses and process tables.
load common

@test "an MPICH program runs on several hosts, through two levels of logins" {
    in_cluster --hosts 3 <<<'pando run -f $CLUSTER/hostfile --fanout 1 mpi_world'
    printed '0 of 3 on n1, 1 here' '1 of 3 on n2, 1 here' '2 of 3 on n3, 1 here'
}

@test "MPICH learns which ranks share a host" {
    in_cluster --hosts 2 <<<'pando run -host n1:2,n2 mpi_world'
    printed '0 of 3 on n1, 2 here' '1 of 3 on n1, 2 here' '2 of 3 on n2, 1 here'
}

@test "NetPIPE's integrity check passes between two hosts" {
    in_cluster --hosts 2 <<<"pando run -host n1,n2 -env LD_PRELOAD $STAGE/programs/mpich_finalize.so NPmpich2 -i -n 5 -u 65536 -o np.out"
    same "$status $(grep -cE '^(0: n1|1: n2)$' out)" '0 2'
    (($(grep -c 'Integrity check passed' err) > 20))
    same "$(grep -ci 'failed' err)" 0
}

@test "MPI_Abort and a missing MPI_Finalize end a job on two hosts" {
    in_cluster --hosts 2 <<<'pando run -host n1,n2 mpi_fault abort'
    failed 42 'rank 1 on n2 aborted the job with code 42'
    same "$(grep -c 'last words' out)" 2000
    in_cluster --hosts 2 <<<'pando run -host n1,n2 mpi_fault return'
    failed 1 'rank 1 on n2 exited without calling MPI_Finalize'
}

@test "the environment reaches every host, less what belongs to the login" {
    in_cluster --hosts 2 <<'END'
greet() { echo "hello $FOO"; }
export -f greet
FOO='a  b' SSH_CONNECTION=mine DISPLAY=:9 pando run -host head,n1 bash -c \
    'echo "$(uname -n) $(greet) ${SSH_CONNECTION%% *} ${DISPLAY-none}"'
END
    printed 'head hello a  b mine :9' 'n1 hello a  b 10.77.0.1 none'
}

@test "Pando is on no remote PATH, the head's name does not resolve, and logins are noisy" {
    in_cluster --hosts 3 <<'END'
grep -v head "$CLUSTER/hosts" >others && cat others >"$CLUSTER/hosts"
echo 'PATH=/nowhere; echo Welcome; printf "quota: 91%% used"; echo mail >&2' >>"$CLUSTER/home/.bashrc"
pando run -host n1,n2,n3 --fanout 2 wireup all
END
    printed 'ok 3'
}

@test "a daemon has no arguments, and its link is encrypted" {
    in_cluster --hosts 1 <<'END'
echo "ASAN_OPTIONS=detect_leaks=0 exec strace -f -s 9999 -y -e trace=read,execve -o '$PWD/trace' \\
    sh -c \"\$BASH_EXECUTION_STRING\"" >>"$CLUSTER/home/.bashrc"
pando run -host n1 echo TELLTALE
END
    printed TELLTALE
    grep -qE 'execve\("[^"]*/pandod", \["[^"]*/pandod"\]' trace
    (($(grep -c 'read([0-9]*<socket:' trace) >= 3))
    same "$(grep 'read([0-9]*<socket:' trace | grep -c TELLTALE)" 0
}

@test "a user and a port are given to ssh, and --remote-prefix finds another installation" {
    mkdir "other 'prefix'" && cp -r "$STAGE/libexec" "other 'prefix'"
    in_cluster --hosts 1 <<'END'
on n1 /usr/sbin/sshd -f "$CLUSTER/sshd_config" -p 2222
pando run -host 'root@n1 port=2222' --remote-prefix "$PWD/other 'prefix'" sh -c \
    'echo ${SSH_CONNECTION##* }; readlink /proc/$PPID/exe'
END
    printed 2222 "$(pwd -P)/other 'prefix'/libexec/pando/pandod"
}

@test "--launcher-exec replaces ssh at every level" {
    printf '#!/bin/sh\necho "$(uname -n) $1" >>"%s/logins"\nexec ssh "$@"\n' "$PWD" >remote && chmod +x remote
    in_cluster --hosts 2 <<<'pando run -host n1,n2 --fanout 1 --launcher-exec ./remote uname -n'
    printed n1 n2
    same "$(<logins)" $'head n1\nn1 n2'
}

@test "addresses that lead nowhere, or back to the same host, do no harm" {
    in_cluster --hosts 2 <<'END'
bridge='ip link add docker0 up type veth peer name inner0; ip link set inner0 up; ip address add 172.17.0.1/16 dev docker0'
sh -c "$bridge"; on n1 sh -c "$bridge"; on n2 sh -c "$bridge"
echo 'SSH_CONNECTION="172.17.0.1 1 1 1"' >>"$CLUSTER/home/.bashrc"
pando run -host n1,n2 --fanout 1 wireup all
END
    printed 'ok 2'
}

@test "where a firewall lets only ssh through, the link runs over ssh" {
    in_cluster --hosts 2 <<'END'
wall='table inet wall { chain input { type filter hook input priority 0; policy drop;
    iif lo accept; ct state established,related accept; tcp dport 22 accept; }; }'
nft "$wall"; on n1 nft "$wall"
echo 'echo Welcome' >>"$CLUSTER/home/.bashrc"
pando run -host n1:2,n2:2 --fanout 1 wireup all
seq 500000 | pando run -host n1 cat | tail -n 1
END
    printed 'ok 4' 500000
}

@test "a failed login is reported with ssh's own words, and leaves nothing" {
    cp /bin/sleep nap
    in_cluster --hosts 2 <<'END'
pando run -host n1,nowhere,n2 ./nap 600 || status=$?
eventually none_runs 'nap|pandod|pando-keeper|ssh'
exit $status
END
    failed 1 'cannot start a daemon on nowhere: ssh: Could not resolve hostname nowhere'
    in_cluster --hosts 1 <<<': >$CLUSTER/known_hosts; pando run -host n1 true'
    failed 1 'cannot start a daemon on n1: .*Host key verification failed'
    in_cluster --hosts 1 <<<'pando run -host n1 --remote-prefix /opt/none --cache /proc/none true'
    failed 1 'cannot start a daemon on n1: it lacks Pando .* /proc/none/pando-cache-0 cannot be made'
    in_cluster --hosts 1 <<<'pando run -host n1 --launcher-exec no-such-ssh true'
    failed 1 'cannot start a daemon on n1: cannot run no-such-ssh: No such file'
}

@test "ranks start while the tree grows, and a stuck host is named, not its parent" {
    in_cluster --hosts 2 <<'END'
echo '[ $(uname -n) != n2 ] || { echo waiting for NFS >&2; sleep 600; }' >>"$CLUSTER/home/.bashrc"
pando run -host n1,n2 --fanout 1 --host-timeout 4 uname -n
END
    failed 1 'cannot start a daemon on n2 from n1: no answer in 4 s.*waiting for NFS'
    same "$(<out)" n1
}

@test "a barrier waits for a late host, whose port strangers cannot block" {
    in_cluster --hosts 2 <<'END'
mkfifo gate
echo "[ \$(uname -n) != n2 ] || read -r <'$PWD/gate'" >>"$CLUSTER/home/.bashrc"
pando run -host n1,n2 sh -c 'echo >>up; exec wireup all' &
eventually has_lines 1 up
port=$(ss -Hltn | awk '{ sub(/.*:/, "", $4); print $4 }')
for i in $(seq 400); do
    exec {stranger}<>"/dev/tcp/127.0.0.1/$port"
    ((i % 10)) || printf '%0100d' 0 >&"$stranger"
done
echo >gate
wait $!
END
    printed 'ok 2'
}

@test "a pulled cable ends the job on both sides" {
    cp /bin/sleep nap
    in_cluster --hosts 2 <<'END'
pando run -host n1,n2 --host-timeout 4 sh -c './nap 600 & echo >>up; wait' &
eventually has_lines 2 up
ip link set vn2 down
wait $! || status=$?
eventually none_runs 'nap|pandod|pando-keeper'
exit $status
END
    failed 1 'lost n2: nothing was heard for 4 s'
}

@test "a daemon killed on another host leaves no rank there" {
    cp /bin/sleep nap
    in_cluster --hosts 2 <<'END'
pando run -host n1,n2 sh -c './nap 600 & echo $(uname -n) $PPID >>up; wait' &
eventually has_lines 2 up
on n2 kill -KILL "$(awk '$1 == "n2" { print $2 }' up)"
wait $! || status=$?
eventually none_runs 'nap|pandod|pando-keeper'
exit $status
END
    failed 1 'lost n2: '
}

@test "the bundled MPI finds its way between hosts with misleading addresses" {
    in_cluster --hosts 3 <<'END'
for host in n1 n2 n3; do
    on $host sh -ec "ip link add docker0 up type veth peer name inner0; ip link set inner0 up
        ip address add 172.17.0.1/16 dev docker0
        ip address flush dev eth0; ip address add 10.88.0.${host#n}/24 dev eth0
        ip address add 10.77.1.$((${host#n} + 1))/16 dev eth0"
    on $host nft 'table inet hole { chain input { type filter hook input priority 0; ip daddr 10.88.0.0/24 drop; }; }'
done
pando run -host n1:2,n2,n3 --on-demand-threshold 0 bundled_traffic 1 3 2000000
END
    printed 'ok 4'
}

@test "a rank that cannot reach its peer names both, with each address that it tried" {
    in_cluster --hosts 2 <<'END'
on n2 nft 'table inet wall { chain input { type filter hook input priority 0; ip saddr 10.77.1.2 tcp flags syn reject with tcp reset; }; }'
pando run -host n2,n1 --on-demand-threshold 0 bundled_pattern flood
END
    failed 1 'rank 1 on n1: MPI_Send: cannot reach rank 0 on n2: over TCP: 10.77.1.3: Connection refused'
}
