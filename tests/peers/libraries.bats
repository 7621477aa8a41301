# Each library starts with no flag that names it or its protocol.
load ../system/common
load ../system/dynamic

# With UCX, MPICH and MVAPICH cannot open a port.
OFI='export MPIR_CVAR_CH4_NETMOD=ofi FI_PROVIDER=tcp;'
INTEL="export I_MPI_ROOT=$PEERS/impi FI_PROVIDER=tcp LD_LIBRARY_PATH=$PEERS/impi/lib;"

@test "MPICH 5" {
    check_world '' mpich_world
}

@test "MVAPICH" {
    check_world '' mvapich_world
}

@test "MVAPICH on PMI-2" {
    check_world 'export MPIR_CVAR_PMI_VERSION=2;' mvapich_world
}

@test "Open MPI 5" {
    check_world '' openmpi_world
}

@test "Open MPI 5 fetches addresses directly" {
    check_world '' '--kvs-threshold 0 openmpi_world'
}

@test "Intel MPI" {
    check_world "$INTEL" impi_world
}

@test "Intel MPI on Pando's libpmi2" {
    check_world "$INTEL export I_MPI_PMI=pmi2 I_MPI_PMI_LIBRARY=$STAGE/lib/pando/libpmi2.so;" impi_world
}

@test "mpi4py on MPICH 5 and on Open MPI 5" {
    local peer script='from mpi4py.MPI import COMM_WORLD as w; print(f"{w.rank} of {w.size}: {w.allreduce(w.rank)}\n", end="")'
    for peer in mpich openmpi; do
        in_cluster --hosts 2 <<<"pando run -host n1:2,n2 $PEERS/$peer/bin/python -c '$script'"
        printed '0 of 3: 3' '1 of 3: 3' '2 of 3: 3'
    done
}

@test "each library starts behind a wrapper that closes descriptors" {
    local closed="--pmi-port bash -c 'exec 20>&-; \$0'"
    check_world '' "$closed mpich_world"
    check_world '' "$closed mvapich_world"
    check_world 'export MPIR_CVAR_PMI_VERSION=2;' "$closed mvapich_world"
    check_world "$INTEL" "$closed impi_world"
}

@test "MPICH 5 reads the daemon's topology, and leaves sysfs alone" {
    launch -n 2 strace -f -o trace -ff -e trace=%file mpich_world
    same "$status $(grep -lE '"/proc/[0-9]+/fd/[0-9]+"' trace.* | wc -l)" '0 2'
    same "$(cat trace.* | grep -c 'cpu0/cache')" 0
}

@test "MPI_Abort ends the job with its code, on each library" {
    local peer
    for peer in mpich mvapich openmpi; do
        in_cluster --hosts 2 <<<"pando run -host n1,n2 ${peer}_fault abort"
        failed 42 'rank 1 on n2 aborted the job with code 42'
    done
}

@test "spawn on MPICH 5" {
    # UCX warns, on standard output, of requests that MPICH leaves behind at a disconnect.
    check_spawn 'export UCX_LOG_LEVEL=error;' mpich_dynamic
}

@test "spawn on MVAPICH, through PMI-1 and PMI-2" {
    check_spawn "$OFI" mvapich_dynamic
    check_spawn "$OFI export MPIR_CVAR_PMI_VERSION=2;" mvapich_dynamic
}

@test "spawn on Intel MPI" {
    check_spawn "$INTEL" impi_dynamic
}

@test "spawn on Open MPI 5" {
    check_spawn '' openmpi_dynamic
}

@test "spawn onto hosts that the launch did not name, on MPICH 5 and Open MPI 5" {
    check_spawn_elsewhere "$OFI" mpich_dynamic
    # It warns of the older keys.
    check_spawn_elsewhere '' openmpi_dynamic PMIX_ADD_HOST PMIX_ADD_HOSTFILE
}

@test "mpi4py opens a pool on a host that was added after it began, on each MPI" {
    check_pool_on_added_host "$OFI" "$PEERS/mpich/bin/python"
    check_pool_on_added_host '' "$PEERS/openmpi/bin/python"
    check_pool_on_added_host '' "--mpi bundled $PEERS/mpich/bin/python"
}

@test "two jobs of a booted tree connect, on MPICH 5" {
    check_meeting "$OFI" mpich_dynamic
}

@test "two jobs of a booted tree connect, on Open MPI 5" {
    check_meeting '' openmpi_dynamic
}

@test "MPICH 5 spawns with no launcher, through mpiexec" {
    in_cluster --hosts 1 <<<"$OFI"' PATH=$MPD:$PATH HEIRLOOM=kept mpich_dynamic spawn | cat'
    printed 'child 0 of program 0 on head: a b, kept, 4 in all' \
        'child 1 of program 1 on head: c, kept, 4 in all' 'child 2 of program 1 on head: c, kept, 4 in all'
}

@test "500 spawns leak nothing, on MPICH 5" {
    check_spawn_loop "$OFI" mpich_dynamic 500
}

@test "500 spawns leak nothing, on Open MPI 4" {
    # OpenPMIx 4.2's pmix_server_get loses one unpacked string, of 32 bytes, for each spawn.
    check_spawn_loop '' ompi_dynamic 500 $((400 * 32))
}
