# The PMI-2 server, with Slurm's client library and with Pando's.
load common

@test "Slurm's libpmi2 works, ring included" {
    ldd "$STAGE/programs/slurm_pmi2_client" | grep -q '=> /\(usr/\)\?lib/.*libpmi2.so.0'
    launch -host 'a:2,n[1-9],b:3' -n 20 --fanout 2 slurm_pmi2_client api
    printed 'ok 20'
    launch -host a,b:2 slurm_pmi2_client names
    printed 'ok 3'
}

@test "Pando's libpmi2 works, in both modes and alone" {
    launch -host 'a:2,n[1-9],b:3' --fanout 3 pmi2_client api
    printed 'ok 14'
    launch -host a:2,b,c --kvs-threshold 0 pmi2_client api
    printed 'ok 4'
    launch -host a,b:2 pmi2_client names
    printed 'ok 3'
    capture pmi2_client api
    printed 'ok 1'
}

@test "it takes NULL for results that the caller does not want" {
    launch -host a,b:2 pmi2_client less
    printed 'ok 3'
}

@test "it replaces Slurm's in a linked program, whose gets then need no socket" {
    [[ -z $SANITIZED ]] || { LD_PRELOAD=$(cc -print-file-name=libasan.so) && export LD_PRELOAD ASAN_OPTIONS=detect_leaks=0; }
    LD_LIBRARY_PATH=$STAGE/lib/pando launch -host a:2,b slurm_pmi2_client shared
    printed 'ok 3'
}

@test "it exports what Slurm's does" {
    exports() { nm -D --defined-only "$1" | awk '{ print $3 }' | sort; }
    same "$(exports "$STAGE/lib/pando/libpmi2.so.0")" "$(exports "$(cc -print-file-name=libpmi2.so.0)")"
}

@test "both libraries spawn" {
    local client
    for client in pmi2_client slurm_pmi2_client; do
        launch -host a,b -n 1 -prepend-pattern '%g.%r %h: ' "$client" spawn
        printed '0.0 a: ok 1' '1.0 b: program 0: a;b, inherited' '1.0 b: ok 3' \
            '1.1 b: program 1: c d, inherited' '1.2 b: program 1: c d, inherited'
    done
}

@test "an abort, and a ring or a node attribute that cannot come, each end the job" {
    launch -host a,b slurm_pmi2_client abort
    failed 1 'rank 1 on b aborted the job with code 1: the reason; all of it$'
    launch -host a,b pmi2_client abort
    failed 1 'rank 1 on b aborted the job with code 1: the reason; all of it$'
    launch -host a,b slurm_pmi2_client ring
    failed 1 'rank 0 on a exited while other ranks wait for it in a barrier'
    launch -host a:2 slurm_pmi2_client attribute
    failed 1 "rank 1 on a waits for the node attribute 'never', and no rank there can put it"
}
