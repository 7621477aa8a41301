# Slurm. It is real, and has no ssh beside it.
load common

hosts_are() {
    capture pando run --dry-run "${@:2}"
    same "$status $(awk 'NR > 5 { print $1 ":" $2 }' out | xargs)" "0 $1"
}

# Runs the bash script on standard input on the head of a Slurm cluster of three hosts.
in_slurm() {
    {
        declare -f eventually has_lines none_runs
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

@test "ranks that Slurm tells to end get their last words out" {
    in_slurm <<'END'
echo 'trap "trap \"\" TERM; sleep 0.3; echo saved; exit" TERM; echo up; while :; do sleep 0.05; done 2>/dev/null' >rank
id=$(sbatch --parsable -N2 -o result --wrap 'pando run bash rank')
eventually has_lines 2 result
scancel -s TERM "$id"
eventually grep -q ^pando: result
grep -c saved result
grep ^pando: result
END
    printed 2 'pando: the job was ended by SIGTERM to its daemon on n2, as from the batch system'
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
