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

# Each rank's CPUs on two packages of four cores, whose second threads are 8 to 15.
cpus() {
    launch --dry-run --topology "package:2 numa:1 l3:1 l2:2 core:2 pu:2(indexes=0,8,1,9,2,10,3,11,4,12,5,13,6,14,7,15)" "$@"
    cat err >&2
    awk '/^rank .* on/ { printf "%s%s", sep, /not bound/ ? "-" : $7; sep = " " }' out
}

# Takes lines of `OPTIONS | CPUS`.
each_binds() {
    local line words
    while read -r line; do
        read -ra words <<<"${line% | *}"
        same "${line% | *} | $(cpus "${words[@]}" </dev/null)" "$line"
    done
}

@test "Open MPI's and Hydra's objects, modifiers and rankings" {
    each_binds <<'END'
-n 3 --bind-to l2cache | 0-1,8-9 2-3,10-11 4-5,12-13
-n 2 -bind-to l2cache:2 | 0-3,8-11 4-7,12-15
-n 1 --bind-to board | 0-15
-n 2 --bind-to l5cache:if-supported | - -
-n 3 -bind-to rr | 0 1 2
-n 3 -bind-to core -map-by core:2 | 0,8 2,10 4,12
-n 3 --bind-to hwthread --map-by core | 0 1 2
-n 3 --bind-to numa:limit=2 | 0-3,8-11 0-3,8-11 4-7,12-15
-n 4 --map-by socket --bind-to core --rank-by core | 0,8 1,9 4,12 5,13
-n 4 --map-by l2cache --bind-to core --rank-by package | 0,8 4,12 2,10 6,14
-n 4 --map-by ppr:2:package --bind-to core --rank-by span | 0,8 4,12 1,9 5,13
-n 2 --map-by slot:PE=4:HWTCPUS --bind-to hwthread | 0-1,8-9 2-3,10-11
-n 2 --use-hwthread-cpus --map-by slot:PE=2 --bind-to core | 0,8 1,9
-n 2 --map-by pe-list=1,4-5 | 1,4-5,9,12-13 1,4-5,9,12-13
-n 2 --map-by PE-LIST=1,4-5:ORDERED | 1,9 4,12
-n 2 --cpu-list 2,3 --bind-to cpu-list:ordered | 2 3
END
    export TOPOLOGY=$TOP/tests/programs/hybrid.xml
    same "$(pictures -n 1 -bind-to gpu0)" '[./.][B/B]'
    same "$(pictures -n 3 --map-by dist:device=gpu --bind-to core)" '[./.][B/.] [./.][./B] [B/.][./.]'
    launch --dry-run --topology "$TOPOLOGY" -bind-to ib7
    failed 1 ".*there is no device 'ib7'"
}

@test "srun's and PALS's bindings" {
    each_binds <<'END'
-n 2 --cpu-bind=verbose,cores | 0,8 1,9
-n 2 --cpu-bind=cores --cpus-per-rank 4 | 0-1,8-9 2-3,10-11
-n 2 --cpu-bind core --cpus-per-rank 4 | 0-3,8-11 4-7,12-15
-n 2 --cpu-bind=threads | 0 8
-n 2 --cpu-bind=sockets,quiet | 0-3,8-11 4-7,12-15
-n 2 --cpu-bind depth --cpus-per-rank 3 | 0-2 3-5
-n 3 --cpu-bind list:1-2,9:4 | 1-2,9 4 1-2,9
-n 2 --cpu-bind mask:0x3:0xc000 | 0-1 14-15
-n 3 --cpu-bind=map_cpu:0xa*2,3 | 10 10 3
-n 2 --cpu-bind=v,mask_cpu:f0,1 | 4-7 0
-n 2 --cpu-bind=map_ldom:1,0 | 4-7,12-15 0-3,8-11
-n 1 --cpu-bind=none | -
-n 2 --threads-per-core 1 --cpus-per-rank 2 | 0-1 2-3
-n 2 --hint=nomultithread | 0 1
-n 2 --hint=memory_bound | 0 4
END
}

@test "Intel MPI's and MVAPICH2's pinning" {
    each_binds <<'END'
-n 4 -genv I_MPI_PIN_DOMAIN core | 0,8 1,9 4,12 5,13
-n 2 -genv I_MPI_PIN_DOMAIN omp:compact -genv OMP_NUM_THREADS 4 | 0-1,8-9 4-5,12-13
-n 3 -genv I_MPI_PIN_DOMAIN 2 -genv I_MPI_PIN_ORDER scatter | 0,8 4,12 2,10
-n 2 -genv I_MPI_PIN_DOMAIN [3,c0] | 0-1 6-7
-n 3 -genv I_MPI_PIN_PROCESSOR_LIST 5,1-2 | 5 1 2
-n 3 -genv I_MPI_PIN_PROCESSOR_LIST allcores:grain=2,shift=2 | 0,8 1,9 4,12
-n 1 -genv I_MPI_PIN_DOMAIN core -genv I_MPI_PIN_PROCESSOR_EXCLUDE_LIST 0,8 | 1,9
-n 1 -genv I_MPI_PIN off -genv I_MPI_PIN_DOMAIN core | -
-n 2 -genv I_MPI_PIN_DOMAIN socket --bind-to core | 0,8 1,9
-n 2 -binding domain=cache2;order=compact | 0-1,8-9 2-3,10-11
-n 2 -binding map=2-3,-1 | 2-3 -
-n 2 -genv MV2_CPU_BINDING_POLICY scatter | 0,8 4,12
-n 2 -genv MV2_CPU_BINDING_LEVEL socket | 0-3,8-11 0-3,8-11
-n 2 -genv MV2_CPU_BINDING_POLICY hybrid -genv MV2_THREADS_PER_PROCESS 2 | 0-1,8-9 2-3,10-11
END
    I_MPI_PIN_DOMAIN=rack launch true
    failed 0 "I_MPI_PIN_DOMAIN: expected auto, .*, not 'rack'; the ranks are bound without it"
}

@test "each program has its own binding and its own threads" {
    each_binds <<'END'
-n 1 --bind-to none a : -n 1 --bind-to core b | - 0,8
-n 1 a : -n 2 --bind-to core b | 0,8 1,9 2,10
-n 1 --bind-to core a : -n 1 --cpu-bind list:0 b | 1,9 0
-n 1 --bind-to core a : -n 2 -env OMP_NUM_THREADS 3 b | 0,8 1-3,9-11 4-6,12-14
-n 1 -x OMP_NUM_THREADS=2 a : -n 1 -x OMP_NUM_THREADS=6 b | 0-1,8-9 2-7,10-15
END
    same "$(OMP_NUM_THREADS=2 cpus -n 2 --bind-to core -genvnone)" '0,8 1,9'
    same "$(OMP_NUM_THREADS=2 cpus -n 1 --bind-to core -genvlist OMP_NUM_THREADS)" '0-1,8-9'
    launch -l -n 1 --bind-to none sh -c "$MASK" : -n 1 --cpu-bind map_cpu:1 sh -c "$MASK"
    printed "[0] $(sh -c "$MASK")" '[1] 1'
}

@test "a rank file's slots become CPUs, and a missing core names its line" {
    printf 'rank %s=a slot=%s\n' 0 1 1 1:0-1 2 '0:3;1:3' 3 '1:*' >ranks
    same "$(cpus --rankfile ranks)" '1,9 4-5,12-13 3,7,11,15 4-7,12-15'
    same "$(cpus --rankfile ranks --use-hwthread-cpus | cut -d ' ' -f 1,2)" '8 4,12'
    echo 'rank 4=a slot=8' >>ranks
    launch --dry-run --topology 'package:2 core:4 pu:1' --rankfile ranks
    failed 1 'cannot bind on a: ranks:5: there is no core 8, only 0-7'
}

@test "memory is bound as each launcher asks" {
    local policy='awk "NR == 1 { print \$2 }" /proc/self/numa_maps' case
    [[ -e /proc/self/numa_maps ]] || skip 'the kernel lacks NUMA'
    for case in '--mem-bind=map_mem:0 bind:0' '--mem-bind=prefer,mask_mem:0x1 prefer:0' \
        '--membind=interleave:0 interleave:0' '--membind=firsttouch local'; do
        launch "${case% *}" sh -c "$policy"
        printed "${case#* }"
    done
    launch --mem-bind list:999 true
    failed 1 '.*the NUMA nodes 999 are not all among the allowed'
}

@test "ranks see the GPUs that they are given" {
    local show='echo $CUDA_VISIBLE_DEVICES'
    launch -l -n 2 -gpus-per-proc 2 sh -c "$show"
    printed '[0] 0,1' '[1] 2,3'
    CUDA_VISIBLE_DEVICES=5,7 launch -l -n 3 --gpu-bind=single:2 sh -c "$show"
    printed '[0] 5' '[1] 5' '[2] 7'
    launch -l -n 2 --gpu-bind=mask_gpu:0x6,1 sh -c "$show"
    printed '[0] 1,2' '[1] 0'
}
