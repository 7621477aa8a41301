# What the system tests share. STAGE is an installation of Pando, with the programs of
# tests/programs in $STAGE/programs. tests/run sets it.

TOP=$(cd "$BATS_TEST_DIRNAME/../.." && pwd)
DEADLINE=${DEADLINE:-60}
unset OMP_NUM_THREADS
# Open MPI would leave out loopback, and try whatever interfaces this machine has. in_cluster drops it.
export OMPI_MCA_btl_tcp_if_include=lo
export TOP PATH=$STAGE/bin:$STAGE/programs:$PATH WIRE=$STAGE/programs/wire.bash

# Each test has a directory of its own, and marks its processes through their environment.
setup() {
    mkdir -p "$STAGE/scratch"
    SCRATCH=$(mktemp -d "$STAGE/scratch/XXXXXX")
    cd "$SCRATCH" || return
    # Apart from the user's own trees and cache, and short enough for a socket's path.
    PANDO_TMPDIR=$(mktemp -d /tmp/pando-test.XXXXXX)
    export PANDO_TMPDIR PANDO_CACHE=$PANDO_TMPDIR
    export ASAN_OPTIONS=log_path=$SCRATCH/sanitizer:verify_asan_link_order=0
    export UBSAN_OPTIONS=log_path=$SCRATCH/sanitizer:print_stacktrace=1
}

teardown() {
    local left clean=0
    mapfile -t left < <(marked_processes)
    if ((${#left[@]})); then
        ps -f -p "${left[*]}"
        kill -KILL "${left[@]}"
        clean=1
    fi
    if compgen -G 'sanitizer.*'; then
        cat sanitizer.*
        clean=1
    fi
    tail -n 20 out err 2>/dev/null | cut -c -300
    rm -rf "$SCRATCH" "$PANDO_TMPDIR"
    return $clean
}

marked_processes() {
    grep -slzxF "TEST_MARK=$SCRATCH" /proc/[0-9]*/environ | cut -d / -f 3
}

nothing_is_left() {
    [[ -z $(marked_processes) ]]
}

# Runs a command to its end, with its output in the files out and err, and its status in $status.
capture() {
    status=0
    TEST_MARK=$SCRATCH timeout -k 5 "$DEADLINE" "$@" >out 2>err 3>&- || status=$?
}

launch() {
    capture pando run --launcher local "$@" </dev/null
}

# Starts a job in the background, as process $launcher. `finish` waits for it.
# It hears a hangup even if the tests run under nohup.
begin() {
    [[ ! -f ${OUT:-out} ]] || : >"${OUT:-out}" # so that nobody takes an earlier job's lines for this one's
    TEST_MARK=$SCRATCH env --default-signal=HUP pando run --launcher local "$@" >"${OUT:-out}" 2>err 3>&- &
    launcher=$!
}

end_job() {
    kill "$launcher"
    finish
}

has_ended() {
    [[ ! -e /proc/$1 || $(ps -o state= -p "$1") == Z ]]
}

finish() {
    eventually has_ended "$launcher"
    status=0
    wait "$launcher" || status=$?
}

eventually() {
    local end=$((SECONDS + DEADLINE))
    until "$@"; do
        ((SECONDS < end)) || { echo "never true: $*" && return 1; }
        sleep 0.02
    done
}

protocol_version() {
    sed -n 's/^ *PROTOCOL_VERSION = \(.*\),$/\1/p' "$TOP/common/wire/protocol.h"
}

openmpi_major() {
    mpicc.openmpi -E -dM -include mpi.h -x c /dev/null | sed -n 's/^#define OMPI_MAJOR_VERSION //p'
}

has_lines() {
    [[ -f $2 && $(wc -l <"$2") -ge $1 ]]
}

same() {
    [[ $1 == "$2" ]] || { printf 'expected: %s\nfound:    %s\n' "$2" "$1" && return 1; }
}

# The job succeeded quietly, and printed these lines in any order.
printed() {
    same "$status $(<err)" "0 "
    same "$(sort out)" "$(printf '%s\n' "$@" | sort)"
}

# The job ended with this status, and with one message, which matches this pattern.
failed() {
    same "$status" "$1"
    same "$(grep -c '^pando: ' err)" 1
    grep -Eq "^pando: $2" err || { echo "no message matches: $2" && return 1; }
}

# A test that cannot run here is skipped with its reason, except in CI, where that is a failure.
cannot_run() {
    [[ ${CI-} != true ]] || { echo "cannot run in CI: $1" && return 1; }
    skip "$1"
}

# Afterwards, "${as_root[@]}" COMMAND runs that as root. The argument says what for.
needs_root() {
    as_root=()
    ((EUID == 0)) || as_root=(sudo -n)
    "${as_root[@]}" true 2>/dev/null || cannot_run "needs root, to $1"
}

# Runs the bash script on standard input on the head of a throw-away cluster, as `capture` does.
# The arguments are those of tests/rigs/cluster.
in_cluster() {
    needs_root 'make namespaces'
    "${as_root[@]}" unshare --net --mount --pid --fork true 2>/dev/null ||
        cannot_run "needs root, to make namespaces"
    {
        echo 'set -e'
        echo 'export -p | grep SAN_OPTIONS >"$CLUSTER/environment"'
        echo '[[ ! -d $CLUSTER/home ]] || cp "$CLUSTER/environment" "$CLUSTER/home/.bashrc"'
        declare -f states_are eventually has_lines has_ended on none_runs
        printf 'cd %q\n' "$SCRATCH"
        cat
    } >script
    # The hosts see the directory that the rig starts in, even under /tmp.
    capture "${as_root[@]}" env -C "$STAGE" -u OMPI_MCA_btl_tcp_if_include PATH="$PATH:/usr/sbin:/sbin" DEADLINE="$DEADLINE" \
        PANDO_TMPDIR=/dev/shm PANDO_CACHE=/dev/shm TOP="$TOP" MPD="$STAGE/lib/pando/bin" \
        ASAN_OPTIONS="$ASAN_OPTIONS" UBSAN_OPTIONS="$UBSAN_OPTIONS" \
        "$TOP/tests/rigs/cluster" "$@" -- bash "$SCRATCH/script" </dev/null
    "${as_root[@]}" chown -R "$EUID" "$SCRATCH"
}

# For scripts in the cluster: runs a command on a host, with no login.
on() {
    nsenter --all --target "$(<"$CLUSTER/$1.pid")" "${@:2}"
}

# For scripts in the cluster, whose head sees the processes of every host and no others.
# shellcheck disable=SC2009 # pgrep would count zombies
none_runs() {
    ! ps -e -o state=,comm= | grep -Eq "^[^Z] ($1)\$"
}

# The distinct values of one of PANDO_COUNTERS' fields in a file, in ascending order.
counter() {
    grep -o " $1=[^ ]*" "${2:-err}" | cut -d = -f 2 | sort -nu | xargs
}

# The booted tree's hosts but the root, as "host:parent" or "host:down".
states_are() {
    [[ $(pando nodes --json | python3 -c 'import json, sys
print(*(n["host"] + ":" + (n["parent"] or n["state"]) for n in json.load(sys.stdin)["nodes"][1:]))') == "$1" ]]
}
