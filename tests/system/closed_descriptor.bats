# Programs behind a wrapper that closes inherited descriptors.
load common

CLOSED=(python3 -c 'import subprocess, sys; sys.exit(subprocess.run(sys.argv[1:]).returncode)')
export CLOSE='exec 20>&-'

@test "Pando's libraries connect anew, with or without --pmi-port" {
    local option
    for option in --private --pmi-port; do
        launch $option -host a:2,b "${CLOSED[@]}" bundled_collectives
        printed 'ok 3'
        launch $option -host a:2,b "${CLOSED[@]}" wireup all
        printed 'ok 3'
        launch $option -host a:2,b "${CLOSED[@]}" pmi2_client api
        printed 'ok 3'
        launch $option -n 2 bash -c 'wireup all; wireup all 20</dev/null; wireup all 20>&-; wireup all'
        printed 'ok 2' 'ok 2' 'ok 2' 'ok 2'
    done
}

@test "the inherited descriptor serves a later program" {
    launch -host a,b bash -c 'wireup all 20>&-; wireup-wire all'
    printed 'ok 2' 'ok 2'
}

@test "MPICH starts with --pmi-port, also twice, and without it the user is told" {
    launch -pmi-port -n 2 sh -c '"$@" && "$@"' - "${CLOSED[@]}" hello
    same "$status $(<err)" '0 '
    same "$(grep -c '^ok 2' out)" 2
    launch -n 2 "${CLOSED[@]}" hello
    ((status))
    grep -q '^pando: .*rank . on .* has lost its PMI descriptor.*--pmi-port' err
    launch --pmi-port --pmi pmix true
    failed 1 '--pmi-port offers what --pmi pmix leaves out'
}

@test "a program that dies behind such a wrapper ends the job" {
    launch --pmi-port -host a:2 bash -c "$CLOSE; mpi_fault return; sleep 600"
    failed 1 'rank 1 on a: its process [0-9]+ \(mpi_fault\) ended without calling MPI_Finalize'
}

@test "one rank is not taken for another, nor a second program for the first" {
    launch -n 2 bash -c "$CLOSE"'; if ((PMI_RANK)); then PMI_RANK=0 wireup all; else sleep 600; fi'
    grep -q 'connection for rank 0 .* is refused: the caller belongs to another rank' err
    launch --pmi-port -n 2 bash -c 'if ((PMI_RANK)); then exec 5<>"/dev/tcp/${PMI_PORT/://}"
        echo cmd=initack pmiid=0 >&5; read -r -u 5; else sleep 600; fi'
    grep -q 'connection for rank 0 .* is refused: the caller belongs to another rank' err
    launch bash -c '. "$WIRE"; pmi_init; wireup all 20>&- 2>/dev/null; ask cmd=finalize; echo "$reply"'
    failed 0 '.*is refused: a program has begun before the last one called MPI_Finalize'
    same "$(<out)" 'cmd=finalize_ack rc=0'
}

@test "a caller that begins with init is the rank whose process it is" {
    launch --pmi-port -n 2 bash -c 'exec 5<>"/dev/tcp/${PMI_PORT/://}"; PMI_FD=5 wireup-wire all'
    printed 'ok 2'
}

@test "a bad first line at the port is refused, and the job goes on" {
    local line
    for line in cmd=dance 'cmd=initack pmiid=7' 'cmd=initack pmiid=x' "$(printf %0200d 0)"; do
        launch --pmi-port bash -c 'exec 5<>"/dev/tcp/${PMI_PORT/://}"; echo "$0" >&5
            read -r -u 5 2>/dev/null || wireup all' "$line"
        failed 0 '.*a caller of PMI_PORT on .* is refused'
        same "$(<out)" 'ok 1'
    done
}

@test "another user gets in by neither way" {
    cat >stranger <<'PYTHON'
import os, socket
host, port = os.environ["PMI_PORT"].split(":")
local = socket.socket(socket.AF_UNIX)
local.bind("\0stranger-0")
while local.connect_ex("\0" + os.environ["PANDO_DAEMON_SOCKET"]):
    pass
for way in local, socket.create_connection((host, int(port))):
    try:
        way.send(b"cmd=get_appnum\n" if way is local else b"cmd=initack pmiid=0\n")
        print(way.recv(8))
    except ConnectionError:
        print(b"")
PYTHON
    in_cluster --hosts 0 <<<'for user in 0 65534; do
        pando run --pmi-port setpriv --reuid $user /usr/bin/python3 -c "$(<stranger)"; done'
    same "$status $(xargs <out)" "0 bcmd=appn bcmd=init b b"
}

@test "a launcher under a rank keeps its own ranks" {
    launch --pmi-port mpiexec.hydra -localhost 127.0.0.1 -pmi-port -n 3 wireup all
    printed 'ok 3'
}
