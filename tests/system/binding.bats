# Binding on this machine, and previews of others.
load common

MASK='awk "/^Cpus_allowed_list/ { print \$2 }" /proc/self/status'

claims() {
    sed -n 's/.* @pando-cpu-//p' /proc/net/unix | sort -n | xargs
}

claims_are() {
    [[ $(claims) == "$1" ]]
}

# Each rank's picture, for ranks on one host of two packages with two cores of two threads.
pictures() {
    launch --dry-run --topology "${TOPOLOGY:-package:2 numa:1 l3:1 core:2 pu:2}" "$@"
    cat err >&2
    awk '/^rank .* on/ { printf "%s%s", sep, $5; sep = " " }' out
}

@test "as many one-rank jobs as there are cores, started at once by two users, get a core each" {
    needs_root 'be a second user'
    unset ASAN_OPTIONS UBSAN_OPTIONS
    local jobs=("${as_root[@]}" env STAGE="$STAGE" TEST_MARK="$SCRATCH" bash "$TOP/tests/programs/one_job_a_core.bash")
    capture "${jobs[@]}" --bind-to core
    same "$status $(<err)" '0 '
    same "$(head -n 1 out | xargs -n 1 | sort | uniq -d)" ''
    same "$(tail -n 1 out | wc -w)" "$(nproc)"
    capture "${jobs[@]}"
    same "$status $(tail -n 1 out | wc -w)" "0 $(nproc)"
}

@test "claims vanish when a job ends or its daemon is killed" {
    begin sh -c 'echo $PPID >up; sleep 600'
    eventually has_lines 1 up
    [[ -n $(claims) ]]
    kill -KILL "$(<up)"
    finish
    claims_are ''
    capture pando boot
    capture pando run grep -c @pando-cpu /proc/net/unix
    (($(<out) > 0))
    claims_are ''
    pando halt
    eventually nothing_is_left
}

@test "with more ranks than cores, or --bind-to none, ranks stay unbound and hwloc unloaded" {
    local loaded='; ! grep -q hwloc /proc/$PPID/maps'
    launch -n $(($(nproc) + 1)) sh -c "$MASK$loaded"
    same "$status $(sort -u out)" "0 $(sh -c "$MASK")"
    MV2_ENABLE_AFFINITY=0 launch sh -c "$MASK$loaded"
    printed "$(sh -c "$MASK")"
}

@test "a lone rank is bound without hwloc" {
    launch sh -c 'grep -c "@pando-cpu-" /proc/net/unix; ! grep -q hwloc /proc/$PPID/maps'
    same "$status" 0
    (($(<out) > 0))
}

@test "only allowed CPUs are used, and a request that cannot be met starts no rank" {
    local last=$(($(nproc) - 1))
    capture taskset -c $last pando run --bind-to core --report-bindings sh -c "$MASK"
    same "$(<out)" $last
    grep -Eq "^rank 0 on .*: \[.*B\] cpus $last\$" err
    capture taskset -c $last pando run --launcher local -host a:2 --bind-to core touch started
    failed 1 'on a: cannot bind: 2 ranks need 2 cores, and there are 1; --oversubscribe'
    capture taskset -c $last pando run --cpu-list 0-$((last + 1)) touch started
    failed 1 ".*the CPUs 0-$((last + 1)) are not all among the allowed $last"
    [[ ! -e started ]]
}

@test "explicit maps are followed, in Hydra's words and in MVAPICH2's" {
    launch -n 2 -l -bind-to user:1,0+1 sh -c "$MASK"
    printed '[0] 1' '[1] 0-1'
    MV2_CPU_MAPPING=0,1:0 launch -n 2 -l sh -c "$MASK"
    printed '[0] 0-1' '[1] 0'
    MV2_CPU_MAPPING=0 launch -n 2 true
    failed 1 '.*the CPU map has 1 entries for 2 ranks'
}

@test "the default leaves room for threads" {
    same "$(pictures -n 1)" '[BB/BB][BB/BB]'
    same "$(pictures -n 2)" '[BB/BB][../..] [../..][BB/BB]'
    same "$(OMP_NUM_THREADS=2 pictures -n 3)" '[BB/BB][BB/BB] [BB/BB][BB/BB] [BB/BB][BB/BB]'
    same "$(OMP_NUM_THREADS=2 pictures -n 2 --bind-to core)" '[BB/BB][../..] [../..][BB/BB]'
}

@test "each object can be bound to and mapped by" {
    same "$(pictures -n 2 --bind-to core)" '[BB/..][../..] [../BB][../..]'
    same "$(pictures -n 2 --bind-to hwthread)" '[B./..][../..] [.B/..][../..]'
    same "$(pictures -n 3 --bind-to socket)" '[BB/BB][../..] [../..][BB/BB] [BB/BB][../..]'
    same "$(pictures -n 2 --bind-to l3cache --map-by core)" '[BB/BB][../..] [BB/BB][../..]'
    same "$(pictures -n 3 --bind-to core --map-by numa)" '[BB/..][../..] [../..][BB/..] [../BB][../..]'
    same "$(pictures --map-by ppr:1:package:PE=2 --bind-to core)" '[BB/BB][../..] [../..][BB/BB]'
    same "$(pictures -n 2 --cpu-list 2,5-6 --bind-to core)" '[../B.][../..] [../..][.B/..]'
    same "$(pictures -n 5 --bind-to core --oversubscribe | cut -d ' ' -f 5)" '[BB/..][../..]'
}

@test "Open MPI's modifiers, Hydra's counts and its variable are followed" {
    same "$(pictures -n 5 --bind-to core:overload-allowed | cut -d ' ' -f 5)" '[BB/..][../..]'
    same "$(pictures -n 2 --bind-to core:2)" '[BB/BB][../..] [../..][BB/BB]'
    same "$(HYDRA_BINDING=hwthread pictures -n 2)" '[B./..][../..] [.B/..][../..]'
}

@test "a kernel that refuses to bind ends the job, which says how to do without" {
    ASAN_OPTIONS=detect_leaks=0 capture strace -f -o trace -e inject=sched_setaffinity:error=EPERM \
        pando run --launcher local -host a --bind-to core --oversubscribe true
    failed 1 'the kernel on a refuses to bind rank 0 .*: Operation not permitted; --bind-to none'
}

@test "ranks can be mapped by device, and kept to one kind of core" {
    export TOPOLOGY=$TOP/tests/programs/hybrid.xml
    same "$(pictures -n 2 --map-by gpu)" '[./.][B/.] [./.][./B]'
    same "$(pictures -n 1 --map-by nic)" '[B/B][./.]'
    same "$(pictures -n 1 --cpu-kind performance) $(pictures -n 1 --cpu-kind efficiency)" '[B/B][./.] [./.][B/B]'
    launch --dry-run --topology 'core:2 pu:1' --map-by gpu
    failed 1 'cannot bind on .*: there is no GPU'
}
