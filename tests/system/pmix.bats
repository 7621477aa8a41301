# The PMIx server, with Debian's Open MPI.
load common
load dynamic

has_open_mpi_4() {
    [[ $(mpicc.openmpi --showme:version 2>&1) == *'Open MPI 4.'* ]]
}

@test "Open MPI runs on several hosts with no flag" {
    check_world '' ompi_world
}

@test "above the threshold, Open MPI fetches addresses from their owners" {
    check_world '' '--kvs-threshold 0 ompi_world'
}

@test "it runs behind a wrapper, on daemons that share a machine, and leaves no file" {
    ls /dev/shm >before
    launch -host a:2,b:2 sh -c 'ompi_world | cut -d " " -f 1-3,6; true'
    printed '0 of 4 2' '1 of 4 2' '2 of 4 2' '3 of 4 2'
    same "$(ls /dev/shm)" "$(<before)"
}

@test "hpcc reports success on two hosts" {
    cp "$TOP/tests/apps/hpcc/hpccinf.txt" .
    in_cluster --hosts 2 <<<'pando run -host n1,n2 hpcc'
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
    [[ ${OPENPMIX-} != 3.2 ]] || skip "with OpenPMIx 3.2 the value is not found"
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
    capture copy/bin/pando run --launcher local -host a:2 ompi_world
    failed 1 'no PMIx client can be served on a: .*build Pando with OpenPMIx 3.2 or later'
    same "$(<out)" ''
}

@test "with no tcp_diag clients are served, and where nothing says whose they are the job fails" {
    LD_PRELOAD=$STAGE/programs/no_tcp_diag.so launch -host a:2 pmix_client
    printed 'ok 2'
    HIDE_PROC_NET=1 LD_PRELOAD=$STAGE/programs/no_tcp_diag.so launch -host a:2 ompi_world
    failed 1 'the PMIx server on a failed: cannot tell which user a client is'
    same "$(<out)" ''
}

@test "a client that the library refuses fails the job" {
    [[ ${OPENPMIX-} != 3.2 ]] || skip "OpenPMIx 3.2 tells the client, which then fails by itself"
    launch -host a sh -c 'PMIX_RANK=7 pmix_client 2>/dev/null; exec sleep 600'
    failed 1 'the PMIx server on a failed: .* has refused a client'
}

@test "more clients than the server's queue holds come at once" {
    launch -host a:300 --bind-to none pmix_requests binding
    same "$status $(sort out | uniq -c | xargs)" '0 300 none none'
}

@test "a get from a rank that has finished is answered, with what it has committed" {
    local after='if [ $PMIX_RANK = 0 ]; then read -r _ <gone; exec "$@"; fi; "$@"; echo >gone'
    mkfifo gone
    launch -host a,b sh -c "$after" - pmix_requests finished
    printed none
    launch -host a,b sh -c "$after" - pmix_requests finished commits
    printed 42
    launch -host a:2 sh -c "$after" - pmix_requests finished
    printed none
}

@test "a get that waits for a rank is answered when that finishes" {
    mkfifo go
    begin -vv -host a,b sh -c '[ $PMIX_RANK = 0 ] || read -r _ <go; exec pmix_requests finished'
    eventually grep -q 'PMIx: get from another host' err
    echo >go
    finish
    same "$status $(<out)" '0 none'
}

@test "each group gets a context id of its own, the same on all hosts and in all jobs" {
    [[ ${OPENPMIX-} != 3.2 ]] || skip "OpenPMIx 3.2 has no groups"
    launch -host a:2,b:3,c --fanout 1 --kvs-threshold 0 pmix_requests groups
    same "$status $(sort out | uniq -c | awk '{ print $1 }' | xargs)" '0 3 3 3 3'
    launch -host a:2 pmix_requests groups
    same "$status $(sort -u out | wc -l)" '0 4'
    launch -host a,b -n 1 pmix_requests family
    same "$status $(uniq -c out | awk '{ print $1 }')" '0 2'
}

@test "Open MPI makes communicators from a session" {
    ! has_open_mpi_4 || skip "Open MPI 4 has no sessions; make check-pmix runs this with Open MPI 5"
    launch -host a:2,b:2 ompi_psets
    printed '0: 6 1 2 4' '1: 6 1 4 2' '2: 6 5 2 4' '3: 6 5 4 2'
}

@test "a client is told where it is bound, and Open MPI finds its neighbours by that" {
    [[ $(taskset -c 0,1 nproc) == 2 ]] || cannot_run "needs CPUs 0 and 1"
    export HWLOC_SYNTHETIC='pack:1 l3:1 core:2 pu:1' HWLOC_THISSYSTEM=1
    launch -n 2 --cpu-list 0,1 --bind-to core pmix_requests binding
    printed '0 SK0:L30:CR0:HT0:NM0' '1 SK0:L30:CR1:HT1:NM0'
    launch -n 2 --cpu-list 0,1 --bind-to core ompi_near
    printed '1 2' '1 2'
    HWLOC_SYNTHETIC='pack:2 core:1 pu:1' launch -n 2 --cpu-list 0,1 --bind-to core ompi_near
    printed '1 1' '1 1'
}

@test "clients get the topology from the server" {
    launch -host a,b --bind-to none -genv HWLOC_SYNTHETIC 'pack:3 pu:2' pmix_requests topology
    printed 3 3
    # Open MPI loads it only at need. Only in version 4 does a variable bring that about.
    has_open_mpi_4 || return 0
    OMPI_MCA_hwloc_base_binding_policy=none OMPI_MCA_hwloc_base_verbose=2 launch -n 2 ompi_near
    same "$status $(grep -c 'hwloc:base: topology in shared memory' err)" '0 2'
}

@test "a server that cannot start with the program's OpenPMIx starts with Pando's own" {
    # The client has the real library under the name of a newer one, beside one that is broken.
    mkdir lib
    cp -L "$(ldd "$STAGE/programs/pmix_client" | awk '/libpmix/ { print $3 }')" lib/libpmix.so.2.99.0
    cc -shared -x c /dev/null -o lib/libpmix.so.2
    launch -host a:2 env LD_PRELOAD="$PWD/lib/libpmix.so.2.99.0" pmix_client
    same "$status $(<out)" '0 ok 2'
    grep -q "^pando: the program's OpenPMIx cannot run a server on a, so Pando's own does" err
}

@test "each job has a key for PSM2, the same on all hosts, unless the user has set one" {
    local variable=OMPI_MCA_orte_precondition_transports first
    launch -host a,b printenv $variable
    first=$(sort -u out)
    [[ $first =~ ^[0-9a-f]{16}-[0-9a-f]{16}$ ]]
    launch printenv $variable
    [[ $(<out) != "$first" ]]
    launch -host a,b -genv $variable mine printenv $variable
    printed mine mine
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
    compgen -G "$directory/server.*"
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
    needs_root 'be another user'
    mkfifo go
    start_waiting_job
    local port other=("${as_root[@]}" timeout 10 setpriv --reuid 65534 --regid 65534 --clear-groups)
    # shellcheck disable=SC1091
    port=$(. ./variables.1 && echo "${PMIX_SERVER_URI4##*:}")
    # An intruder is sent away at once, where a client of this user would be waited for.
    "${other[@]}" bash -c "cat </dev/tcp/127.0.0.1/$port"
    # The library has no port, and its socket is out of reach.
    same "$(ss -Hltnp | grep -c "pid=$(pgrep -P "$daemon" pando-pmix),")" 0
    "${other[@]}" test ! -x "$directory"
    echo >go
    finish
    printed 'ok 2'
}

@test "Open MPI spawns across hosts" {
    check_spawn '' ompi_dynamic
}

@test "Open MPI spawns onto hosts that the launch did not name" {
    check_spawn_elsewhere '' ompi_dynamic
}

@test "two Open MPI jobs of a booted tree connect through a published name" {
    check_meeting '' ompi_dynamic
}

@test "Open MPI's spawns leak nothing" {
    check_spawn_loop '' ompi_dynamic 15
}

@test "a spawn that its parent would wait on for ever ends the job" {
    launch -host a --keep-going ompi_dynamic other true
    failed 1 'in spawned job 1: rank 0 on a exited without calling MPI_Init, which MPI_Comm_spawn waits for'
    launch -host a ompi_dynamic other ./missing
    failed 127 'in spawned job 1: cannot run ./missing on a'
}
