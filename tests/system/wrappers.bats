# MPI processes behind wrapper scripts that run on. Each job here takes seconds, in which it only
# waits, so a test runs several at once.
load common

# side NAME ARGUMENT...: launches a job beside others, in a directory of that name.
side() {
    mkdir "$1"
    (cd "$1" && launch "${@:2}" && echo "$status" >status) &
    sides+=($!)
}

# Makes that job's results the current ones.
result() {
    ((${#sides[@]} == 0)) || wait "${sides[@]}"
    sides=()
    echo "job: $1"
    cp "$1/out" "$1/err" .
    status=$(<"$1/status")
}

lost() {
    failed 1 "rank 1 on $1: its process [0-9]+ \($2\) ended without calling MPI_Finalize, behind a wrapper"
}

@test "a process that dies behind a wrapper ends the job, whatever its library" {
    local library
    for library in mpi ompi bundled; do
        side $library-exit -host a:2 sh -c "${library}_fault return; sleep 600"
        side $library-signal -host a:2 sh -c "timeout 600 ${library}_fault killed & exec sleep 600"
    done
    side orphan -host a:2 sh -c '(ompi_fault killed &); sleep 600'
    side far -host a,b sh -c 'bundled_fault killed; sleep 600'
    side pmi2 -host a,b sh -c '[ $PMI_RANK = 0 ] || bash -c "$0"; sleep 600' \
        '. "$WIRE"; ask "cmd=init pmi_version=2 pmi_subversion=0"'
    side second -host a:2 sh -c 'mpi_world >/dev/null; bundled_fault return; sleep 600'
    side retry -host a,b bash -c 'pmi_quitter exit; . "$WIRE"; pmi_init; sleep 600'
    side guest -host a,b sh -c '[ $PMI_RANK = 0 ] || bash -c "$0"; sleep 600' \
        '. "$WIRE"; pmi_init; (pmi_init; ask cmd=finalize)'
    # The daemon is stopped, so the process has gone before its greeting is read.
    side gone -host a,b bash -c '((PMI_RANK)) && kill -STOP $PPID &&
        (echo "cmd=init pmi_version=1 pmi_subversion=1" >&$PMI_FD); kill -CONT $PPID; sleep 600'
    LD_PRELOAD=$STAGE/programs/lacking.so side old -host a:2 sh -c 'ompi_fault killed; sleep 600'
    LD_PRELOAD=$STAGE/programs/lacking.so side zombie -host a,b sh -c 'pmi_quitter exit & exec sleep 600'
    for library in mpi ompi bundled; do
        result $library-exit
        lost a ${library}_fault
        result $library-signal
        lost a ${library}_fault
    done
    result orphan
    lost a ompi_fault
    result far
    lost b bundled_fault
    result pmi2
    lost b bash
    result second
    lost a bundled_fault
    result retry
    lost b pmi_quitter
    result guest
    lost b bash
    result gone
    failed 1 'rank 1 on b: its process [0-9]+( \(bash\))? ended without calling MPI_Finalize'
    result old
    lost a ompi_fault
    result zombie
    lost b pmi_quitter
    eventually nothing_is_left
}

@test "a wrapper that exits soon gives its own status" {
    launch -host a,b sh -c 'pmi_quitter exit; status=$?; sleep 0.3; exit $status'
    failed 3 'rank 1 on b exited with status 3$'
}

@test "a wrapper may run on after MPI_Finalize or under --keep-going, and a program may fork" {
    local library
    for library in mpi ompi bundled; do
        side $library -host a:2 sh -c "${library}_world >/dev/null && sleep 3 && bundled_hello >/dev/null"
    done
    side kept -host a,b --keep-going bash -c '[ $PMI_RANK = 0 ] || (. "$WIRE"; pmi_init); sleep 6; echo saved'
    side barrier -host a,b --keep-going sh -c 'pmi_quitter exit; sleep 600'
    side fork -host a,b sh -c 'pmi_quitter fork | cat'
    side daemon -host a,b sh -c 'pmi_quitter daemon | cat'
    side helper -host a,b sh -c 'pmi_quitter helper; sleep 600'
    for library in mpi ompi bundled; do
        result $library
        printed
    done
    result kept
    lost b bash
    same "$(<out)" $'saved\nsaved'
    result barrier
    same "$status" 1
    grep -q '^pando: rank 1 on b exited while other ranks wait for it in a barrier' err
    result fork
    printed 'done' 'done'
    result daemon
    printed 'done' 'done'
    result helper
    lost b pmi_quitter
}
