# The PMIx server, with Debian's Open MPI.
load common
load dynamic

# With the local launcher all hosts are this one, which may have no other interface.
export OMPI_MCA_btl_tcp_if_include=lo

in_real_cluster() {
    unset OMPI_MCA_btl_tcp_if_include
    "$@"
}

@test "Open MPI runs on several hosts with no flag" {
    in_real_cluster check_world '' ompi_world
}

@test "above the threshold, Open MPI fetches addresses from their owners" {
    in_real_cluster check_world '' '--kvs-threshold 0 ompi_world'
}

@test "it runs behind a wrapper, on daemons that share a machine, and leaves no file" {
    ls /dev/shm >before
    launch -host a:2,b:2 sh -c 'ompi_world | cut -d " " -f 1-3,6; true'
    printed '0 of 4 2' '1 of 4 2' '2 of 4 2' '3 of 4 2'
    same "$(ls /dev/shm)" "$(<before)"
}

@test "hpcc reports success on two hosts" {
    sed -E 's/^1000( +Ns)/200\1/; s/^2( +Ps)/1\1/' /usr/share/doc/hpcc/examples/_hpccinf.txt >hpccinf.txt ||
        cannot_run "needs the example input of hpcc"
    in_real_cluster in_cluster --hosts 2 <<<'pando run -host n1,n2 hpcc'
    printed
    same "$(grep -E '^(Success|CommWorldProcs)=' hpccoutf.txt | xargs)" 'Success=1 CommWorldProcs=2'
}

@test "fences over some ranks, and gets with no fence" {
    launch -host 'n[1-7]:2,m' --fanout 2 pmix_client
    printed 'ok 15'
    launch -host 'n[1-7]' --fanout 2 pmix_client
    printed 'ok 7'
}

@test "what a client logs comes out as its output and its errors" {
    launch -host a,b -l pmix_requests log
    same "$status $(sort out | xargs) / $(sort err | xargs)" '0 [0] news [1] news / [0] trouble [1] trouble'
}

@test "a name is published once, and one that is not there is not found" {
    launch -host a,b pmix_requests names
    printed ok ok
}

@test "ranks connect and disconnect, but not with a job that is not there" {
    launch -host a,b pmix_requests connect
    printed ok ok
}

@test "a rank reads what a job that it has never met has put" {
    capture pando boot --launcher local -host a,b
    OUT=owner begin -host a pmix_requests own
    eventually has_lines 1 owner
    launch -host b pmix_requests get "$(<owner)"
    printed 42
    end_job
    pando ping -c 1
    launch -host b pmix_requests get "$(<owner)"
    printed none
    pando halt
    eventually nothing_is_left
}

@test "a server that is not installed, or cannot run, is named" {
    mkdir copy && cp -r "$STAGE/bin" "$STAGE/libexec" copy
    local server=copy/libexec/pando/pando-pmix
    chmod -x $server
    capture copy/bin/pando run --launcher local -host a pmix_client
    grep -q '^pando: .*pando-pmix: Permission denied' err
    rm $server
    capture copy/bin/pando run --launcher local -host a pmix_client
    same "$status $(grep -c '^pando: no PMIx client can be served on a: .*build Pando with OpenPMIx' err)" '1 1'
}

@test "a job that does not use PMIx starts no server" {
    ASAN_OPTIONS=detect_leaks=0 capture strace -f -o trace -e trace=execve pando run -n 2 wireup all
    same "$(<out) $(grep -c pando-pmix trace)" 'ok 2 0'
    ASAN_OPTIONS=detect_leaks=0 capture strace -f -o trace -e trace=execve pando run -n 2 pmix_client
    same "$(<out) $(grep -c pando-pmix trace)" 'ok 2 1'
}

@test "--pmi turns either family off, and the user's settings win" {
    local script='echo ${PMI_FD:+fd} $PMI_RANK/$PMIX_RANK ${PMIX_NAMESPACE:+nspace} $MPIR_CVAR_PMI_VERSION'
    MPIR_CVAR_PMI_VERSION=2 launch sh -c "$script"
    printed 'fd 0/0 nspace 2'
    launch --pmi pmi sh -c "$script"
    printed 'fd 0/'
    launch --pmi pmix sh -c "$script"
    printed '/0 nspace'
}

@test "MPI_Abort, a missing MPI_Finalize and a missing MPI_Init each end the job" {
    launch -host a,b ompi_fault abort
    failed 42 'rank 1 on b aborted the job with code 42$'
    launch -host a,b ompi_fault return
    failed 1 'rank 1 on b exited without calling MPI_Finalize'
    launch -host a:2 sh -c '[ $PMI_RANK = 1 ] || exec ompi_world'
    failed 1 'rank 1 on a exited while other ranks wait for it in a barrier'
    launch -host a,b sh -c '[ $PMI_RANK = 1 ] || exec ompi_world'
    failed 1 'rank 1 on b exited while other ranks wait for it in a barrier'
}

start_waiting_job() {
    rm -f variables.*
    begin -host a:2 sh -c 'export >variables.$PMI_RANK; [ $PMI_RANK = 0 ] || read -r _ <go; exec pmix_client'
    eventually grep -sq . variables.1
    # shellcheck disable=SC1091 # the rank wrote it
    directory=$(. ./variables.1 && echo "$OMPI_MCA_btl_vader_backing_directory")
    # shellcheck disable=SC1091
    daemon=$(. ./variables.1 && echo "$PANDO_DAEMON_PID")
    eventually server_listens
}

server_listens() {
    ports=$(ss -Hltnp | grep "pid=$(pgrep -P "$daemon" pando-pmix)," | grep -o '127.0.0.1:[0-9]*')
    [[ $(wc -l <<<"$ports") == 2 && -d $directory ]]
}

@test "the death of the server or of its daemon ends the job, and leaves no file" {
    mkfifo go
    start_waiting_job
    kill -KILL "$(pgrep -P "$daemon" pando-pmix)"
    finish
    failed 1 'the PMIx server on a failed: it was killed by SIGKILL'
    [[ ! -e $directory ]]
    start_waiting_job
    kill -KILL "$daemon"
    finish
    failed 1 'lost a'
    eventually nothing_is_left
    [[ ! -e $directory ]]
}

no_rank_is_left() {
    ! pgrep -P "$daemon" -x 'sh|pmix_client'
}

@test "the server's death is blamed even when a rank's is seen first" {
    mkfifo go
    start_waiting_job
    local server tracer
    server=$(pgrep -P "$daemon" pando-pmix)
    # A dead process stays with its tracer until that has looked at it.
    python3 -c 'import ctypes, signal, sys
PTRACE_SEIZE = 0x4206
print(ctypes.CDLL(None).ptrace(PTRACE_SEIZE, int(sys.argv[1]), None, None), flush=True)
signal.pause()' "$server" >traced 3>&- &
    tracer=$!
    eventually has_lines 1 traced
    [[ $(<traced) == 0 ]] || { kill $tracer && cannot_run "may not trace processes"; }
    kill -KILL "$server"
    eventually has_ended "$server"
    # Unless rank 0 has failed already, and so ended the job.
    pkill -KILL -P "$daemon" -x sh || true
    eventually no_rank_is_left
    kill -KILL $tracer
    finish
    failed 1 'the PMIx server on a failed: it was killed by SIGKILL'
}

@test "another user cannot join, even with all of a rank's variables" {
    ((EUID == 0)) || cannot_run "needs root, to be another user"
    mkfifo go
    start_waiting_job
    local port
    for port in $ports; do
        # An intruder is sent away at once, where a client of this user would be waited for.
        timeout 10 setpriv --reuid 65534 bash -c "cat </dev/tcp/${port/://}"
    done
    echo >go
    finish
    printed 'ok 2'
}

@test "Open MPI spawns across hosts" {
    in_real_cluster check_spawn '' ompi_dynamic
}

@test "two Open MPI jobs of a booted tree connect through a published name" {
    in_real_cluster check_meeting '' ompi_dynamic
}

@test "Open MPI's spawns leak nothing" {
    in_real_cluster check_spawn_loop '' ompi_dynamic 15
}

@test "a spawn that its parent would wait on for ever ends the job" {
    launch -host a --keep-going ompi_dynamic other true
    failed 1 'in spawned job 1: rank 0 on a exited without calling MPI_Init, which MPI_Comm_spawn waits for'
    launch -host a ompi_dynamic other ./missing
    failed 127 'in spawned job 1: cannot run ./missing on a'
}
