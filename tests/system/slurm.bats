# Slurm. It is real, and has no ssh beside it.
load common

hosts_are() {
    capture pando run --dry-run "${@:2}"
    same "$status $(awk 'NR > 5 { print $1 ":" $2 }' out | xargs)" "0 $1"
}

# Runs the bash script on standard input on the head of a Slurm cluster of three hosts.
in_slurm() {
    {
        declare -f eventually has_lines none_runs states_are
        echo 'set -e; mount --bind /bin/false /usr/bin/ssh'
        echo 'for pid in "$CLUSTER"/n*.pid; do nsenter --all --target "$(<"$pid")" mount --bind /bin/false /usr/bin/ssh; done'
        cat
    } >job
    in_cluster --hosts 3 <<<'"$TOP/tests/rigs/slurm" bash job 2>slurm-err || { cat slurm-err >&2 && exit 1; }
        grep -v ^salloc: slurm-err >&2 || true'
}

@test "Slurm's ranges and counts give the hosts and slots" {
    export SLURM_JOB_ID=7 SLURM_JOB_NODELIST='c[08-10],gpu1' SLURM_JOB_CPUS_PER_NODE='8(x4)'
    hosts_are 'c08:8 c09:8 c10:8 gpu1:8'
    SLURM_TASKS_PER_NODE='5,1(x2),2' hosts_are 'c08:5 c09:1 c10:1 gpu1:2'
    grep -q 'from the allocation of Slurm' out
    SLURM_STEP_ID=0 SLURM_TASKS_PER_NODE=1 hosts_are 'c08:8 c09:8 c10:8 gpu1:8'
    hosts_are 'c09:2' -host C09.example:2
    SLURM_TASKS_PER_NODE='2(x3)' capture pando run true
    failed 1 'SLURM_TASKS_PER_NODE: it has fewer counts than there are hosts'
    capture pando run -host c08,c11 true
    failed 1 'c11 is not in the allocation of Slurm'
}

@test "a heterogeneous job has the hosts of all its components" {
    export SLURM_HET_SIZE=2 SLURM_JOB_NODELIST_HET_GROUP_0=a SLURM_TASKS_PER_NODE_HET_GROUP_0=2
    capture pando run true
    failed 1 'component 1 of the job: SLURM_JOB_NODELIST is not set'
    export SLURM_JOB_NODELIST_HET_GROUP_1='b[1-2]' SLURM_TASKS_PER_NODE_HET_GROUP_1=3,1
    hosts_are 'a:2 b1:3 b2:1'
    SLURM_JOB_NODELIST=a SLURM_TASKS_PER_NODE=2 hosts_are 'a:2 b1:3 b2:1'
}

@test "ranks get their GPUs by each rule of --gpu-bind, in every spelling" {
    export SLURM_JOB_NODELIST=a SLURM_JOB_GPUS=4,5,6,7 CUDA_VISIBLE_DEVICES=0,1,2,3
    gpus_are() {
        launch -n 5 -l "${@:2}" printenv CUDA_VISIBLE_DEVICES
        same "$status $(sort out | cut -d ' ' -f 2 | xargs)" "0 $1"
    }
    SLURM_GPUS_PER_TASK=a100:1 gpus_are '0 1 2 3 0'
    SLURM_TRES_PER_TASK=cpu=4,gres/gpu:a100=2,gres/gpumem=9 gpus_are '0,1 2,3 0,1 2,3 0,1'
    SLURM_TRES_PER_TASK=gres:gpu:3 gpus_are '0,1,2 0,1,3 0,2,3 1,2,3 0,1,2'
    SLURM_NTASKS_PER_GPU=2 gpus_are '0 0 1 1 2'
    SLURM_GPU_BIND='verbose,map_gpu:3*2,0x1,9' gpus_are '3 3 1 0 3'
    SLURM_TRES_BIND=gres/gpu:mask:0x5,2+gres/nic:closest gpus_are '0,2 1 0,2 1 0,2'
    SLURM_GPU_BIND=mask_gpu:3,c gpus_are '0,1 2,3 0,1 2,3 0,1'
    SLURM_GPU_BIND=map_gpu:1,0 CUDA_VISIBLE_DEVICES=GPU-a,GPU-b gpus_are 'GPU-b GPU-a GPU-b GPU-a GPU-b'
    SLURM_GPU_BIND=none SLURM_GPUS_PER_TASK=1 CUDA_VISIBLE_DEVICES=2,3 gpus_are '2,3 2,3 2,3 2,3 2,3'
    SLURM_GPUS_PER_TASK=1 gpus_are '8 8 8 8 8' -genv CUDA_VISIBLE_DEVICES 8
    SLURM_GPUS_PER_TASK=2 ZE_AFFINITY_MASK=0,1,2,3 launch -n 2 sh -c 'echo $ZE_AFFINITY_MASK $SLURM_STEP_GPUS'
    printed '0,1 4,5' '2,3 6,7'
}

@test "runs at once get GPUs of their own, and a nested run has the allocation's slots" {
    export SLURM_JOB_ID=$$ SLURM_JOB_NODELIST=a SLURM_TASKS_PER_NODE=3 SLURM_GPUS_PER_TASK=1 CUDA_VISIBLE_DEVICES=0,1,2
    OUT=first begin -n 1 sh -c 'echo $CUDA_VISIBLE_DEVICES; exec sleep 600'
    eventually has_lines 1 first
    launch -n 2 printenv CUDA_VISIBLE_DEVICES
    same "$(<first) $(sort out | xargs)" '0 1 2'
    end_job
    launch -n 1 pando run --launcher local -n 1 pando run --launcher local echo in
    printed in in in
}

@test "over ssh, ranks have Slurm's variables, but no options of srun and no GPUs of another host" {
    in_cluster --hosts 2 <<'END'
export SLURM_JOB_NODELIST='head,n[1-2]' SLURMD_NODENAME=head SLURM_TASKS_PER_NODE='1,2,1' CUDA_VISIBLE_DEVICES=5
pando run --launcher ssh -host n1 sh -c 'echo "the script chose $CUDA_VISIBLE_DEVICES"'
export SLURM_JOB_GPUS=5 HYDRA_BOOTSTRAP=slurm HYDRA_LAUNCHER_EXTRA_ARGS=--external-launcher
export I_MPI_HYDRA_BOOTSTRAP=slurm I_MPI_HYDRA_BOOTSTRAP_EXEC_EXTRA_ARGS=--external-launcher
pando run --launcher ssh sh -c 'echo $SLURMD_NODENAME $SLURM_PROCID $SLURM_LOCALID $SLURM_NODEID $CUDA_VISIBLE_DEVICES'
HYDRA_LAUNCHER_EXTRA_ARGS='--gres gpu:1 -p 1 --external-launcher' pando run --launcher ssh true 2>&1 | grep -o 'port 1'
HYDRA_LAUNCHER=slurm HYDRA_LAUNCHER_EXTRA_ARGS='-p batch' pando run --launcher ssh -host n1 echo in
END
    printed 'head 0 0 0 5' 'n1 1 0 1' 'n1 2 1 1' 'n2 3 0 2' 'port 1' in 'the script chose 5'
}

@test "20,000 hosts with irregular names fit srun's command line, and few descriptors do" {
    cat >srun <<'END'
#!/bin/bash
for word; do [[ $word != --nodelist=/* ]] || hosts=$(<"${word#*=}"); done
echo "srun: $(sort -u <<<"$hosts" | grep -c '^rack[0-9]*-blade[0-9]*-ib$') hosts" >&2
exit 1
END
    chmod +x srun
    in_cluster --hosts 0 <<'END'
ulimit -n 1024
SLURM_JOB_NODELIST='rack[1-200]-blade[1-100]-ib' pando run --launcher slurm --launcher-exec ./srun true
END
    failed 1 'cannot start a daemon on rack.*: srun: 20000 hosts'
}

@test "more daemons check in than the root has descriptors, or room in its listen queue" {
    cat >srun <<'END'
#!/usr/bin/env python3
import os, subprocess, sys
path = next(word for word in sys.argv if word.startswith("--nodelist=/")).split("=")[1]
ticket = os.read(0, 65536)
daemons = []
for name in open(path).read().split():
    daemons.append(subprocess.Popen(sys.argv[-1], stdin=subprocess.PIPE, env={"SLURMD_NODENAME": name}))
    daemons[-1].stdin.write(ticket)
    daemons[-1].stdin.close()
sys.exit(max(daemon.wait() for daemon in daemons))
END
    chmod +x srun
    in_cluster --hosts 0 <<'END'
echo 32 >/proc/sys/net/core/somaxconn
ulimit -n 128
SLURM_JOB_NODELIST='a-host-with-a-rather-long-name[1-150]-ib' \
    pando run --launcher slurm --launcher-exec ./srun --fanout 6 printenv SLURMD_NODENAME | sort -u | wc -l
END
    printed 150
}

@test "--launcher slurm needs an allocation, and a failed srun is quoted" {
    capture pando run --launcher slurm -host a true
    failed 1 '--launcher slurm works only inside an allocation'
    printf '#!/bin/sh\necho "srun: error: Invalid job id" >&2; exit 1\n' >srun
    chmod +x srun
    # The root of a real tree listens on every interface.
    in_cluster --hosts 1 <<<'SLURM_JOB_NODELIST=c[1-2] pando run --launcher slurm --launcher-exec ./srun true'
    failed 1 'cannot start a daemon on c.: srun: error: Invalid job id'
}

@test "under salloc, one srun starts a tree for each MPI" {
    in_slurm <<'END'
salloc -N3 --ntasks-per-node=2 bash -ec '
    pando run --fanout 1 -n 5 ompi_world; rm -r ready.*
    pando run -ppn 1 mpi_world
    pando run -ppn 1 sh -c "echo \$SLURMD_NODENAME \$(uname -n) \$(squeue -hs -o %j | grep -c pando)"
    srun -n3 --ntasks-per-node=1 --cpu-bind=none --mpi=pmi2 pmi2_client api'
eventually none_runs 'pando.*|srun'
END
    printed '0 of 5 on n1, 2 here' '1 of 5 on n1, 2 here' '2 of 5 on n2, 2 here' '3 of 5 on n2, 2 here' \
        '4 of 5 on n3, 1 here' '0 of 3 on n1, 1 here' '1 of 3 on n2, 1 here' '2 of 3 on n3, 1 here' \
        'n1 n1 1' 'n2 n2 1' 'n3 n3 1' 'ok 3'
}

@test "under sbatch, ranks stay on the allocated hosts and CPUs, and may spawn there" {
    in_slurm <<'END'
cat >batch <<'SCRIPT'
#!/bin/bash -e
report='echo $(uname -n) $(grep Cpus_allowed_list /proc/self/status)'
srun --cpu-bind=none sh -c "$report" | sort >allowed
pando run --bind-to none sh -c "$report" | sort | cmp - allowed
HEIRLOOM=kept pando run -n 1 ompi_dynamic spawn n3
pando run -host n1 true || true
SCRIPT
sbatch --quiet -w n2,n3 -o result batch
eventually grep -qs '^pando:' result
cat result
END
    printed 'child 0 of program 0 on n3: a b, kept, 4 in all' 'child 1 of program 1 on n3: c, kept, 4 in all' \
        'child 2 of program 1 on n3: c, kept, 4 in all' \
        'pando: n1 is not in the allocation of Slurm; --launcher ssh reaches other hosts'
}

@test "a rank that could have a whole host keeps to the CPUs of a task" {
    in_slurm <<'END'
salloc -n1 -c1 --exclusive --threads-per-core=1 pando run -n 1 nproc
salloc -n1 -c1 --exclusive pando run -n 1 --bind-to none nproc
END
    printed 1 "$(nproc)"
}

@test "ranks have the variables and GPUs that srun gives its tasks, however the job asks" {
    in_slurm <<'END'
cat >report <<'SCRIPT'
names='D_NODENAME|_(PROCID|LOCALID|NODEID|GTIDS|NTASKS|NPROCS|NNODES|TASKS_PER_NODE|(CP|GP)US_ON_NODE|JOB_NODELIST)'
names+='|_STEP_(GPUS|NODELIST|NUM_.*|TASKS_PER_NODE)'
echo "$(env | grep -E "^(SLURM($names)|.*_VISIBLE_DEVICES)=" | sort | xargs) $((SLURM_TASK_PID - $$))"
SCRIPT
cat >compare <<'SCRIPT'
#!/bin/bash
srun --cpu-bind=none "$@" bash report | sort >"of-srun.$SLURM_JOB_ID"
pando run bash report | sort | diff "of-srun.$SLURM_JOB_ID" - && [[ -s of-srun.$SLURM_JOB_ID ]] && echo same
echo end
SCRIPT
chmod +x compare
jobs=('-N2 -n5 --gpus-per-task=1' '-N1 -n2 --gpus-per-task=2' '-N2 -n4 --gpus=5' '-N3 -n7 --gres=gpu:2'
    '-N2 --gpus-per-node=2 --ntasks-per-gpu=2' '-N2 -n2 --gpus-per-node=2 --cpus-per-gpu=2 --mem-per-gpu=50'
    '-N2 -n4 --sockets-per-node=2 --gpus-per-socket=1' '-N2 --ntasks-per-node=3 --gpus-per-node=4 --gpu-bind=map_gpu:1,0'
    '-N2 -n3 --exclusive --gres=gpu:4 --ntasks-per-socket=1 --ntasks-per-core=1' '-N2 -n3 --threads-per-core=1')
! sbatch --help | grep -q tres-per-task || jobs+=('-N2 -n3 --tres-per-task=cpu=2,gres/gpu=2')
for i in "${!jobs[@]}"; do
    sbatch --quiet ${jobs[i]} -o "result.$i" compare
    eventually grep -qsx end "result.$i"
    [[ $(<"result.$i") == $'same\nend' ]] || { echo "${jobs[i]}" && cat "result.$i"; } >&2
done
salloc -N2 -n5 --gpus-per-task=1 ./compare
salloc -n2 --gpus-per-task=1 : -N2 -n3 --gpus-per-task=2 ./compare --het-group=0,1
END
    printed same end same end
}

@test "GPUs are each host's own in part of a job, in a booted tree, and in a component without any" {
    in_slurm <<'END'
echo 'echo $1 $SLURM_PROCID/$SLURM_NTASKS $SLURMD_NODENAME ${CUDA_VISIBLE_DEVICES-none} $SLURM_CPUS_PER_TASK' >report
cat >batch <<'SCRIPT'
#!/bin/bash -e
pando run -host n2:2 sh report part
pando boot
pando run -host n2,n1 sh report booted
pando halt
pando run -ppn 1 sh -c 'echo $SLURM_STEP_ID' | uniq -c | awk '$2 != "" { print $1, "in one step" }'
pando run -host n2 srun --overlap --cpu-bind=none --gres=none -N1 -w n1 sh report srun
pando run -host n2 pando run -host n2:2 sh report nested
echo end
SCRIPT
sbatch --quiet -N2 --ntasks-per-node=2 --gpus-per-task=1 -o result batch
eventually grep -qs '^end\|pando:\|error' result
sbatch --quiet -o mixed -w n1 --gpus-per-task=1 -n1 : -N2 -n2 -c2 --wrap 'pando run sh report mixed; echo end'
eventually grep -qsx end mixed
cat result mixed
END
    printed 'part 0/2 n2 0' 'part 1/2 n2 1' 'booted 0/2 n2 0' 'booted 1/2 n1 0' '2 in one step' 'srun 0/1 n1 none' \
        'nested 0/2 n2 0' 'nested 1/2 n2 0' end 'mixed 0/3 n1 0' 'mixed 1/3 n2 none 2' 'mixed 2/3 n3 none 2' end
}

@test "ranks that Slurm tells to end get their last words out" {
    in_slurm <<'END'
echo 'trap "trap \"\" TERM; sleep 0.3; echo saved; exit" TERM; echo up; while :; do sleep 0.05; done 2>/dev/null' >rank
id=$(sbatch --parsable -N2 -o result --wrap 'pando run bash rank')
eventually has_lines 2 result
scancel -s TERM "$id"
eventually grep -q ^pando: result
grep -c saved result
grep ^pando: result | sed 's/ n[12],/ nX,/'
END
    printed 2 'pando: the job was ended by SIGTERM to its daemon on nX, as from the batch system'
}

@test "scancel leaves nothing, and a booted tree ends with its allocation" {
    in_slurm <<'END'
rank='echo up; exec tail -f /dev/null'
for command in "pando run sh -c '$rank'" "pando boot --fanout 1 && pando run sh -c '$rank'"; do
    rm -f result
    id=$(sbatch --parsable -N3 -o result --wrap "$command")
    eventually has_lines 3 result
    scancel "$id"
    eventually none_runs 'pando.*|srun|tail'
done
salloc -N3 bash -ec 'pando boot; pando run uname -n; pando run -n 1 squeue -hs -o %j; env -u SLURM_JOB_NODELIST -u SLURM_NODELIST pando nodes || true' 2>&1 | grep -v ^salloc
eventually none_runs 'pando.*|srun'
sbatch --quiet -o result --wrap 'pando boot && echo booted'
eventually grep -q booted result
eventually none_runs 'pando.*'
END
    printed n1 n2 n3 pando "pando: no tree named 'default' runs on this host; 'pando boot' starts one"
}

@test "a tree grows by further steps, within its allocation" {
    declare -f eventually states_are >grow
    cat >>grow <<'END'
pando boot -host n1,n2 --fanout 1
pando boot --add -host elsewhere 2>&1 || true
pando boot --add -host N3:2
pando halt n2
pando run -host n3 sh -c 'kill -KILL $PPID' 2>/dev/null || true
eventually states_are 'n3:down'
pando boot --add -host n2,n3
pando run sh -c 'echo $(uname -n) ${SLURM_STEP_ID:+in a step}' | grep -v n1
pando halt
pando run -host n2 bash -c '. "$WIRE"; spawn 2 host n3,n1 -- uname -n; spawn 1 host elsewhere -- true' 2>&1
END
    in_slurm <<END
export WIRE=$WIRE
sbatch --quiet --wait -N3 -o result --wrap 'bash -e grow' || true
cat result
eventually none_runs 'pando.*|srun'
END
    local refusal='elsewhere is not in the allocation of Slurm; only a tree that began with --launcher ssh reaches other hosts'
    printed "pando: $refusal" 'n2 in a step' 'n3 in a step' 'n3 in a step' n3 n1 "pando: rank 0 on n2 cannot spawn true: $refusal"
}

@test "hosts whose task never calls cost a boot one time-out" {
    mkdir -p hung/libexec/pando
    printf '#!/bin/sh\n[ "$SLURMD_NODENAME" = n3 ] || exec tail -f /dev/null\nexec "%s"\n' \
        "$STAGE/libexec/pando/pandod" >hung/libexec/pando/pandod
    chmod +x hung/libexec/pando/pandod
    in_slurm <<'END'
export -f states_are
salloc -N3 bash -ec 'SECONDS=0
    pando boot --keep-going --fanout 1 --host-timeout 4 --remote-prefix "$PWD/hung" 2>&1 | cut -d "(" -f 1
    ((SECONDS < 8)); states_are "n1:down n2:down n3:head"; pando halt'
END
    printed 'pando: cannot start a daemon on n'{1,2}': no answer in 4 s '
}
