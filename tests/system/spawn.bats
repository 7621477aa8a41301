# Spawned jobs, names across jobs, singletons and debuggers, with ranks that speak the PMI-1 wire.
load common
load dynamic

@test "children take the free slots first, and then every slot again" {
    launch -host a:2,b,c:2 -n 1 -prepend-pattern '%g.%r %h ' bash -c '. "$WIRE"
        spawn 6 -- bash -c "echo \$PMI_SPAWNED \$PMI_SIZE"; echo "$reply"'
    printed '0.0 a cmd=spawn_result rc=0' '1.0 a 1 6' '1.1 b 1 6' '1.2 c 1 6' '1.3 c 1 6' '1.4 a 1 6' '1.5 a 1 6'
}

@test "hints give the hosts, the directory and the search path" {
    mkdir there tools
    printf '#!/bin/sh\necho $PWD\n' >tools/where
    chmod +x tools/where
    printf 'c\r\nb' >list
    launch -host a,b,c -n 1 -prepend-pattern '%g.%r %h ' bash -c '. "$WIRE"
        spawn 3 host c:2,a wdir there path "$PWD/tools" -- where
        spawn 2 hostfile list wdir / -- pwd'
    printed "1.0 c $PWD/there" "1.1 c $PWD/there" "1.2 a $PWD/there" '2.0 c /' '2.1 b /'
}

@test "a spawn that cannot be placed is refused with its reason, and the parent goes on" {
    launch -host 'a max-slots=2' -n 1 bash -c '. "$WIRE"
        spawn 1 host -z -- true; echo "$reply"; spawn 2 -- true; spawn 0 -- true; spawn x -- true'
    same "$status $(<out)" '0 cmd=spawn_result rc=-1 msg=refused'
    same "$(cut -d : -f 3- err)" " '-z' is not a host name
 every host is at its max-slots
 no process is asked for
 the count of processes: expected a whole number from 0 to 16777216, not 'x'"
    same "$(cut -d : -f 1,2 err | uniq)" 'pando: rank 0 on a cannot spawn true'
}

@test "a child may spawn, and may outlive its parent" {
    echo '. "$WIRE"; while [[ -e /proc/$2 ]]; do sleep 0.01; done
        echo "$1"; (($1 == 3)) || spawn 1 -- bash generation $(($1 + 1)) $$' >generation
    launch -host a,b -n 1 bash generation 0 none
    same "$status $(xargs <out)" '0 0 1 2 3'
}

@test "a failure on either side ends the whole family" {
    launch -host a,b -n 1 bash -c '. "$WIRE"; spawn 1 -- sh -c "exit 7"; sleep 600'
    failed 7 'in spawned job 1: rank 0 on b exited with status 7$'
    launch -host a,b -n 1 bash -c '. "$WIRE"; spawn 2 -- sleep 600; exit 8'
    failed 8 'rank 0 on a exited with status 8$'
}

@test "a signal reaches the children" {
    begin -host a,b -n 1 bash -c '. "$WIRE"; spawn 2 -- sh -c "echo up; exec sleep 600"'
    eventually has_lines 2 out
    kill -TERM "$launcher"
    finish
    failed 143 'the job was ended by SIGTERM'
}

@test "much output from several jobs arrives whole" {
    launch -host a,b -n 1 bash -c '. "$WIRE"; spawn 1 -- seq 300000; spawn 1 -- seq 300000; seq 300000'
    same "$status $(sort -n out | uniq -c | awk '$1 == 3' | wc -l)" '0 300000'
}

@test "500 spawns on existing daemons leak nothing" {
    # It waits for each pair of children, since the event loop's tables grow with the jobs that overlap.
    printf '%s\n' '#!/bin/bash' ". $WIRE" >looper
    cat >>looper <<'END'
exec {born}<>born
for ((i = 1; i <= $2; i++)); do
    spawn 2 -- sh -c 'printf . >born'
    read -r -N 2 -u "$born" _
    ((i != $2 / 5 && i != $2)) || eval "$3"
done
END
    chmod +x looper
    mkfifo born
    check_spawn_loop '' ./looper 500
}

@test "a booted tree lists and kills a family as one job" {
    capture pando boot --launcher local -host a,b
    begin -n 1 bash -c '. "$WIRE"; spawn 2 -- sh -c "echo up; exec sleep 600"; sleep 600'
    eventually has_lines 2 out
    pando jobs --json | python3 -c 'import json, sys
job, = json.load(sys.stdin)["jobs"]
assert sorted((p["spawn"], p["rank"]) for p in job["processes"]) == [(0, 0), (1, 0), (1, 1)], job'
    pando kill 1
    finish
    failed 143 ".*the job was ended by 'pando kill'"
    pando halt
    eventually nothing_is_left
}

@test "a small job on a booted tree has all its slots as its universe, and spawns onto them" {
    capture pando boot --launcher local -host a:2,B.site:2,c:2
    launch -n 1 -prepend-pattern '%h ' bash -c '. "$WIRE"; ask cmd=get_universe_size; echo "$reply"; spawn 4 -- echo up'
    same "$(sort -f out | xargs)" 'a cmd=universe_size rc=0 size=6 a up B.site up B.site up c up'
    launch --name default -host C.site,b -prepend-pattern '%h ' echo up
    same "$(sort -f out | xargs)" 'b up C.site up'
    pando halt
    eventually nothing_is_left
}

@test "a spawn onto a booted tree's other hosts needs no console" {
    capture pando boot --launcher local -host a,b,c
    launch -n 1 -prepend-pattern '%h ' bash -c '. "$WIRE"; mv "$0" "$0.away"; spawn 2 -- echo up; mv "$0.away" "$0"' \
        "$PANDO_TMPDIR/pando-$EUID"
    same "$status $(sort out | xargs)" '0 b up c up'
    pando halt
    eventually nothing_is_left
}

@test "a name is seen by the other jobs of a booted tree, while its job lasts" {
    local look='. "$WIRE"; ask "cmd=lookup_name service=s"; echo "$reply"; ask "cmd=unpublish_name service=s"; echo "$reply"'
    capture pando boot --launcher local -host a,b,c --fanout 1
    mkfifo go
    OUT=first begin -host c bash -c '. "$WIRE"; ask "cmd=publish_name service=s port=p 1"; echo "$reply"; read -r <go || true'
    eventually has_lines 1 first
    launch -host b bash -c "$look"
    printed 'cmd=lookup_result rc=0 port=p 1' 'cmd=unpublish_result rc=1 msg=not_found'
    echo >go
    finish
    pando ping -c 1
    launch -host b bash -c "$look"
    printed 'cmd=lookup_result rc=1 msg=not_found' 'cmd=unpublish_result rc=1 msg=not_found'
    pando halt
    eventually nothing_is_left
}

@test "MPICH with no launcher calls mpiexec, and is answered" {
    # On a cluster of its own, since it listens on every interface.
    in_cluster --hosts 1 <<<'PATH=$MPD:$PATH mpi_dynamic universe | cat; eventually none_runs "pando.*|mpiexec"'
    printed 'universe 1'
    in_cluster --hosts 1 <<<'MPIEXEC_TIMEOUT=never PATH=$MPD:$PATH mpi_dynamic universe'
    same "$status" 143
}

# Prints each rank's host and process id, as gdb reads them.
TABLE='python print(*("row %s %d %s" % (p["host_name"].string(), p["pid"], p["executable_name"].string()) for p in (gdb.parse_and_eval("MPIR_proctable[%d]" % i) for i in range(gdb.parse_and_eval("MPIR_proctable_size")))), sep="\n")'

@test "gdb reads the MPIR table at launch, while the ranks are held" {
    echo '. "$WIRE"; echo "row $1 $$ /bin/bash" >>expected; pmi_init; touch released; ask cmd=finalize' >rank
    ASAN_OPTIONS=detect_leaks=0 capture gdb -batch -nx -ex 'break main' -ex run -ex 'set var MPIR_being_debugged = 1' \
        -ex 'break MPIR_Breakpoint' -ex continue -ex 'print MPIR_debug_state' -ex "$TABLE" \
        -ex 'shell until [ -f expected ] && [ $(wc -l <expected) = 3 ]; do sleep 0.02; done; ls >while-held' -ex continue \
        --args pando run --launcher local -host a /bin/bash rank a : -host b:2 /bin/bash rank b </dev/null
    grep -qx '$1 = 1' out
    same "$(grep ^row out | sort)" "$(sort expected)"
    same "$(grep -c released while-held)" 0
    [[ -e released ]]
    grep -q 'exited normally' out
}

@test "gdb reads the MPIR table when it attaches late" {
    needs_root attach
    begin -host a /bin/sh -c 'echo row a $$ /bin/sh; exec sleep 600' : -host b /bin/sh -c 'echo row b $$ /bin/sh; exec sleep 600'
    eventually has_lines 2 out
    table_is_right() { [[ $("${as_root[@]}" gdb -batch -nx -p "$launcher" -ex "$TABLE" 2>&1 | grep ^row) == "$(sort out)" ]]; }
    eventually table_is_right
    kill "$launcher"
    finish
}
