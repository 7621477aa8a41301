# The bundled MPI's collectives at the sizes that choose other algorithms, and ranks that disagree.
load common

shows_call() {
    pando status "$launcher" | grep -Eq " in $1 .* $2\$"
}

@test "every algorithm agrees with the model, on demand and with all pairs connected" {
    local program
    for program in bundled_collective_{moves,reductions}; do
        launch -n 7 --on-demand-threshold 0 "$program" 14
        printed 'ok 7'
        launch -n 11 --on-demand-threshold 0 "$program" 6
        printed 'ok 11'
        launch -n 18 "$program" 5
        printed 'ok 18'
    done
}

@test "on demand too, ranks that disagree about sizes get errors and go on" {
    launch -n 5 --on-demand-threshold 0 bundled_collective_errors
    printed 'ok 5'
}

@test "shared memory and leaders give the bits of the schedules, for any placement" {
    local hosts ranks threshold
    while read -r hosts ranks threshold; do
        launch -host "$hosts" -n "$ranks" --on-demand-threshold "$threshold" bundled_collective_teams placement </dev/null
        printed "ok $ranks"
    done <<END
a:5 5 0
a:5 5 64
a:4,b:2,c:4 10 64
a:2,b:2,c:2,d:2,e:2 10 0
a:3,b,c:2,d 7 64
END
}

@test "ranks that disagree go on, behind leaders and along a chain" {
    launch -host a:2,b:2 -n 4 bundled_collective_errors
    printed 'ok 4'
    launch -host a,b:2,c,d -n 5 bundled_collective_errors
    printed 'ok 5'
}

@test "a rank that awaits a block which its sender takes to be empty is shown in that call" {
    pando cc -o waits "$TOP/tests/programs/mpi_waits.c"
    begin -host a,b ./waits disagree
    eventually shows_call MPI_Alltoallv '0 on a'
    eventually shows_call MPI_Barrier '1 on b'
    end_job
}

@test "a rank that waits in shared memory is shown in its call, and sleeps" {
    pando cc -o waits "$TOP/tests/programs/mpi_waits.c"
    begin -n 2 ./waits busy
    eventually shows_call MPI_Allreduce '0 on .*'
    eventually grep -q '^State:.S' "/proc/$(awk '$1 == 0 { print $2 }' out)/status"
    end_job
}

@test "under the default handler a disagreement ends the job, and names the ranks" {
    launch -n 2 bundled_collective_errors ibcast 1 2
    failed 1 'rank 0 on .*: rank 1 has 8 bytes in this collective, and rank 0 has 4'
    launch -n 6 --on-demand-threshold 0 bundled_collective_errors gatherv 1 3
    failed 1 'rank 2 on .*: MPI_Gatherv: rank 1 has 12 bytes in this collective, and rank 2 has 4'
    launch -n 4 --on-demand-threshold 0 bundled_collective_errors allreduce 1 30000
    failed 1 'rank 0 on .*: MPI_Allreduce: rank 1 has more bytes in this collective than rank 0'
    launch -n 3 bundled_collective_errors reduce 1 3 busy
    failed 1 'rank 2 on .*: MPI_Reduce: rank 1 has 12 bytes in this collective, and rank 2 has 4'
    launch -host a,b,c:2 -n 4 bundled_collective_errors bcast_to 1 3 busy
    failed 1 'rank 1 on .*: MPI_Bcast: rank 2 has 4 bytes in this collective, and rank 1 has 12'
    # One rank's block is as large as all that another forwards at once.
    launch -n 16 bundled_collective_errors alltoall 16 128
    failed 1 'rank [12] on .*: MPI_Alltoall: rank [01] has 51[23] bytes in this collective'
}
