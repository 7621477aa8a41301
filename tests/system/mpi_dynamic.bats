# Spawn, ports and connected jobs on the bundled MPI, beyond the programs that mpi_chapters.bats runs.
load common

SCENES=bundled_process_scenes

is_waiting_in() {
    pando status | grep -q "in $1 "
}

# Starts a job that owns a port, with its output in `served` and `server.err`.
begin_server() {
    OUT=served begin -host a,b "$SCENES" "$@"
    eventually test -e port
    mv err server.err
}

finish_server() {
    finish
    mv served out
    mv server.err err
}

@test "two separate jobs connect through a file, regroup, and share a window" {
    begin_server serve work
    touch go
    eventually is_waiting_in MPI_Comm_accept
    launch -host b,c:2 "$SCENES" call work
    printed '3 of 5 on Pando'
    finish_server
    printed '2 of 5 on Pando'
}

@test "a rank that dies during an accept or a connect ends its job with host, rank and cause" {
    local scene
    for scene in serve:accept call:connect; do
        if [[ $scene == serve:* ]]; then
            touch go
        else
            rm go port
            begin_server serve work
            local server=$launcher
        fi
        begin -host a,b sh -c "echo \$\$ >pid.\$PMI_RANK; exec $SCENES ${scene%:*} work"
        eventually sh -c "pando status | grep -q '2  in MPI_Comm_${scene#*:} '"
        kill -KILL "$(<pid.1)"
        finish
        failed 137 'rank 1 on b was killed by SIGKILL'
    done
    # The caller that has died costs the port's owner nothing.
    touch go
    launch -n 1 "$SCENES" call work
    printed '1 of 3 on Pando'
    launcher=$server
    finish_server
    printed '2 of 3 on Pando'
}

@test "a death in one job ends the job that is connected to it" {
    begin_server serve wait
    touch go
    launch -host c,d "$SCENES" call die
    failed 137 'rank 1 on d was killed by SIGKILL'
    finish_server
    failed 1 'rank . on [ab]: .*rank . of another job on [cd]'
}

@test "a bogus port, a closed one, and one whose owner has gone give MPI_ERR_PORT" {
    echo -n nonsense >port
    launch -n 1 "$SCENES" call work
    same "$status $(grep -c "'nonsense' is not a name that MPI_Open_port" out)" '0 1'
    rm port
    begin_server close
    launch -n 2 "$SCENES" call work
    same "$status $(grep -c 'the port has been closed' out)" '0 2'
    touch go
    finish
    launch -n 2 "$SCENES" call work
    same "$status $(grep -c "the port's owner is gone" out)" '0 2'
}

@test "a connect returns MPI_ERR_PORT when the port's owner ends meanwhile" {
    begin_server serve work
    local server=$launcher
    begin -n 1 "$SCENES" call work
    eventually is_waiting_in MPI_Comm_connect
    kill "$server"
    finish
    same "$status $(grep -c "the port's owner is gone" out)" '0 1'
    launcher=$server
    finish
}

@test "a connect gives up after its time, and the port serves the next caller" {
    begin_server serve work
    PANDO_CONNECT_TIMEOUT=0.2 launch -n 2 "$SCENES" call work
    same "$status $(grep -c 'nobody has accepted at the port in 0.2 s' out)" '0 2'
    touch go
    launch -n 1 "$SCENES" call work
    printed '1 of 3 on Pando'
    finish_server
    printed '2 of 3 on Pando'
}

@test "a child that is missing, dies or exits before MPI_Init ends the job with host, rank and cause" {
    launch -host a,b:2 -n 1 "$SCENES" spawn ./missing
    failed 127 '.*missing.*No such file'
    launch -host a,b:2 -n 1 "$SCENES" spawn sh -c "[ \$PMI_RANK = 0 ] || kill -KILL \$\$; exec $SCENES child"
    failed 137 '.*rank 1 on b was killed by SIGKILL'
    launch -host a,b:2 -n 1 "$SCENES" spawn true
    failed 1 '.*rank . on b exited without calling MPI_Init'
}

@test "a child may have a session before MPI_Init, but not instead of it" {
    launch -host a,b:2 -n 1 "$SCENES" spawn "$SCENES" session child
    printed '1 of 3 on Pando' '2 of 3 on Pando'
    launch -host a,b:2 -n 1 "$SCENES" spawn "$SCENES" session
    failed 1 '.*rank . on b exited without calling MPI_Init, which MPI_Comm_spawn waits for'
    launch -host a,b:2 -n 1 "$SCENES" spawn "$SCENES" session quit
    failed 1 '.*rank . on b exited without calling MPI_Finalize'
}

@test "parents and children regroup and share a window across hosts" {
    launch -host a,b:2,c -n 2 --on-demand-threshold 1 "$SCENES" spawn "$SCENES" child
    printed '2 of 4 on Pando' '2 of 4 on Pando'
}

@test "a program that was started with no launcher spawns" {
    capture "$SCENES" spawn sh -c "true"$'\n'"exec $SCENES child"
    eventually nothing_is_left
    printed '1 of 3 on Pando' '2 of 3 on Pando'
}

@test "under --mpi bundled, the children of a program that was built with MPICH get the bundled MPI too" {
    mpicc.mpich -w -o scenes "$TOP/tests/programs/mpi/process_scenes.c"
    launch --mpi bundled -host a,b:2 -n 1 ./scenes spawn ./scenes child
    printed '1 of 3 on Pando' '2 of 3 on Pando'
}
