# For tests of booted trees on a cluster with real sshd.

# As in_cluster, on so many hosts, and with the functions below.
on_tree() {
    in_cluster --hosts "$1" < <(declare -f at signal_daemons stall wake hold release && cat)
}

# Runs a command on a host or on the head, in this directory.
at() {
    if [[ $1 == head ]]; then "${@:2}"; else on "$1" env -C "$PWD" "${@:2}"; fi
}

# The head sees the processes of every host.
signal_daemons() {
    local host
    for host in "${@:2}"; do
        # shellcheck disable=SC2016
        at "$host" sh -c 'pkill "-$0" --ns $$ --nslist uts -x pandod' "$1"
    done
}

stall() { signal_daemons STOP "$@"; }
wake() { signal_daemons CONT "$@"; }

# hold NAME HOST RANKS OPTION...: starts a job from that host, whose ranks wait for `release NAME`, and
# then talk to each other. It prints to the file NAME.
hold() {
    # shellcheck disable=SC2016,SC2094
    at "$2" pando run "${@:4}" --on-demand-threshold 0 sh -c \
        'echo >>$0.up; until [ -e $0.go ]; do sleep 0.05; done; exec bundled_traffic 1 2 1000' "$1" >"$1" 2>&1 &
    echo $! >"$1.pid"
    eventually has_lines "$3" "$1.up"
}

release() {
    : >"$1.go"
    wait "$(<"$1.pid")" || true
    cat "$1"
}
