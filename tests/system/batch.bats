# Jobs of PBS, LSF and Grid Engine. The last is real, and the others are stand-ins.
load common
load odd_names

hosts_are() {
    capture pando run --dry-run "${@:2}"
    same "$status $(awk 'NR > 5 { print $1 ":" $2 }' out | xargs)" "0 $1"
}

@test "PBS, LSF and Grid Engine are each read by their own rules" {
    printf 'a\na\nb\na' >nodes
    PBS_JOBID=1.server PBS_NODEFILE=nodes hosts_are 'a:3 b:1'
    PBS_NODEFILE=nodes hosts_are 'z:1' -host z
    PBS_NODEFILE=gone capture pando run true
    failed 1 'PBS_NODEFILE: cannot open the host file gone'
    LSB_MCPU_HOSTS='a 1 b 3 ' LSB_HOSTS=z hosts_are 'a:1 b:3'
    LSB_HOSTS='a b b' hosts_are 'a:1 b:2'
    LSB_DJOB_HOSTFILE=nodes hosts_are 'a:3 b:1'
    printf 'a 2 main 0,0:0,1\r\n\nb 4 all.q@b UNDEFINED\na 1 long@a <NULL>' >pe
    PE_HOSTFILE=pe hosts_are 'a:3 b:4'
}

@test "a tree that was booted in an allocation serves that one only" {
    printf 'a\nb\n' >nodes
    export PBS_NODEFILE=$PWD/nodes
    PBS_JOBID=1.server capture pando boot --launcher local
    PBS_JOBID=2.server capture pando nodes
    failed 1 "no tree named 'default' runs on this host for this allocation"
    PBS_NODEFILE='' capture pando nodes
    failed 1 "no tree named 'default' runs on this host;"
    PBS_JOBID=1.server capture pando run -prepend-pattern '%h ' echo here
    printed 'a here' 'b here'
    PBS_JOBID=1.server pando halt
    eventually nothing_is_left
}

# Runs the bash script on standard input as a job of a stand-in, with two more hosts. In it,
# `close_ssh` leaves the system's tool as the only way to them.
in_job_of() {
    {
        declare -f eventually none_runs on states_are close_ssh
        echo 'set -e'
        cat
    } >job
    in_cluster --quick-login --hosts 2 <<<"\"\$TOP/tests/rigs/stand-in\" $1 bash job
        eventually none_runs 'pando.*'"
}

close_ssh() {
    local host
    printf '#!/bin/sh\necho "ssh is closed" >&2; exit 255\n' >closed && chmod +x closed
    mount --bind closed /usr/bin/ssh
    for host in n1 n2; do on "$host" mount --bind "$PWD/closed" /usr/bin/ssh; done
}

@test "PBS, Torque and LSF start the daemons with no ssh, and each host keeps its own variables" {
    local system gpu
    make_odd_job
    for system in pbs torque lsf; do
        in_job_of $system <<'END'
close_ssh
report='echo $(uname -n) $CUDA_VISIBLE_DEVICES $TMPDIR'
pando run -ppn 1 --fanout 1 sh -c "$report"
pando run wireup all
TMPDIR=$CLUSTER pando run -host n1 -genv CUDA_VISIBLE_DEVICES=9 sh -c "$report"
HIP_VISIBLE_DEVICES=3 pando run -host n2 printenv HIP_VISIBLE_DEVICES
./odd -host n2
pando boot --fanout 1
pando run -host n1 sh -c 'kill -KILL $PPID' 2>/dev/null || true
eventually states_are "n1${PBS_JOBID:+.cluster}:down n2${PBS_JOBID:+.cluster}:head"
pando run -host n2 sh -c "$report"
pando halt
cat "$CLUSTER/job-output"
END
        gpu=GPU-
        [[ $system != lsf ]] || gpu=
        printed "head ${gpu}0 /dev/shm/job.0" "n1 ${gpu}1 /tmp/job.1" "n2 ${gpu}2 /tmp/job.2" 'ok 6' \
            'n1 9 /run/cluster' 3 intact "n2 ${gpu}2 /tmp/job.2"
    done
}

@test "under PBS and LSF, a tree grows through the system's tool" {
    local system
    for system in pbs lsf; do
        in_job_of $system <<'END'
close_ssh
pando boot -host head:2 --fanout 1
pando boot --add -host me@n1 2>&1 | cut -d ' ' -f 3- || true
pando boot --add
pando run -ppn 1 uname -n
pando halt
END
        printed 'cannot log in to n1 as a user or at a port' head n1 n2
    done
}

@test "under PBS, ranks are in the job's sessions, and on the right host with an edited node file" {
    in_job_of pbs <<'END'
close_ssh
setsid --wait bash -c 'test $(pando run -n 1 sh -c "ps -o sid= -p \$\$") = $$'
echo n2.cluster >nodes
PBS_NODEFILE=$PWD/nodes pando run sh -c 'echo $(uname -n) $PBS_NODENUM'
pando run -bootstrap pbsdsh -host n1 uname -n
HYDRA_LAUNCHER=rsh HYDRA_LAUNCHER_EXEC=pbs_tmrsh pando run -host n1 uname -n
pando run --port-range 40000:40001 -host n1,n2 echo narrow
END
    printed 'n2 2' n1 n1 narrow narrow
}

@test "under PBS, a task that runs as another user gets no orders" {
    cat >pbs_tmrsh <<'END'
#!/bin/bash
[[ $3 != pbs-task ]] || set -- "$1" setpriv --reuid nobody "$CLUSTER/pandod" "${@:3}"
exec "$CLUSTER/tools/pbs_tmrsh" "$@"
END
    chmod +x pbs_tmrsh
    in_job_of pbs <<END
cp "$STAGE/libexec/pando/pandod" "\$CLUSTER"
pando run --launcher pbs --launcher-exec ./pbs_tmrsh -host n1 true || cat "\$CLUSTER/job-output"
END
    grep -q '^pando: cannot start a daemon on n1: a second task did not vouch for the first' err
    grep -q "user 65534 has asked for a daemon's orders" out
}

@test "what worked over ssh in a job still does" {
    local system
    for system in pbs lsf; do
        in_job_of $system <<'END'
report='echo $(uname -n) ${CUDA_VISIBLE_DEVICES-none}'
export CUDA_VISIBLE_DEVICES=GPU-0
pando run --launcher ssh -host n1 sh -c "$report"
I_MPI_HYDRA_BOOTSTRAP=ssh pando run -host n1 uname -n
pando run -host root@n1 uname -n
PATH=${PATH#*:} PBS_EXEC=/none LSF_BINDIR=/none pando run -host n1 uname -n
cat "$CLUSTER/tasks"
sed -i /n2/d "$CLUSTER"/aux/* 2>/dev/null || LSB_MCPU_HOSTS='head 2 n1 2'
pando run -host n1,n2 --fanout 1 uname -n
mkdir stuck && printf '#!/bin/sh\nexec sleep 600\n' | tee stuck/blaunch >stuck/pbs_tmrsh && chmod +x stuck/*
PATH=$PWD/stuck:$PATH pando run -host n1 --host-timeout 2 uname -n
rm -r stuck
END
        printed 'n1 none' n1 n1 n1 n1 n2 n1
    done
}

@test "a failed start names the host, and quotes the tool and ssh" {
    in_job_of lsf <<<'close_ssh; pando run -host n3 true'
    failed 1 "cannot start a daemon on n3: blaunch: n3 is not part of the job's allocation; then over ssh: ssh is closed$"
    in_job_of lsf <<<'pando run -bootstrap lsf -host n3 true'
    failed 1 "cannot start a daemon on n3: blaunch: n3 is not part of the job's allocation$"
    in_job_of torque <<<'pando run --launcher pbs -host n1 --remote-prefix /none true'
    failed 1 'cannot start a daemon on n1: pbsdsh: task 0 exit status 127'
    capture pando run --launcher sge -host a true
    failed 1 '--launcher sge works only inside a parallel job'
    LSB_HOSTS=a LSF_BINDIR=/none capture pando run --launcher lsf true
    failed 1 '--launcher lsf cannot find blaunch'
}

# Runs the bash script on standard input on the head of a Grid Engine cluster of three hosts. In it,
# `submit PE NAME` runs the file NAME, with one slot a host and its output in NAME.out.
in_grid_engine() {
    local files=${XDG_CACHE_HOME:-$HOME/.cache}/pando-grid-engine
    "$TOP/tests/rigs/grid-engine" --unpack "$files" || cannot_run "needs Debian's gridengine packages"
    {
        declare -f eventually has_lines none_runs on submit
        echo 'set -e'
        cat
    } >job
    in_cluster --hosts 3 <<<"\"\$TOP/tests/rigs/grid-engine\" '$files' bash job"
}

# The job's PATH has Pando, but not qrsh.
submit() {
    qsub -terse -cwd -j y -o "$2.out" -pe "$1" 3 -v "PATH=${PATH#*:}" "$2"
}

@test "Grid Engine starts jobs with sshd stopped, qdel leaves nothing, and a loose job uses ssh" {
    make_odd_job
    # Grid Engine would delete the job if a failed run killed the qrsh of this slow daemon.
    mkdir -p slow/libexec/pando
    printf '#!/bin/sh\ntouch "%s/begun"; sleep 0.5; exec "%s"\n' "$PWD" "$STAGE/libexec/pando/pandod" >slow/libexec/pando/pandod
    chmod +x slow/libexec/pando/pandod
    cat >tight <<'END'
TMPDIR=$TMP pando run --fanout 1 sh -c 'test -d $TMPDIR && echo $(uname -n) ${TMPDIR##*.} $QUEUE'
pando run wireup all
./odd -host n3
pando run --remote-prefix "$PWD/slow" sh -c 'until [ -e begun ]; do sleep 0.02; done; exit 5' 2>/dev/null
pando run sh -c '[ $(uname -n) != n2 ] || exit 7; exec sleep 600'
pando boot --fanout 1 && pando run -host n2 uname -n && pando halt
pando boot && pando run sh -c 'echo up; exec tail -f /dev/null'
END
    echo "pando run sh -c 'echo up; exec tail -f /dev/null'" >plain
    echo "pando run -host n2,n3 sh -c 'echo ssh \${SSH_CONNECTION##* }'" >loose
    in_grid_engine <<'END'
has_three_up() { [[ $(grep -sc '^up$' "$1") == 3 ]]; }
submit loose loose >/dev/null
eventually has_lines 2 loose.out
for host in n1 n2 n3; do on $host sh -c 'kill $(ps -o pid= -C sshd)'; done
eventually none_runs sshd
ids=$(submit tight tight && submit tight plain)
eventually has_three_up tight.out
eventually has_three_up plain.out
grep 'killing job' "$SGE_ROOT/qmaster/messages" || true
# Now, since a launcher may outlive one of its daemons and say so.
grep -hv '^up$' loose.out tight.out | sed 's/rank . on/a rank on/'
qdel $ids >/dev/null
eventually none_runs 'pando.*|qrsh.*|tail'
END
    printed 'ssh 22' 'ssh 22' 'n1 first first' 'n2 rest rest' 'n3 rest rest' 'ok 3' intact \
        'pando: a rank on n2 exited with status 7' n2
}
