# Binding in a QEMU guest with 2 NUMA nodes, each of 2 cores with 2 threads.
load common

@test "jobs get a core each, and memory follows the ranks, on two NUMA nodes" {
    [[ $(uname -m) == x86_64 && -f /etc/debian_version && $(</etc/os-release) != *Ubuntu* ]] ||
        cannot_run "needs Debian on x86-64, for the guest's kernel"
    cat >script <<'END'
bash "$TOP/tests/programs/one_job_a_core.bash" --bind-to core
bash "$TOP/tests/programs/one_job_a_core.bash" | tail -n 1
pando run -n 2 -l --bind-to numa --membind local awk 'NR == 1 { print $2 }' /proc/self/numa_maps | sort
pando run --membind interleave awk 'NR == 1 { print $2 }' /proc/self/numa_maps
END
    DEADLINE=400 capture "$TOP/tests/rigs/soft-rdma" --cpus 8 --numa 2 -- bash script </dev/null
    same "$status $(<out)" '0 0-1 2-3 4-5 6-7
0 1 2 3 4 5 6 7
0 1 2 3 4 5 6 7
[0] bind:0
[1] bind:1
interleave:0-1'
}
