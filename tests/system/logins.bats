# Clusters whose ssh is less than ideal, and `pando check` on them.
load common
load odd_names

ONLY_HEAD='sed "s/^/from=\"10.77.0.1\" /" $CLUSTER/key.pub >key && cat key >$CLUSTER/key.pub'
WALL='table inet wall { chain input { type filter hook input priority 0; policy drop;
    iif lo accept; ct state established,related accept; ip saddr 10.77.0.1 tcp dport 22 accept; }; }'

@test "where only the launch host may log in, it starts the children, and the tree keeps its shape" {
    in_cluster --hosts 4 <<END
$ONLY_HEAD
pando run -f \$CLUSTER/hostfile --fanout 1 wireup all
pando boot -f \$CLUSTER/hostfile --fanout 2
states_are 'n1:head n2:n1 n3:head n4:n3'
pando run wireup all
pando halt
eventually none_runs 'pandod|pando-keeper|ssh'
END
    printed 'ok 4' 'ok 4'
}

@test "where hosts cannot reach each other at all, links are tunnelled through the launch host" {
    in_cluster --hosts 3 <<END
nft '$WALL'; for host in n1 n2 n3; do on \$host nft '$WALL'; done
pando run -host n1,n2,n3:2 --fanout 1 --host-timeout 6 sh -c 'wireup all; [ \$PMI_RANK != 3 ] || seq 500000 | tail -c 2000000' |
    sed -n '/ok/s/.*ok/ok/p; /^500000\$/p'
pando run -host n1,n2 --fanout 1 --host-timeout 6 sh -c '[ \$PMI_RANK = 0 ] && exec sleep 600; exit 7' || status=\$?
eventually none_runs 'pandod|pando-keeper|ssh'
exit \$status
END
    failed 7 'rank 1 on n2 exited with status 7'
    same "$(sort out | xargs)" '500000 ok 4'
}

@test "a login that fails from everywhere is reported once" {
    in_cluster --hosts 1 <<<'pando run -host n1,nowhere --fanout 1 true'
    failed 1 'cannot start a daemon on nowhere: ssh: Could not resolve hostname nowhere'
}

@test "a login that hangs when the launch host makes it is given up" {
    printf '%s\n' '#!/bin/sh' '[ "$(uname -n)" = head ] || { echo Permission denied >&2; exit 255; }' \
        'case $1 in n2) echo Touch your key >&2; exec sleep 600 ;; esac; exec ssh "$@"' >login
    chmod +x login
    in_cluster --quick-login --hosts 2 <<'END'
pando run -host n1,n2 --fanout 1 --host-timeout 2 --launcher-exec "$PWD/login" true || status=$?
eventually none_runs 'pandod|pando-keeper|login'
exit $status
END
    failed 1 'cannot start a daemon on n2.*Touch your key'
}

@test "logins that sshd drops beyond MaxStartups are tried again" {
    in_cluster --hosts 1 <<'END'
on n1 /usr/sbin/sshd -f "$CLUSTER/sshd_config" -p 2222 -o MaxStartups=2 -E "$PWD/sshd.log"
pando run -host 'alias[1-12]' --launcher-args '-o HostName=n1 -p 2222' wireup all
END
    printed 'ok 12'
    grep -qi 'drop connection.*MaxStartups' sshd.log
}

@test "a login that would ask for a password, or meets a changed key, fails at once" {
    in_cluster --hosts 1 <<<'ssh-keygen -qf other -N ""; cat other.pub >$CLUSTER/key.pub; pando run -host n1 true'
    failed 1 'cannot start a daemon on n1: .*Permission denied'
    in_cluster --hosts 1 <<<'echo "* $(<other.pub)" >$CLUSTER/known_hosts; pando run -host n1 true'
    failed 1 'cannot start a daemon on n1: .*Host key verification failed'
}

@test "any login shell starts a daemon, with any character in the prefix, the directory or an argument" {
    local shell shells=(sh dash bash zsh ksh mksh bsd-csh tcsh fish rc elvish) expected=()
    for shell in "${shells[@]}"; do
        command -v "$shell" >/dev/null || cannot_run "needs $shell"
        expected+=("$shell intact" "$shell n1" "$shell n1" "$shell n1")
    done
    make_odd_job
    mkdir 'a (blank)' && cp -r "$STAGE/libexec" 'a (blank)'
    in_cluster --hosts 1 <<END
cp /etc/passwd passwd && on n1 mount --bind "\$PWD/passwd" /etc/passwd
for shell in ${shells[*]}; do
    sed "/^root:/s|[^:]*\$|\$(command -v \$shell)|" /etc/passwd >passwd
    ./odd -host n1 -prepend-pattern "\$shell " &
    pando run -host n1 --remote-prefix "\$PWD/a (blank)" -prepend-pattern "\$shell " uname -n &
    pando run -host n1 --remote-prefix /none -prepend-pattern "\$shell " uname -n 2>notice &
    pando run -host n1 -prepend-pattern "\$shell " uname -n
    wait
done
END
    printed "${expected[@]}"
}

@test "--timing and --mpi bundled work from a prefix with any character" {
    mkdir "$ODD:" && cp -a "$STAGE"/{bin,lib,libexec} "$ODD:"
    capture "./$ODD:/bin/pando" run -n 2 --timing --mpi bundled hello
    same "$status" 0
    grep -q '^ok 2' out
    grep -Eq '^MPI_Init +[0-9]' err
}

@test "a host's or user's name is never an option or a command" {
    local host
    for host in -oProxyCommand=id 'n1 user=-oProxyCommand=id' 'n1;id' '$(id)' 'a;id@n1'; do
        capture pando run --launcher-exec false -host "$host" true
        failed 1 '-host'
    done
}

@test "check merges equal results, and exits with 0 if all is well" {
    in_cluster --hosts 3 <<<'pando check -f $CLUSTER/hostfile --fanout 2 wireup; eventually none_runs pandod; ls /dev/shm'
    same "$status $(<err) $(grep -c '^ok .* n\[1-3\] ' out) $(wc -l <out)" '0  8 9'
    grep -Eq "^ok +program .* $STAGE/programs/wireup$" out
    grep -Eq '^ok +link .* TCP$' out
}

@test "check names each problem once, first, and with its remedy" {
    in_cluster --hosts 5 <<END
$ONLY_HEAD
for host in n1 n2 n3; do on \$host mkdir /dev/shm/work; done
on n1 cp /bin/true /dev/shm/work/app; on n2 touch /dev/shm/work/app
on n2 nft '$WALL'
echo '[ \$(uname -n) != n1 ] || ulimit -n 100' >>\$CLUSTER/home/.bashrc
on n5 mount -t tmpfs none $STAGE/libexec
on n5 mount --bind /dev/null /usr/bin/sha256sum
pando check -host 'gone[1-2],n1:64,n[2-5]' --fanout 2 -wdir /dev/shm/work ./app
END
    same "$status $(<err)" '1 '
    problem() { grep -A 1 -E "^\*\*\* +$1" out | grep -Eq "^ +remedy: $2" || { cat out && false; }; }
    problem 'login +gone\[1-2\] +ssh: Could not resolve hostname HOST' 'correct the name'
    problem 'version +n5 .*lacks Pando .* no sha256sum' 'install coreutils or Pando'
    problem 'directory +n4 +/dev/shm/work: No such file' 'mount or make'
    problem 'program +n\[3-4\] +./app: No such file' 'put it on'
    problem 'program +n2 +./app: Permission denied' 'make it an executable'
    problem 'descriptors +n1 +64 ranks: .*the hard limit is 100' 'raise nofile'
    same "$(head -n 13 out | grep -c '^\*\*\*') $(grep -c '^\*\*\*' out)" '6 6'
    grep -Eq '^ok +login +n\[3-4\] +works, but only from the launch host' out
    grep -Eq '^ok +link +n\[3-4\] +over ssh' out
}

@test "check reads the state of RDMA ports, and wants locked memory for them" {
    in_cluster --quick-login --hosts 2 <<'END'
port() { on "$1" sh -c "mkdir -p /sys/class/infiniband/$2 && echo '$3' >/sys/class/infiniband/$2/state"; }
for host in n1 n2; do on $host mount -t tmpfs none /sys/class; port $host mlx5_0/ports/1 '1: DOWN'; done
port n2 mlx5_0/ports/2 '4: ACTIVE'
printf '%s\n' '#!/bin/sh' 'host=$1; shift; exec ssh "$host" "ulimit -l 64; $*"' >login
chmod +x login
pando check -host n1,n2 --launcher-exec "$PWD/login"
END
    same "$status $(<err)" '1 '
    grep -A 1 -E '^\*\*\* .* n1 +mlx5_0 port 1 DOWN$' out | grep -q 'remedy: check the cable'
    grep -Eq '^ok .* n2 +mlx5_0 port 1 DOWN, mlx5_0 port 2 ACTIVE$' out
    grep -A 1 -E '^\*\*\* .* n\[1-2\] +64 KiB$' out | grep -q 'remedy: RDMA needs more'
}

@test "check prints JSON, and mpdcheck is the same with MPD's options" {
    capture pando check --launcher local -host a,b --json $'no "such"\n\xff'
    same "$status" 1
    python3 -c 'import json; document = json.load(open("out")); first = document["results"][0]
assert not document["ok"] and first["hosts"] == "a,b" and first["result"].startswith("no \"such\"\n?"), document'
    in_cluster --hosts 2 <<<'$MPD/mpdcheck -pc >here; $MPD/mpdcheck -f $CLUSTER/hostfile -ssh'
    same "$status $(grep -c '^\*\*\*' out) $(grep -Ec '^ok +login +n\[1-2\] ' out)" '0 0 1'
    grep -Eq '^ok +version +head ' here
}

@test "check takes two names of one host, and sees a script's interpreter" {
    printf '#!/bin/sh\r\n' >script.sh && chmod +x script.sh
    in_cluster --hosts 1 <<<'pando check -host n1,10.77.1.2 ./script.sh'
    same "$status $(grep -c '^\*\*\*' out)" '1 1'
    grep -Eq '^\*\*\* +program +n1,10.77.1.2 +.*script.sh needs /bin/sh\?: No such' out
}
