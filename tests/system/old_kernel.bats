# Under a filter that leaves only the system calls and socket options of Linux 4.18.
load common

on_old_kernel() {
    capture old_kernel "$@" </dev/null
}

@test "the filter takes pidfds away" {
    on_old_kernel python3 -c 'import os; os.pidfd_open(os.getpid())'
    grep -q 'Function not implemented' err
}

@test "jobs of the bundled MPI and of MPICH run, and are timed" {
    for job in bundled_hello 'hello' '--mpi bundled hello' '--timing bundled_rma_atomics'; do
        # shellcheck disable=SC2086 # words
        on_old_kernel pando run --launcher local -host a,b -ppn 2 $job
        same "$status $(grep -c '^ok 4' out)" '0 1'
    done
}

@test "no rank or daemon gets the descriptors of whoever started the job" {
    # ls has status 1 if the daemon closes a descriptor as it is listed.
    for hosts in "$(uname -n)" a,b; do
        on_old_kernel pando run --launcher local -host "$hosts" -ppn 1 \
            sh -c 'ls -l /proc/self/fd /proc/$PPID/fd >&2 || [ $? = 1 ]' 7>private 700>private
        same "$status $(grep -c private err)" '0 0'
        grep -q socket: err
    done
}

@test "a process that dies behind a wrapper ends the job" {
    on_old_kernel pando run --launcher local -host a,b sh -c 'bundled_fault killed; sleep 600'
    failed 1 'rank 1 on b: its process [0-9]+ \(bundled_fault\) ended without calling MPI_Finalize'
}

@test "a booted tree ends with its batch script" {
    export SLURM_JOB_ID=$$ SLURM_JOB_NODELIST=a SLURM_JOB_CPUS_PER_NODE=1 SLURMD_NODENAME=a
    on_old_kernel sh -c 'SLURM_TASK_PID=$$ pando boot --launcher local && pando run -n 1 echo booted'
    printed booted
    eventually nothing_is_left
}
