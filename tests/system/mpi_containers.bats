# Ranks of the bundled MPI in namespaces of their own.
load common

# With no cores of their own, ranks sleep at every wait, and so have to be woken.
SLEEPY=(env PANDO_OWN_CORE=0 ASAN_OPTIONS=detect_leaks=0:verify_asan_link_order=0)
ALL='--net --pid --fork --mount --ipc --uts'

needs_namespaces() {
    # shellcheck disable=SC2086
    unshare --map-root-user $ALL true 2>/dev/null || cannot_run "needs user namespaces"
}

# contained OPTIONS RANKS COMMAND...: the ranks of that pattern, out of four, get those namespaces.
contained() {
    launch -n 4 "${SLEEPY[@]}" bash -c "[[ \$PMI_RANK != $2 ]] || exec unshare --map-root-user $1 \"\$@\"; exec \"\$@\"" - "${@:3}"
}

@test "ranks talk whichever namespaces all or some of them have" {
    needs_namespaces
    local options ranks
    for options in --net '--pid --fork' "$ALL"; do
        for ranks in '?' '[12]'; do
            contained "$options" "$ranks" bundled_traffic 1 3 1000000
            printed 'ok 4'
        done
    done
}

@test "ranks with one process id, and one layout of memory, do not read their own in place of a peer's" {
    needs_namespaces
    contained '--pid --fork' '?' setarch --addr-no-randomize bundled_traffic 2 3 1000000
    printed 'ok 4'
}

@test "windows and their locks hold between namespaces, and so does a second program" {
    needs_namespaces
    contained "$ALL" '?' bundled_rma_atomics
    printed 'ok 4'
    contained "$ALL" '[03]' sh -c 'bundled_turns session 1 && bundled_turns world 2'
    printed 1 2
}

@test "a kernel that cannot tell namespaces apart, or that refuses reads or writes, is no obstacle" {
    needs_namespaces
    local call
    contained --net '?' strace -o /dev/null -e trace=getsockopt -e inject=getsockopt:error=ENOPROTOOPT bundled_turns world 1
    printed 1
    for call in process_vm_readv process_vm_writev; do
        launch -n 2 "${SLEEPY[@]}" strace -o /dev/null -e trace=$call -e inject=$call:error=EPERM bundled_traffic 3 3 4000000
        printed 'ok 2'
    done
}

@test "a rank may be another user" {
    in_cluster --hosts 1 --quick-login <<'END'
cp "$(command -v bundled_traffic)" "${MPD%/*}"/mpi/libmpi.so.12 /dev/shm
export LD_LIBRARY_PATH=/dev/shm ASAN_OPTIONS=detect_leaks=0:verify_asan_link_order=0
pando run -n 3 env PANDO_OWN_CORE=0 sh -c '[ $PMI_RANK = 0 ] || set -- unshare --net setpriv --reuid $((60000 + PMI_RANK)) "$@"
    exec "$@"' - /dev/shm/bundled_traffic 1 3 1000000
END
    printed 'ok 3'
}

@test "pando status sees into a container, and an end reaches it" {
    needs_namespaces
    # shellcheck disable=SC2086
    begin -n 2 bash -c '((PMI_RANK)) && exec sleep 600; exec "$@"' - unshare --map-root-user $ALL bundled_turns world 1
    eventually sh -c 'pando status | grep -q "in MPI_Sendrecv "'
    end_job
    eventually nothing_is_left
}

@test "a rank with no way out of its network namespace ends the job, which says why" {
    in_cluster --hosts 2 --quick-login <<'END'
export PANDO_LINK_TIMEOUT=0.5
for threshold in 1 64; do
    pando run -host n1,n2 --on-demand-threshold $threshold \
        sh -c '[ $PMI_RANK = 0 ] || set -- unshare --net "$@"; exec "$@"' - bundled_turns world 1 2>$threshold.log &
done
pando run -host n1 unshare --net bundled_turns spawn 1 'bundled_turns world 1' 2>spawn.log &
wait
END
    local log
    for log in 1 64 spawn; do
        cat $log.log
        grep -q '^pando: .*rank . .*rank . .*network namespace has no address' $log.log
    done
}

@test "a spawn crosses all other namespaces" {
    needs_namespaces
    launch -n 2 "${SLEEPY[@]}" unshare --map-root-user --pid --fork --ipc bundled_turns spawn 10 \
        'unshare --map-root-user --mount --uts --pid --fork bundled_turns world 1'
    printed 10 11
}
