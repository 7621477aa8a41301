# `pando check --network` on hosts with real faults.
load common
load network_check

CHECK='pando check --network -f $CLUSTER/hostfile'

# Checks three hosts, with a fault of tests/programs/faulty_host.c.
check_with_fault() {
    in_cluster --quick-login --hosts 3 <<<"FAULT=$1 LD_PRELOAD=$STAGE/programs/faulty_host.so $CHECK $GROSS ${*:2}"
}

@test "sound hosts show their port and figures, and one that is missing does not stop the rest" {
    in_cluster --quick-login --hosts 3 <<<"pando check --network -host 'n[1-3],gone' $GROSS"
    same "$status $(problems) $(<err)" '1 login gone; '
    has_row 'ok   transport +n\[1-3\] +tcp on eth0, 10 Gb/s$'
    has_row 'ok   latency +n\[1-3\] +[0-9.]+ us \([0-9.]+ to [0-9.]+\)$'
    has_row 'ok   bandwidth +n\[1-3\] +[0-9.]+ MB/s'
    has_row 'ok   data +n\[1-3\] +intact both ways on 3 of 3 links, in 6 rounds$'
}

@test "the network is chosen as for a job, and a host that lacks it is named" {
    in_cluster --quick-login --hosts 3 <<END
for i in 1 2; do
    ip link add "wn\$i" master switch up type veth peer name fast0 netns "\$(<"\$CLUSTER/n\$i.pid")"
    on "n\$i" ip address add "10.88.0.\$i/24" dev fast0
    on "n\$i" ip link set fast0 up
done
pando check --network -host n1,n2 --transport verbs >verbs || true
PANDO_TCP_INTERFACE=fast0 $CHECK $GROSS
END
    same "$status $(problems)" '1 transport n3;'
    has_row '\*\*\*  transport +n3 +PANDO_TCP_INTERFACE: fast0 has no usable address here$'
    has_row 'ok   transport +n\[1-2\] +tcp on fast0'
    has_row 'ok   data +n\[1-2\] '
    grep -Eq '^\*\*\*  transport +n\[1-2\] +--transport verbs: ' verbs
}

@test "a slow host is told from a slow link" {
    in_cluster --quick-login --hosts 3 <<END
on n2 tc qdisc add dev eth0 root tbf rate 400kbit burst 2k limit 1m
$CHECK --slower-by 200 >host || true
on n2 tc qdisc replace dev eth0 root handle 1: htb
on n2 tc class add dev eth0 parent 1: classid 1:1 htb rate 400kbit burst 2k
on n2 tc filter add dev eth0 parent 1: u32 match ip dst 10.77.1.4 flowid 1:1
$CHECK --slower-by 200
END
    same "$status $(problems)" '1 slow link n[2-3];'
    has_row '\*\*\*  slow link +n\[2-3\] +n2 to n3( and back)?: [0-9.]+ us, 0\.[0-9]+ MB/s$'
    mv host out
    same "$(problems)" 'slow host n2;'
}

@test "a host behind a firewall is named, and so is a pair that cannot connect" {
    in_cluster --quick-login --hosts 3 <<END
on n3 nft 'add table ip wall; add chain ip wall in { type filter hook input priority 0; }
    add rule ip wall in ip saddr != 10.77.0.1 tcp flags == syn drop'
$CHECK $GROSS --pair-timeout 2 >host || true
on n3 nft 'flush chain ip wall in; add rule ip wall in ip saddr 10.77.1.2 tcp flags == syn reject'
$CHECK $GROSS
END
    same "$status $(problems)" '1 broken link n[1,3];'
    has_row '\*\*\*  broken link .* n1 to n3: cannot reach rank 2 on n3: .*Connection refused$'
    has_row 'ok   data +n\[1-3\] +intact both ways on 2 of 3 links'
    mv host out
    same "$(problems)" 'broken host n3;'
    has_row '\*\*\*  broken host +n3 +such as n[12] to n3: no connection in 2 s$'
}

@test "a host that corrupts data is named" {
    check_with_fault n1:corrupt
    same "$status $(problems)" '1 corrupt host n1;'
    has_row '\*\*\*  corrupt host +n1 +such as n[23] to n1: a message of 1024 bytes has changed'
    has_row 'ok   data .* on 1 of 3 links'
}

@test "a host whose channel hangs or crashes is named" {
    check_with_fault n2:hang --pair-timeout 2
    same "$status $(problems)" '1 broken host n2;'
    has_row '.* to n2: connected, but the messages have not arrived in 2 s$'
    check_with_fault n2:crash
    same "$status $(problems)" '1 broken host n2;'
    has_row '.* to n2: the probe died of SIGKILL$'
}

@test "a host that stops answering is named, and the rest are measured" {
    check_with_fault n3:freeze --pair-timeout 2
    same "$status $(problems)" '1 transport n3;'
    has_row '\*\*\*  transport +n3 +no answer in 2 s$'
    has_row 'ok   data .* on 1 of 3 links'
    check_with_fault n1:freeze --pair-timeout 2
    same "$status $(problems)" '1 transport n1; network n[1-3];'
}

@test "a transport that never opens is named" {
    check_with_fault n1:stuck --pair-timeout 1 --host-timeout 3
    same "$status $(problems)" '1 transport n1;'
    has_row '.* n1 +the transport has not opened in 4 s$'
    has_row 'ok   data +n\[2-3\] '
}

@test "text from a host sends no escapes to the terminal" {
    check_with_fault n2:escapes
    has_row 'ok   transport +n2 +tcp on \?\[2J\?+$'
    same "$(LC_ALL=C grep -c '[^ -~]' out)" 0
    check_with_fault n2:escapes --json
    same "$status $(LC_ALL=C grep -c '[^ -~]' out)" '0 0'
}

@test "a host that is lost ends the check, and is named" {
    in_cluster --quick-login --hosts 3 <<END
FAULT=n3:hang LD_PRELOAD=$STAGE/programs/faulty_host.so $CHECK --pair-timeout 60 &
probe_runs() { ! on n3 bash -c "\$(declare -f none_runs); none_runs pando-probe"; }
eventually probe_runs
kill -KILL "\$(<"\$CLUSTER/n3.pid")"
wait \$!
END
    same "$status $(problems)" '1 network n[1-3];'
    has_row '\*\*\*  network .* lost n3'
}
