# The PMI-1 server, the store behind it, and libpmi.
load common

@test "1,024 ranks on 128 daemons read every address" {
    launch -host 'n[1-128]:8' wireup all
    printed 'ok 1024'
}

@test "a wire client reads every address, in both modes" {
    launch -host 'n[1-9]:4' --fanout 2 wireup-wire all
    printed 'ok 36'
    launch -host 'n[1-9]:4' --fanout 2 --kvs-threshold 0 wireup-wire all
    printed 'ok 36'
}

@test "on demand, reading 1,024 addresses takes under 100 fetches a host" {
    launch -host 'n[1-128]:8' --kvs-threshold 0 pmi_client fetches
    same "$status $(wc -l <out)" '0 1024'
    (($(sort -n out | head -n 1) > 0 && $(sort -n out | tail -n 1) < 100))
}

@test "below the threshold it takes none" {
    launch -host 'n[1-8]:2' --fanout 2 pmi_client fetches
    same "$status $(sort -u out)" '0 0'
}

@test "libpmi's gets need no socket, and cannot write to the table" {
    launch -host a:2,b:2 pmi_client shared
    printed 'ok 4'
}

@test "libpmi works under Pando, in both modes" {
    OVERWRITE=1 launch -host a:2,b,c:3 --fanout 1 pmi_client api
    printed 'ok 6'
    OVERWRITE=1 launch -host a:2,b,c:3 --fanout 1 --kvs-threshold 0 pmi_client api
    printed 'ok 6'
}

@test "libpmi works with no launcher" {
    OVERWRITE=1 capture pmi_client api
    printed 'ok 1'
    capture pmi_client clique
    printed '0: 0'
    capture pmi_client abort
    same "$status $(<err)" $'42 the reason,\non two lines'
}

@test "libpmi works under Hydra, through a descriptor and through a port" {
    capture mpiexec.hydra -n 3 pmi_client api </dev/null
    printed 'ok 3'
    capture mpiexec.hydra -localhost 127.0.0.1 -pmi-port -n 3 pmi_client api </dev/null
    printed 'ok 3'
    capture mpiexec.hydra -n 2 pmi_client clique </dev/null
    printed '0: 0 1' '1: 0 1'
    capture mpiexec.hydra -n 2 pmi_client abort </dev/null
    same "$status" 42
}

@test "libpmi spawns, under Hydra and under Pando" {
    capture mpiexec.hydra -n 1 "$STAGE/programs/pmi_client" spawn </dev/null
    printed 'child 0 of 2: a b, inherited' 'child 1 of 2: a b, inherited'
    launch pmi_client spawn
    printed 'child 0 of 2: a b, inherited' 'child 1 of 2: a b, inherited'
}

@test "libpmi exports what pmi.h declares, and nothing else" {
    same "$(nm -D --defined-only "$STAGE/lib/pando/libpmi.so.0" | awk '{ print $3 }' | sort)" \
        "$(sed -n 's/^int \(PMI_[A-Za-z_]*\)(.*/\1/p' "$STAGE/include/pando/pmi.h" | sort)"
}

@test "the clique follows the placement" {
    launch -host a,b:2 -n 5 pmi_client clique
    printed '0: 0 3' '3: 0 3' '1: 1 2 4' '2: 1 2 4' '4: 1 2 4'
}

@test "a rank learns its own host's share of a placement that is too long for its greeting" {
    local hosts
    hosts=$(for i in {1..20}; do echo "n$i:$((1 + i % 2))"; done | paste -sd,)
    launch -host "$hosts" -n 32 pmi_client clique
    same "$status $(grep -E '^(2|29|31):' out | sort -n | xargs)" '0 2: 2 29: 29 31: 0 1 30 31'
    launch -host "$hosts" -n 32 --on-demand-threshold 1 bundled_collectives
    printed 'ok 32'
    launch -host "$hosts" -n 32 bash -c '
        [[ $PMI_RANK = 31 ]] || exit 0
        . "$WIRE"; ask "cmd=pando_neighbours from=1"; echo "$reply"'
    printed 'cmd=pando_neighbours rc=0 node=0 size=4 value=1,30,31'
}

@test "the process mapping covers every rank, or is one pass if that is too long for MPICH 4" {
    local script='[[ $PMI_RANK = 0 ]] || exit 0
        . "$WIRE"; pmi_init; ask "cmd=get kvsname=$kvs key=PMI_process_mapping"; echo "$reply"; ask cmd=finalize'
    launch -host a,b -n 5 bash -c "$script"
    printed 'cmd=get_result rc=0 value=(vector,(0,2,1),(0,2,1),(0,1,1))'
    launch -host a,b -n 240 bash -c "$script"'; echo $I_MPI_NODEMAP_ALGORITHM'
    printed 'cmd=get_result rc=0 value=(vector,(0,2,1))' pmi_alltoall
    I_MPI_NODEMAP_ALGORITHM=auto launch -host a,b -n 240 bash -c "$script"
    printed 'cmd=get_result rc=-1 msg=not_found'
}

@test "where no mapping fits, a library that exchanges host names instead causes a warning" {
    local hosts
    hosts=$(printf 'a,b:2,%.0s' {1..60})a
    launch -host "$hosts" bash -c '[[ $PMI_RANK = 0 ]] || exit 0
        . "$WIRE"; ask "cmd=get key=PMI_process_mapping"; echo "$reply"; ask "cmd=put key=hostname[0] value=a"'
    failed 0 '.*this placement is too long for PMI_process_mapping'
    same "$(<out)" 'cmd=get_result rc=-1 msg=not_found'
}

@test "each job has a name of its own" {
    launch bash -c '. "$WIRE"; pmi_init; echo "$kvs"; ask cmd=finalize'
    mv out first
    launch bash -c '. "$WIRE"; pmi_init; echo "$kvs"; ask cmd=finalize'
    [[ -s first && $(<first) != "$(<out)" ]]
}

@test "a value is fetched from its owner with no barrier, and a missing one fails when the owner exits" {
    launch -host a,b,c,d --fanout 2 bash -c '. "$WIRE"
        case $PMI_RANK in
        1) ask "cmd=pando_ask rank=3 key=port"; echo "$reply"
           ask "cmd=pando_ask rank=3 key=other"; echo "$reply" ;;
        3) echo "cmd=pando_post key=port value=4 2" >&"$PMI_FD" ;;
        esac'
    printed 'cmd=pando_answer rank=3 rc=0 value=4 2' 'cmd=pando_answer rank=3 rc=-1 msg=exited'
}

@test "requests sent all at once are answered in order" {
    launch -host a,b bash -c '{
            for i in $(seq 20000); do echo "cmd=put key=$PMI_RANK-$i value=$i"; done
            printf "cmd=barrier_in\ncmd=get key=1-20000\n"
        } >&"$PMI_FD" &
        head -n 20002 <&"$PMI_FD" | tail -n 1'
    printed 'cmd=get_result rc=0 value=20000' 'cmd=get_result rc=0 value=20000'
}

@test "an abort ends the job with its code and its message" {
    launch -host a:2,b:2 pmi_client abort
    failed 42 'rank 3 on b aborted the job with code 42: the reason, on two lines$'
}

@test "an abort with 0 is announced, and one with 256 is no success" {
    launch bash -c 'echo cmd=abort exitcode=0 >&"$PMI_FD"; sleep 600'
    failed 0 'rank 0 .* aborted the job with code 0$'
    launch bash -c 'echo cmd=abort exitcode=256 >&"$PMI_FD"'
    failed 1 'rank 0 .* aborted the job with code 256$'
}

@test "a barrier that cannot complete fails, and names the rank that left" {
    local rank
    for rank in 0 3 5; do
        launch -host a:2,b:2,c,d --fanout 2 sh -c "[ \$PMI_RANK = $rank ] || exec wireup-wire ring"
        failed 1 "rank $rank on . exited while other ranks wait for it in a barrier"
    done
}

@test "a rank that exits without finalizing fails the job" {
    launch -host a,b bash -c '. "$WIRE"; pmi_init; [[ $PMI_RANK = 1 ]] || sleep 600'
    failed 1 'rank 1 on b exited without calling MPI_Finalize'
}

@test "a bad PMI line fails the job with one message" {
    launch -host a bash -c 'echo cmd=dance >&"$PMI_FD"; sleep 600'
    failed 1 "rank 0 on a made a bad PMI request: 'dance' is no PMI-1 command"
    launch -host a bash -c 'printf "cmd=get\0key=k\n" >&"$PMI_FD"; sleep 600'
    failed 1 'rank 0 on a made a bad PMI request: a line holds a NUL byte'
    launch -host a bash -c 'yes | tr -d "\n" >&"$PMI_FD"'
    failed 1 'rank 0 on a made a bad PMI request: a line is longer than the limit'
}

@test "a put into another job's space is refused, and a key that is posted twice fails the job" {
    launch bash -c '. "$WIRE"; ask "cmd=put kvsname=other key=k value=v"; echo "$reply"
        ask cmd=barrier_in; ask "cmd=get key=k"; echo "$reply"'
    printed 'cmd=put_result rc=-1 msg=unknown_kvsname' 'cmd=get_result rc=-1 msg=not_found'
    launch bash -c 'printf "cmd=pando_post key=k value=%s\n" 1 2 >&"$PMI_FD"; sleep 600'
    failed 1 ".*the key 'k' was posted twice"
}

@test "a full store fails the job, and says so" {
    capture bash -c 'ulimit -f 64; exec pando run bash -c "$0"' '. "$WIRE"; pmi_init
        for i in $(seq 100); do ask "cmd=put key=$i value=$(printf %01000d 0)"; ask cmd=barrier_in; done'
    failed 1 ".*the job's key-value store is full at 65536 bytes"
}

@test "overwriting a value does not fill the store, at any threshold" {
    ulimit -f 1024
    for threshold in 0 10K 4M; do
        launch -host a:2,b:2,c:2 --fanout 1 --kvs-threshold $threshold pmi_overwrite
        printed
    done
}
