# Input ten times the usual size, whose times are in bench/large; many ranks; and chaos.
load common

# Runs a job as `launch` does, and fails if any of its processes had more than so many MiB.
launch_within() {
    capture python3 -c 'import resource, subprocess, sys
status = subprocess.call(sys.argv[1:])
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss // 1024, file=open("peak", "w"))
sys.exit(status)' pando run --launcher local "${@:2}" </dev/null
    [[ -n $SANITIZED ]] || (($(<peak) <= $1)) || { echo "took $(<peak) MiB" && false; }
}

@test "100,000 host lines" {
    seq -f 'node%06g.cluster.example slots=4' 100000 >hosts
    launch_within 64 -f hosts -n 6 wireup all
    printed 'ok 6'
}

@test "a 1 MB environment, of 20,000 variables" {
    seq -f 'LARGE_%05g=0123456789012345678901234567890123456789' 20000 >variables
    # shellcheck disable=SC2046 # one word a variable
    capture env $(<variables) pando run --launcher local -host a,b --fanout 1 -outfile-pattern env.%r env </dev/null
    same "$status $(<err)" '0 '
    grep '^LARGE_' env.1 | sort | cmp - variables
}

@test "100,000 keys, brought down with the fence and fetched on demand" {
    local threshold
    for threshold in 4M 0; do
        launch_within 48 -host 'n[1-4]' --fanout 2 --kvs-threshold $threshold pmi_keys 100000
        printed 'ok 100000'
    done
}

@test "a line of 100 MB, with one label" {
    launch_within 24 -host a,b --fanout 1 -l sh -c '[ $PMI_RANK = 0 ] || { head -c 100000000 /dev/zero; echo; }'
    mv out line
    same "$status $(wc -c <line) $(tr -d '\0' <line)" '0 100000005 [1] '
}

@test "input past a limit is refused before it costs memory" {
    local hosts
    for hosts in 'n[1-999999999]' 'a[1-9999]b[1-9999]c[1-9999]' 'n:999999999'; do
        launch_within 24 -host "$hosts" true
        failed 1 '-host.*(limit|from 1 to)'
    done
    launch_within 24 -n 999999999 true
    failed 1 '-n.*16777216'
}

@test "a thousand ranks that fail alike cause one message" {
    launch -host 'n[1-8]:125' sh -c 'exit 3'
    failed 3 'rank [0-9]+ on n. exited with status 3'
    launch -host 'n[1-8]:125' ./absent
    failed 127 'cannot run ./absent on n.: No such file'
    PANDO_RDMA_TIMEOUT=many launch -host 'n[1-8]:125' bundled_hello
    failed 1 'rank [0-9]+ on n.: MPI_Init: PANDO_RDMA_TIMEOUT'
    same "$(wc -l <err)" 1
}

@test "strangers on the PMIx port do not stall Open MPI's start" {
    launch -n 2 bash -c 'for talk in "" Hello, "is anybody there? I have no idea what to say"; do
        exec {stranger}<>"/dev/tcp/127.0.0.1/${PMIX_SERVER_URI4##*:}"; printf %s "$talk" >&$stranger
    done; exec ompi_world'
    printed "0 of 2 on $(uname -n), 2 here" "1 of 2 on $(uname -n), 2 here"
}

@test "30 rounds of chaos leave no hang, no false success and no remains" {
    DEADLINE=300 capture "$TOP/tests/chaos" 30
    same "$status $(<err)" '0 '
    # A process that is killed as the sanitizer looks for leaks makes it complain.
    grep -LE 'ERROR: (Address|Leak)Sanitizer|runtime error' sanitizer.* 2>/dev/null | xargs rm -f
}
