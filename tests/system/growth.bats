# Trees that grow: `pando boot --add`, spawns onto new hosts, dead hosts, and commands that race with
# a boot.
load common
load deploy
load dynamic

# A remote shell that notes each login in `logins`. A host with a file `hangs.HOST` never answers,
# one with `fails.HOST` fails after that many seconds, and one with `gate.HOST` waits while that lasts.
make_login() {
    cat >login <<'END'
#!/bin/bash
cd "${0%/*}"
echo "$(uname -n) $1" >>logins
[[ ! -e hangs.$1 ]] || exec sleep 600
[[ ! -e fails.$1 ]] || { sleep "$(<"fails.$1")"; echo "no route to $1" >&2; exit 255; }
[[ ! -e root-only || $(uname -n) == head ]] || { echo 'not from here' >&2; exit 255; }
while [[ -e gate.$1 ]]; do sleep 0.02; done
exec ssh "$@"
END
    chmod +x login
}

# As in_cluster, with that shell and these functions.
in_growing_cluster() {
    make_login
    in_cluster "$@" < <(
        declare -f boot hosts status_of has_login
        printf 'WIRE=%q; export WIRE\n' "$WIRE"
        cat
        echo "eventually none_runs 'pandod|pando-keeper'"
    )
}

boot() {
    pando boot --launcher-exec "$PWD/login" "$@"
}

# Each slot's host, in the order of the tree's list.
hosts() {
    pando run -prepend-pattern '%r %h' echo | sort -n | cut -d ' ' -f 2 | xargs
}

status_of() {
    "$@" 2>&1 || echo "status $?"
}

has_login() {
    grep -sq " $1\$" logins
}

# The script succeeded quietly, and printed these lines in this order.
printed_in_order() {
    same "$status $(<err)" '0 '
    same "$(<out)" "$(printf '%s\n' "$@")"
}

@test "hosts are added while a job runs, from any host, and every command sees them" {
    printf 'n1\nroot@n3 slots=2 port=22\nN2.example.org\n' >others
    in_growing_cluster --hosts 5 <<'END'
pando boot -host n1,n2:2 --fanout 2
mkfifo end
pando run -n 2 sh -c 'echo up; [ $PMI_RANK != 0 ] || read -r _ <end' >job &
eventually has_lines 2 job
on n2 pando boot --add -f "$PWD/others"
pando boot --add -v -host 'n[4-5],localhost:2' 2>&1 | grep -Ec 'head: logs in to n[1-5]|n5 has linked'
hosts
states_are 'n1:head n2:head n3:head n4:head n5:n4'
echo >end; wait $!
on n5 env -C "$PWD" pando run wireup all
pando ping -c 1 | cut -d : -f 1
"$MPD/mpdtrace" | xargs
pando log | grep -c ' n5: daemon 5 of'
pando copy others /tmp && on n5 cmp /tmp/others "$PWD/others"
pando run -host n5,n3 sh -c 'echo up; exec sleep 600' >job 2>&1 &
eventually has_lines 2 job
pando status >report && grep -Eq 'n5|n\[(3,5|5,3)\]' report || cat report
pando jobs --json | grep -c '"n[35]"'
pando boot --add -host n3:4,n5 2>&1
pando halt
END
    printed_in_order 2 'n1 n2 n2 head head n3 n3 n4 n5' 'ok 9' '1 round trips through 6 daemons' \
        'head n1 n2 n3 n4 n5' 1 2 'pando: n3 is up already, and keeps its 2 slots'
}

@test "a host that was lost or taken out comes back with its place and slots, and heals like others" {
    in_growing_cluster --hosts 4 <<'END'
pando boot -host n1:2,n2:3,n3 --fanout 1
on n1 pkill -KILL -x pandod
eventually states_are 'n1:down n2:head n3:n2'
pando halt n3
pando boot --add -host 'n[1-4]'
hosts
states_are 'n2:head n1:head n3:n1 n4:n3'
on n1 pkill -KILL -x pandod
eventually states_are 'n2:head n1:down n3:head n4:n3'
on n4 pando boot --add -host n1:1
hosts
pando halt
END
    printed_in_order 'n1 n1 n2 n2 n2 n3 n4' 'n1 n2 n2 n2 n3 n4'
}

@test "a stalled daemon is replaced, even before it is missed, and leaves when it wakes" {
    in_growing_cluster --hosts 2 <<'END'
pando boot -host n1:2,n2 --fanout 1 --host-timeout 2
old=$(on n1 pgrep -x pandod)
on n1 kill -STOP "$old"
pando boot --add -host n1
states_are 'n2:head n1:head'
on n1 kill -CONT "$old"
eventually on n1 test ! -e "/proc/$old"
on n1 pando run uname -n | sort | xargs
status_of pando boot --add -host 10.77.1.2
states_are 'n2:head n1:head'
pando halt
END
    printed_in_order 'n1 n1 n2' \
        'pando: cannot start a daemon on 10.77.1.2: this host is in the tree already, under another name' \
        'pando: 1 of the hosts could not be added; the tree runs on' 'status 1'
}

@test "a host that fails is named, and the tree stays as it was unless the rest are to be kept" {
    echo 0 >fails.n2
    in_growing_cluster --quick-login --hosts 4 <<'END'
boot -host n1
status_of pando boot --add -host n2:5,n3:5,n4
states_are 'n1:head'
eventually on n3 sh -c '! pgrep -x pandod' >/dev/null
pando boot --add -host n2:2,n3 --keep-going 2>&1
states_are 'n1:head n2:down n3:head'
status_of pando boot --add -host n2
states_are 'n1:head n2:down n3:head'
rm fails.n2
pando boot --add -host n2
hosts
pando halt
END
    local fault='pando: cannot start a daemon on n2: no route to n2'
    printed_in_order "$fault" 'pando: no new host is added, as 1 failed; --keep-going adds the other 2' 'status 1' \
        "$fault" "$fault" 'pando: 1 of the hosts could not be added; the tree runs on' 'status 1' 'n1 n2 n2 n3'
}

@test "additions at once start a host once, give no job a host that may go, and outlast their command" {
    touch gate.n3 gate.n4
    in_growing_cluster --quick-login --hosts 4 <<'END'
boot -host n1
pando boot --add -host n2,n3 &
first=$!
eventually has_login n3
eventually on n2 pgrep -x pandod >/dev/null
pando boot --add -host N3 &
second=$!
hosts
states_are 'n1:head n2:starting n3:starting'
pando boot --add -host n4 &
eventually has_login n4
disown $! && kill -KILL $!
rm gate.*
wait $first && wait $second
eventually states_are 'n1:head n2:head n3:head n4:head'
cut -d ' ' -f 2 logins | sort | xargs
pando halt
END
    printed_in_order n1 'n1 n2 n3 n4'
}

@test "an addition ends when a daemon dies with logins still to make" {
    in_growing_cluster --quick-login --hosts 2 <<'END'
boot --fanout 1 --host-timeout 1
printf '#!/bin/sh\nexec kill -KILL $PPID\n' >deadly && chmod +x deadly
on n1 mount --bind "$PWD/deadly" "$PWD/login"
status_of pando boot --add -host n1,n2 | grep '^pando: \|^status' | tail -n 3
states_are ''
pando halt
END
    printed_in_order 'pando: cannot start a daemon on n2: the daemon that was to start it is lost' \
        'pando: 2 of the hosts could not be added; the tree runs on' 'status 1'
}

@test "an added host that lacks Pando gets a copy" {
    in_bare_cluster --quick-login --hosts 2 <<'END'
uninstall n2
pando boot -host n1
pando boot --add -host n2
pando run bundled_hello | cut -c -4
pando halt
END
    deployed_and_printed 1 'ok 2'
}

@test "an addition needs a tree and hosts, and takes only the settings that the tree has" {
    capture pando boot --add -host a
    failed 1 "no tree named 'default' runs on this host"
    capture pando boot --launcher local -host a.one,a.two --fanout 2
    capture pando boot --add
    failed 1 '--add needs hosts'
    capture pando boot --add -host a
    failed 1 "'a' could mean a.one or a.two"
    local option
    for option in '--fanout 32' '--launcher ssh' '--host-timeout 1' '--launcher-exec rsh' '--launcher-args -4' \
        '--remote-prefix /opt' '--cache /var' '-iface eth9' '--port-range 5:6'; do
        # shellcheck disable=SC2086
        capture pando boot --add -host b $option
        failed 1 "the tree 'default' was booted with another ${option% *}, which --add cannot change"
    done
    capture pando boot --add -host b --launcher local --fanout 2 --host-timeout 20
    printed
    states_are "a.one:$(uname -n) a.two:$(uname -n) b:$(uname -n)"
    capture pando boot --add -host 'c[1-131071]'
    failed 1 'the tree has used up its limit of 131072 ids'
    pando halt
    eventually nothing_is_left
}

@test "after 150 single additions no daemon has many children, and such a tree heals" {
    local host
    capture bash -c 'ulimit -n 128; pando boot --launcher local -host h0 --fanout 4'
    for host in h{1..150}; do pando boot --add -host "$host"; done
    pando nodes --json >listing
    python3 -c 'import collections, json
nodes = json.load(open("listing"))["nodes"]
children = collections.Counter(node["parent"] for node in nodes[1:])
assert len(nodes) == 152 and max(children.values()) <= 20, children
print(*(node["pid"] for node in nodes if node["host"] == nodes[-1]["parent"]))' >parent
    capture pando run wireup all
    printed 'ok 151'
    kill -KILL "$(<parent)"
    eventually sh -c 'pando nodes | grep -c " up " | grep -qx 151'
    pando boot --add -host 'h[0-152]'
    capture pando run wireup all
    printed 'ok 153'
    pando halt
    eventually nothing_is_left
}

@test "a job's own tree grows for a spawn, and a host that fails refuses only that spawn" {
    touch hangs.n4
    printf 'n2\nn3\n' >others
    in_growing_cluster --hosts 3 <<'END'
pando run -host n1 --fanout 1 --host-timeout 2 --launcher-exec "$PWD/login" -prepend-pattern '%g.%r %h ' bash -c '. "$WIRE"
    spawn 2 host n3,n4 -- true; echo "$reply"
    spawn 1 host n2,n4 -- echo
    spawn 1 add-hostfile others -- echo
    spawn 2 host localhost,n3 -- echo' 2>&1
END
    printed 'pando: rank 0 on n1 cannot spawn true: cannot start a daemon on n4 from n3: no answer in 2 s (see --host-timeout)' \
        '0.0 n1 cmd=spawn_result rc=-1 msg=refused' '1.0 n2 ' '2.0 n2 ' '3.0 localhost ' '3.1 n3 '
}

@test "a job of a booted tree spawns onto hosts that came after it began, and not onto those that left" {
    mkfifo go
    in_growing_cluster --quick-login --hosts 3 <<'END'
pando boot -host n1,n2,n3
pando halt n3
pando run -n 1 -prepend-pattern '%g %h' bash -c '. "$WIRE"; spawn 1 host n2 -- echo; read -r _ <go
    spawn 2 -- echo; spawn 1 host n2 -- echo; spawn 1 host head -- echo' >job &
eventually has_lines 1 job
pando halt --drain n2
pando boot --add -host n3:2
echo >go; wait $!
sort job | xargs
hosts
pando halt
END
    printed_in_order '1 n2 2 n3 2 n3 3 n2 4 head' 'n1 n2 n3 n3'
}

@test "the bundled MPI spawns onto hosts that the launch did not name" {
    pando cc -o dynamic "$TOP/tests/programs/mpi_dynamic.c"
    check_spawn_elsewhere '' ./dynamic
    check_spawn_elsewhere '' ./dynamic PMIX_ADD_HOST pmix.addhostfile
}

@test "a Python program that began before an addition opens a pool on the new host" {
    /usr/bin/python3 -c 'import mpi4py' || cannot_run 'needs python3-mpi4py'
    check_pool_on_added_host '' /usr/bin/python3
    check_pool_on_added_host '' '--mpi bundled /usr/bin/python3'
}

@test "dead hosts cost a boot or an addition about one time-out, wherever they lie" {
    in_growing_cluster --quick-login --hosts 12 <<'END'
try() {
    SECONDS=0
    "$@" --keep-going -host 'n[1-12]' 2>faults
    ((SECONDS < 6)) || echo "took $SECONDS s"
    echo "$(grep -c 'cannot start a daemon' faults): $(hosts)"
    pando halt
    rm -f hangs.* fails.*
}
touch hangs.n{1,3,5,7,9,11}
try boot --fanout 1 --host-timeout 2
touch hangs.n{2,3,4,7,8,10,12}
try boot --fanout 2 --host-timeout 2
for host in n{2..5} n{7..11}; do echo 1 >fails.$host; done
try boot --fanout 1 --host-timeout 6
touch root-only hangs.n{2,4,5,6,8,10}
boot -host n1 --fanout 1 --host-timeout 2
try pando boot --add
END
    printed_in_order '6: n2 n4 n6 n8 n10 n12' '7: n1 n5 n6 n9 n11' '9: n1 n6 n12' '6: n1 n3 n7 n9 n11 n12'
}

@test "logins that fail late from a parent and from the root do not cost two time-outs" {
    local host
    for host in n2 n3 n5; do echo 4.5 >"fails.$host"; done
    in_growing_cluster --quick-login --hosts 5 <<'END'
SECONDS=0
boot --keep-going --fanout 1 --host-timeout 5 -host 'n[1-5]' 2>&1
((SECONDS < 9)) || echo "took $SECONDS s"
states_are 'n1:head n2:down n3:down n4:n1 n5:down'
pando halt
END
    printed 'pando: cannot start a daemon on n'{'2: no route to n2','3: no route to n3','5: no route to n5'}
}

@test "the root's logins for many dead hosts time out together" {
    touch root-only hangs.dead{1..200}
    in_growing_cluster --quick-login --hosts 1 <<'END'
SECONDS=0
boot --keep-going --fanout 1 --host-timeout 3 -host 'n1,dead[1-200]' 2>&1 | grep -c 'no answer in 3 s'
((SECONDS < 12)) || echo "took $SECONDS s"
pando halt
END
    printed 200
}

@test "a healthy boot logs in once to each host, and a late host keeps its place in the tree" {
    in_growing_cluster --hosts 4 <<'END'
boot -host 'n[1-4]' --fanout 1
xargs <logins
pando halt
rm logins && touch gate.n1
boot -host 'n[1-4]' --fanout 1 --host-timeout 6 &
eventually has_login n4
rm gate.n1
wait $!
states_are 'n1:head n2:n1 n3:n2 n4:n3'
pando halt
END
    printed_in_order 'head n1 n1 n2 n2 n3 n3 n4'
}

@test "commands during a boot wait for it, or tell how far it is" {
    touch gate.n2
    in_growing_cluster --hosts 3 <<'END'
boot -host n1,n2 &
eventually states_are 'n1:head n2:starting' 2>/dev/null
pando run uname -n >all &
pando run -n 2 uname -n >two &
pando run --dry-run true >plan &
on n1 pando run --wait -n 2 uname -n >waited &
pando boot --add -host n2 &
pando jobs | sed '/^$/,$d' | wc -l # the one with --wait may be listed below
status_of pando boot -host n3
sleep 0.3 # in which a job that did not wait would start
rm gate.n2
for command in $(jobs -p); do wait "$command"; done
sort all two waited | xargs
grep -c '^n[12] ' plan
wc -l <logins
pando halt
END
    printed_in_order 1 "pando: the tree 'default' runs already; halt it, choose another --name, or give --add" \
        'status 1' 'n1 n1 n1 n2 n2 n2' 2 2
}

@test "a halt during a boot or an addition ends it, and each command says so" {
    touch gate.n2
    in_growing_cluster --hosts 3 <<'END'
status_of boot -host n1,n2,n3 --fanout 1 --keep-going >first &
eventually has_login n2
status_of pando run --name default true >job &
sleep 0.3 # in which it reaches the tree
on n1 pando halt
wait
eventually none_runs 'pandod|pando-keeper|login'
rm logins
boot -host n1
status_of pando boot --add -host n2,n3 >second &
status_of on n1 pando boot --add -host n2 >third &
eventually has_login n2
sleep 0.3
pando halt
wait
cat first job second third
END
    local added="pando: the tree 'default' was halted before the hosts were added"
    printed_in_order "pando: the tree 'default' was halted before its boot had ended" 'status 1' \
        'pando: the tree was halted' 'status 1' "$added" 'status 1' "$added" 'status 1'
}

@test "of several boots at once, one succeeds" {
    local i
    for i in 1 2 3 4; do
        TEST_MARK=$SCRATCH pando boot --launcher local -host a,b 2>"err.$i" 3>&- &
    done
    wait
    same "$(cat err.* | grep -Ec "^pando: .*'default' runs (on this host )?already")" 3
    capture pando run echo up
    printed up up
    pando halt
    eventually nothing_is_left
}
