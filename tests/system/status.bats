# `pando status`, and the same report where a wait needs explaining.
load common

# Rank 5 never calls MPI_Init, and rank 2 stops before it. The others wait for them.
STUCK='case $PMI_RANK in 5) echo >>up; sleep 600 ;; 2) echo $$ >stopped; echo >>up; kill -STOP $$ ;; esac; exec "$0" all'

# The groups of the first job, as "ranks hosts activity barrier-or-call state;".
groups_are() {
    pando status --json "${JOB:-$launcher}" >status.json || return
    [[ $(python3 -c 'import json
for g in json.load(open("status.json"))["jobs"][0]["groups"]:
    print(g["ranks"], g["hosts"], g["activity"], g["barrier"] or g["call"] or "-", g["state"] or "-", end=";")') == "$1" ]]
}

has_deadlocked() {
    pando status "$launcher" >table && grep -q ^Deadlock table
}

@test "ranks are grouped by what they do, with the odd ones first" {
    begin -host 'n[1-4]:2' --fanout 2 -a mine sh -c "$STUCK" wireup-wire
    eventually groups_are '2 n2 outside - T;5 n3 outside - S;0-1,3-4,6-7 n[1-4] barrier 1 S;'
    pando status mine >table
    diff <(sed 1d table) - <<'END'
  COUNT  DOING                        PROCESS   RANKS
      1  running, not in MPI          stopped   2 on n2
      1  running, not in MPI          asleep    5 on n3
      6  in barrier 1                 asleep    0-1,3-4,6-7 on n[1-4]
END
    pando status | grep -q "^job $launcher (mine), on 4 hosts for 0:00:..: sh -c case"
    end_job
    capture pando status mine
    failed 1 'no job mine is running'
}

@test "later barriers, ranks that have left, and the bundled MPI_Finalize are told apart" {
    begin -host a:2,b bash -c '. $WIRE; pmi_init; ask cmd=barrier_in; [[ $PMI_RANK == 1 ]] || ask cmd=barrier_in; exec sleep 600'
    eventually groups_are '1 a running - S;0,2 a,b barrier 2 S;'
    end_job
    begin -host a,b:2 sh -c '[ $PMI_RANK = 2 ] || exit 0; wireup none; exec sleep 600'
    eventually groups_are '2 b finalized - S;0-1 a,b exited - -;'
    end_job
    begin -n 2 --on-demand-threshold 0 bundled_hang early
    eventually groups_are '0 '"$(uname -n)"' running - S;1 '"$(uname -n)"' finalizing - S;'
    end_job
}

@test "a rank that waits for a value is told apart, and a spawned job has a heading of its own" {
    begin -host a:2,b -n 2 bash -c '. $WIRE; ((PMI_RANK)) || spawn 1 -- sh -c "echo up; exec sleep 600"
        ((PMI_RANK)) || exec sleep 600
        printf "%-6d%s" 41 "cmd=info-getnodeattr;key=never;wait=TRUE;" >request
        ask "cmd=init pmi_version=2 pmi_subversion=0"; cat request >&"$PMI_FD"; exec sleep 600'
    eventually has_lines 1 out
    awaits_value() { pando status "$launcher" >table && grep -q 'waiting for a value or name .* 1 on a$' table; }
    eventually awaits_value
    grep -q "^job $launcher, spawn 1, on 1 host for .*: sh -c echo up" table
    end_job
}

@test "a rank of the bundled MPI shows the call that it waits in, even while it is stopped" {
    pando cc -o waits "$TOP/tests/programs/mpi_waits.c"
    local threshold single='0 a running - S;1 a running MPI_Ssend S;2 a running MPI_Mprobe S;3 b running MPI_Wait S'
    for threshold in 1 256; do
        begin -host a:3,b:3,c,d --fanout 2 --on-demand-threshold $threshold ./waits
        eventually groups_are "$single;4 b running MPI_Reduce_scatter_block_c S;5-7 b,c,d running MPI_Barrier S;"
        eventually has_lines 8 out
        kill -STOP "$(sed -n 's/^6 //p' out)"
        eventually groups_are "6 c running MPI_Barrier T;$single;4 b running MPI_Reduce_scatter_block_c S;5,7 b,d running MPI_Barrier S;"
        eventually has_deadlocked
        end_job
    done
    diff <(sed '1d; s/communicator [0-9]*/communicator N/' table) - <<'END'
  COUNT  DOING                          PROCESS   RANKS
      1  in MPI_Barrier                 stopped   6 on c
      1  running                        asleep    0 on a
      1  in MPI_Ssend                   asleep    1 on a
      1  in MPI_Mprobe                  asleep    2 on a
      1  in MPI_Wait                    asleep    3 on b
      1  in MPI_Reduce_scatter_block_c  asleep    4 on b
      2  in MPI_Barrier                 asleep    5,7 on b,d
  COUNT  RANKS  WAITING IN
      1  1      MPI_Ssend to rank 2, tag 1, on MPI_COMM_WORLD
      1  2      MPI_Mprobe from rank 1, tag 2, on MPI_COMM_WORLD
      1  3      MPI_Wait from rank 1, tag 2, on MPI_COMM_WORLD
      1  4      MPI_Reduce_scatter_block_c on communicator N (collective 1)
      3  5-7    MPI_Barrier on MPI_COMM_WORLD (collective 1)
Deadlock: 2 ranks wait in a cycle: rank 1 waits in MPI_Ssend for rank 2 (tag 1, MPI_COMM_WORLD), which waits in MPI_Mprobe for rank 1 (tag 2, MPI_COMM_WORLD).
END
}

@test "the ranks of Open MPI are told apart too" {
    begin -host a:2,b:2 sh -c '[ $PMI_RANK != 3 ] || exec sleep 600; exec ompi_world'
    eventually groups_are '3 b outside - S;2 b init - S;0-1 a barrier 1 S;'
    end_job
}

@test "a job of a booted tree is found by its number, from any of the tree's hosts" {
    in_cluster --hosts 2 <<'END'
pando boot -f $CLUSTER/hostfile
pando run sh -c 'echo >>up; exec sleep 600' 2>/dev/null &
eventually has_lines 2 up
on n2 env PANDO_TMPDIR=/dev/shm pando status 1 | sed -n '$s/  */ /gp' | sed 's/on a CPU\|in I.O/asleep/'
pando halt
END
    printed ' 2 running, not in MPI asleep 0-1 on n[1-2]'
}

@test "a stopped launcher or daemon does not keep the report away, nor is it taken for dead" {
    mkfifo go.{0..2}
    begin -host a,b,c --fanout 1 sh -c 'echo $PPID >daemon.$PMI_RANK; echo >>up; read -r _ <go.$PMI_RANK'
    eventually has_lines 3 up
    kill -STOP "$launcher" "$(<daemon.1)"
    eventually groups_are '1 b no-answer - -;2 c behind - -;0 a outside - S;'
    pando status --stacks "$launcher" >table
    same "$(grep -c 'host does not answer' table) $(grep -c __libc_start_main table)" '1 1'
    kill -CONT "$launcher" "$(<daemon.1)"
    echo | timeout "$DEADLINE" tee go.{0..2}
    finish
    same "$status $(<err)" '0 '
}

stacks_are_merged() {
    eventually has_lines 4 out
    pando status --stacks "$launcher" >table
    sed -n '/ 1 on a$/,/ 0,2-3 on a,b$/p' table | grep -q '^ *lose_the_way$'
    sed -n '/^ *3 .* 0,2-3 on a,b$/,$p' table | grep -Eq '^ *P?MPI_Recv$'
    same "$(grep -c '^ *main$' table)" 2
    end_job
    same "$status" 143
}

@test "--stacks merges equal backtraces, and looks through a wrapper script" {
    begin -host a:2,b:2 sh -c 'bundled_hang; :'
    eventually groups_are '1 a running - S;0,2-3 a,b running MPI_Recv S;'
    stacks_are_merged
}

@test "--stacks shows the script itself when its child ends too soon" {
    # The real tool, after the child has gone.
    mkdir bin
    cat >bin/eu-stack <<END
#!/bin/bash
[[ \$(<"/proc/\${!#}/comm") != sleep ]] || { kill "\${!#}" && until [[ -e $SCRATCH/next ]]; do sleep 0.02; done; }
exec $(command -v eu-stack) "\$@"
END
    chmod +x bin/eu-stack
    mkfifo never
    PATH=$SCRATCH/bin:$PATH begin -host a bash -c 'sleep 600; : >next; read -r _ <never'
    eventually groups_are '0 a outside - S;'
    pando status --stacks "$launcher" >table
    same "$(grep -c __libc_start_main table) $(ls next)" '1 next'
    end_job
}

@test "--stacks uses gdb where there is no eu-stack, and says so if neither works" {
    in_cluster --hosts 1 <<'END'
pando run -a stuck -host n1:2 bundled_hang >up 2>/dev/null &
eventually has_lines 2 up
on n1 mount --bind /dev/null /usr/bin/eu-stack
pando status --stacks stuck >with_gdb
on n1 mount --bind /dev/null /usr/bin/gdb
pando status --stacks stuck >with_none
END
    same "$status $(grep -Ec '^ *(lose_the_way|P?MPI_Recv)$' with_gdb)" '0 2'
    grep -q 'neither eu-stack nor gdb can be run' with_none
}

@test "--timeout prints the report before it kills" {
    launch -host 'n[1-4]:2' --timeout 3 --stacks sh -c "$STUCK" wireup-wire
    failed 124 'the job was ended at its time limit of 3 s'
    grep -Eq '^ +1  running, not in MPI +stopped +2 on n2$' err
    grep -Eq '^ +6  in barrier 1 +asleep +0-1,3-4,6-7 on n\[1-4\]$' err
    tail -n 7 err | grep -q '^ *main$'
}

@test "a job that ends while its stacks are taken has still passed its limit" {
    launch -n 40 --timeout 0.01 --stacks sleep 0.5
    failed 124 'the job was ended at its time limit'
}

# These each take the ten seconds of a stall, so they share them.
@test "a start that stalls says whom it awaits, and goes on; a job that merely runs says nothing" {
    printf '#!/bin/sh\ncase $1 in n[35]) until [ -e "%s/go" ]; do sleep 0.1; done; esac\nshift; exec sh -c "$*"\n' "$PWD" >slow && chmod +x slow
    local others=()
    pando run --launcher local -host a,b sh -c 'until [ -e go ]; do sleep 0.1; done; exec wireup all' >quiet 2>&1 3>&- &
    others+=($!)
    pando run -n 2 --on-demand-threshold 0 bundled_hang early >>finalizing 2>&1 3>&- &
    others+=($!)
    pando run --launcher ssh --launcher-exec ./slow --host-timeout 60 -host 'n[1-6]:2' --fanout 3 true 2>hosts 3>&- &
    others+=($!)
    OMPI_MCA_pmix_base_async_modex=1 OMPI_MCA_pmix_base_collect_data=0 OMPI_MCA_async_mpi_init=1 \
        pando run --launcher local -host a,b ompi_hang early >>finalizing 2>&1 3>&- &
    others+=($!)
    pando run -n 2 bash -c '. $WIRE; pmi_init; ask cmd=barrier_in; ask "cmd=put kvsname=$kvs key=$PMI_RANK value=1"
        until [[ $PMI_RANK == 0 || -e go ]]; do sleep 0.1; done; ask cmd=barrier_in; ask cmd=finalize' 2>second 3>&- &
    others+=($!)
    begin -host 'n[1-4]:2' sh -c 'case $PMI_RANK in [256]) until [ -e go ]; do sleep 0.1; done; esac; exec wireup all'
    eventually grep -q 'in barrier' err
    eventually grep -q 'exited' hosts
    eventually grep -q 'in barrier 2' second
    touch go
    finish
    wait "${others[0]}"
    wait "${others[2]}"
    wait "${others[4]}"
    kill "${others[1]}" "${others[3]}"
    wait
    same "$(<quiet) $(grep -c 'awaits' finalizing)" 'ok 2 0'
    same "$(<out)" 'ok 8'
    failed 0 'after 1. s, the start still awaits 3 of 8 ranks'
    same "$(grep 'not in MPI' err | awk '{ ranks += $1 } END { print ranks }')" 3
    grep -Eq '^pando: after 1. s, the start still awaits 8 of 12 ranks' hosts
    grep -Eq "^ +4  host's login is not done +- +4-5,8-9 on n\[3,5\]$" hosts
    grep -Eq '^ +4  waiting behind such a host +- +6-7,10-11 on n\[4,6\]$' hosts
}

@test "a rank that outlasts SIGKILL is named" {
    begin -host a,b --grace 0 sh -c 'echo $$ >pid.$PMI_RANK; echo >>up; exec sleep 600'
    eventually has_lines 2 up
    # A dead process stays with its tracer until that has looked at it.
    strace -o /dev/null -p "$(<pid.1)" 2>traced 3>&- &
    local tracer=$!
    eventually grep -q attached traced
    kill -STOP $tracer
    kill -KILL "$(<pid.0)"
    eventually grep -Eq ' 1 on b$' err
    kill -KILL $tracer
    finish
    same "$status" 137
    grep -q '^pando: some ranks outlast SIGKILL' err
}

@test "the user's text stays text in the report" {
    begin -a $'a\e[31m"b\n' sh -c 'echo >>up; exec sleep 600' $'\e[2J\xff'
    eventually has_lines 1 up
    pando status "$launcher" >table
    same "$(wc -l <table) $(grep -c $'\e' table)" '3 0'
    pando status --json "$launcher" | python3 -c 'import json, sys
job = json.load(sys.stdin)["jobs"][0]
assert job["alias"] == "a\x1b[31m\"b\n" and job["command"].endswith("\x1b[2J?"), job'
    end_job
}

@test "another user learns nothing, and a stranger's socket does not hold up the command" {
    in_cluster --hosts 1 <<'END'
pando run sh -c 'echo >>up; exec sleep 600' 2>/dev/null &
eventually has_lines 1 up
other='setpriv --reuid 65534 --regid 65534 --clear-groups /usr/bin/python3 -c'
$other 'import re, socket
s = socket.socket(socket.AF_UNIX); s.connect("\0" + re.search(r"@(pando-job\S+)", open("/proc/net/unix").read())[1])
print(s.recv(100))'
$other 'import signal, socket
s = socket.socket(socket.AF_UNIX); s.bind("\0pando-job.0.fake"); s.listen(); print(flush=True); signal.pause()' >>up &
eventually has_lines 2 up
pando status | grep -c '^job'
END
    printed "b''" 1
}
