# Each launcher and Pando get the same options, and must put each rank on the same host.
# docs/migrating.md lists where they differ on purpose.
load ../system/common

# For scripts in the cluster: the hosts of the ranks that a command starts, in order.
hosts_by() {
    timeout 15 "$@" sh -c 'echo ${PMI_RANK:-${OMPI_COMM_WORLD_RANK:-$SLURM_PROCID}} $(hostname)' </dev/null 2>said |
        sort -n | cut -d ' ' -f 2 | xargs
}

# For scripts in the cluster: each line of input has options for that launcher and for Pando.
compare() {
    local line theirs ours
    set -f
    while read -r line; do
        # shellcheck disable=SC2086
        theirs=$(hosts_by "$@" $line) && ours=$(hosts_by pando run $line)
        [[ $theirs && $theirs == "$ours" ]] || echo "$line: '$theirs', but Pando '$ours' $(<said)"
    done
    echo compared
}

# agrees 'LAUNCHER...' ['RIG...'] <LINES
agrees() {
    printf 'n1\nn2\nn3\n' >plain
    printf 'n1:3\nn2:1\nn3:2\n' >counted
    printf 'n1 slots=4\nn2 slots=1\nn3 slots=3\n' >slots
    printf 'n1 slots=2\nn2 slots=2\nn3 slots=2\n' >even
    printf 'head slots=1\nn1 slots=2\n' >with-head
    printf 'n3\nn1\nn3\nn2\n' >sequence
    printf 'rank 0=n3 slot=0\nrank 1=n2 slot=0:0\nrank 2=n1 slot=0\n' >ranks
    printf 'rank 0=+n1 slot=0\nrank 1=+n0 slot=0\n' >relative
    cat >lines
    { declare -f hosts_by compare && echo "compare $1 <lines"; } >job
    in_cluster --hosts 3 <<<"export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1; ${2-} bash job"
    same "$status $(<out)" '0 compared'
}

@test "Hydra 5" {
    agrees "$PEERS/mpich/bin/mpiexec" <<'END'
-f counted
-f counted -n 8
-f sequence -n 5
-f counted -ppn 2 -n 5
-hosts n2:2,n1 -n 4
-f counted -rankmap (vector,2,0,0,1) -n 4
-f counted -rankmap 1,1,0 -n 3
-f counted -order-nodes ascending
-f counted -order-nodes descending
END
}

@test "Intel MPI" {
    agrees "env I_MPI_ROOT=$PEERS/impi $PEERS/impi/bin/mpiexec.hydra" <<'END'
-f plain -rr -n 5
-f counted -rr -n 5
-f plain -grr 2 -n 7
-f plain -perhost 2 -n 5
-hosts n3,n1 -ppn 2 -n 4
-machinefile counted -n 8
-machine sequence -n 4
END
}

OPEN_MPI='--hostfile slots --bind-to none
--hostfile slots --bind-to none -n 6
--hostfile even --bind-to none -n 5 --map-by node
--hostfile slots --bind-to none -n 7 --map-by slot --rank-by node
--hostfile even --bind-to none -n 5 --map-by node --rank-by slot
--hostfile even --bind-to none --map-by ppr:1:node
--hostfile even --bind-to none -n 4 --map-by core:SPAN
--hostfile sequence --bind-to none -n 4 --map-by seq
--host n2:2,n1:1 --bind-to none -n 3'

@test "Debian's Open MPI" {
    local more='--hostfile slots --bind-to none --map-by node --nooversubscribe
--hostfile with-head --bind-to none -n 2 --nolocal
--rankfile ranks
--hostfile even --bind-to none -n 5 --map-by socket:SPAN'
    (($(openmpi_major) == 4)) || more='--hostfile even --map-by rankfile:file=ranks'
    agrees mpirun.openmpi <<<"$OPEN_MPI"$'\n'"$more"
}

@test "Open MPI 5" {
    agrees "$PEERS/openmpi/bin/mpirun" <<END
$OPEN_MPI
--hostfile with-head --bind-to none -n 2 --map-by slot:NOLOCAL
--hostfile even --map-by rankfile:file=ranks
--hostfile even --map-by rankfile:file=relative
--hostfile slots --bind-to none -n 5 --map-by core:SPAN
END
}

@test "srun" {
    agrees srun '"$TOP/tests/rigs/slurm" salloc -N3 -n24' <<'END'
--nodes 3 -n 7
--nodes 2 -n 5
--nodes 2-3 -n 2
-n 4 --distribution block
-n 7 --distribution cyclic
-n 9 --distribution plane=2
--nodes 2 -n 4 --nodelist n3
--nodes 2 -n 3 --nodelist n3,n2
--nodes 2 -n 4 --exclude n1
--nodes 1 -n 2 --relative 1
-n 3 --nodelist n3,n1,n3 --distribution arbitrary
-n 4 --nodelist ./sequence --distribution arbitrary
END
}
