# The bundled MPI over shared memory and TCP on this machine, with MPICH as its oracle.
load common
load abi

@test "the constants, sizes and prototypes of mpi.h are those of Debian's MPICH, where it has them" {
    # Later versions of MPICH have changed these.
    local changed='P?MPI_Pready_list|MPIX_COMM_TYPE_NEIGHBORHOOD|MPI_DISPLACEMENT_CURRENT'
    changed+='|P?MPI_Request_get_status_(all|any|some)|P?MPI_Status_get_(error|source|tag)'
    check_header "cc -I$STAGE/include/pando/mpi" mpicc.mpich 300 600 "$NOT_AS_IN_MPICH|$changed"
    local theirs public
    theirs=$(mpicc.mpich -print-file-name=libmpich.so)
    public=$(objects_in "$theirs" | grep -c '^MPI_')
    check_objects "$STAGE/lib/pando/mpi/libmpi.so.12" "$theirs" "$public"
}

@test "the test programs pass on MPICH" {
    launch -n 2 mpi_point_to_point
    printed 'ok 2'
    launch -n 3 mpi_collectives
    printed 'ok 3'
    launch -n 3 mpi_objects
    printed 'ok 3'
    launch -n 2 mpi_all_collectives
    printed 'ok 2'
    launch -n 2 mpi_flow 3
    printed 'ok 3'
    launch mpi_errors
    printed 'ok 1'
    launch -n 3 mpi_traffic 1 4 6000000
    printed 'ok 3'
    local pattern
    for pattern in ring all flood; do
        launch -n 2 mpi_pattern $pattern
        printed 'ok 2'
    done
}

@test "random datatypes measure and pack as MPICH's do" {
    launch mpi_datatypes 1
    mv out theirs
    launch bundled_datatypes 1
    same "$status $(wc -l <out)" '0 2001'
    diff theirs out
}

@test "bad arguments give the standard's classes" {
    launch bundled_errors
    printed 'ok 1'
}

@test "point-to-point works over shared memory and over TCP" {
    launch -n 3 bundled_point_to_point
    printed 'ok 3'
    PANDO_SINGLE_COPY=0 launch -n 2 bundled_point_to_point
    printed 'ok 2'
    launch -host a,b --on-demand-threshold 0 bundled_point_to_point
    printed 'ok 2'
}

@test "collectives work at 1 to 9 ranks, on both sides of the on-demand threshold" {
    local ranks threshold program
    for ranks in {1..9}; do
        [[ -z $SANITIZED || $ranks == [1247] ]] || continue
        for threshold in 0 64; do
            for program in bundled_{collectives,all_collectives,objects}; do
                launch -host a:2,b,c:3 -n "$ranks" --on-demand-threshold $threshold "$program"
                printed "ok $ranks"
            done
        done
    done
}

@test "on demand, collectives keep a rank's connections logarithmic" {
    PANDO_COUNTERS=1 launch -host 'n[1-64]' --on-demand-threshold 0 bundled_pattern collectives
    same "$status $(<out)" '0 ok 64'
    (($(counter connections | xargs -n 1 | tail -n 1) <= 12))
}

@test "TCP rides out a pulled cable, gives up on one that stays out, and waits for a busy peer" {
    in_cluster --hosts 2 <<'END'
flow_on() { eventually has_lines $(($(wc -l <flowing) + 2)) flowing; }
# Only between the ranks' hosts, so that the daemons stay in touch.
cut() { on n2 nft "add table inet cut; add chain inet cut in { type filter hook input priority 0; }; add rule inet cut in ip saddr n1 drop"; }
: >flowing
PANDO_LINK_TIMEOUT=3 pando run -host n1,n2 bundled_flow 0 &
flow_on && cut && sleep 1 && on n2 nft delete table inet cut && flow_on
touch busy && eventually has_lines 1 computing && sleep 5 && rm busy && flow_on
echo survived
cut
wait $!
END
    failed 1 'rank . on n.: MPI_.*: lost the connection to rank . on n.: over TCP: the link is still down'
    same "$(<out)" survived
}

@test "a first connection on demand waits for a link that is down, up to the limit" {
    in_cluster --hosts 2 <<'END'
on n2 nft "add table inet cut; add chain inet cut in { type filter hook input priority 0; }; add rule inet cut in ip saddr n1 reject with icmp host-unreachable"
PANDO_LINK_TIMEOUT=0.5 pando run -host n1,n2 --on-demand-threshold 0 bundled_pattern ring || echo "status $?"
pando run -host n1,n2 --on-demand-threshold 0 bundled_pattern ring 2>notices &
eventually grep -q 'still trying to reach' notices
on n2 nft delete table inet cut
wait $!
END
    failed 0 'rank . on n.: MPI_.*: lost the connection to rank . on n.: over TCP: .*the link is still down after 0.5 s'
    same "$(xargs <out)" 'status 1 ok 2'
}

@test "a rank hears of the exit of one that never read its word" {
    launch -host a,b bash -c '. "$WIRE"; pmi_init; ask cmd=barrier_in
        if ((PMI_RANK)); then read -r -N 1 -u "$PMI_FD" _; echo cmd=pando_detach >&"$PMI_FD"; exit; fi
        ask "cmd=pando_tell rank=1 value=ping"; echo "$reply"; ask cmd=finalize'
    printed 'cmd=pando_told rank=1'
}

@test "random traffic arrives whole and in order" {
    local seed
    for seed in 1 2 3; do
        launch -n $((seed + 1)) bundled_traffic $seed 6 6000000
        printed "ok $((seed + 1))"
        PANDO_SINGLE_COPY=0 launch -host a:2,b:2,c --on-demand-threshold $((seed * 2)) bundled_traffic $seed 6 6000000
        printed 'ok 5'
    done
}

@test "a large message within a host is copied once, or twice where the kernel forbids that" {
    PANDO_COUNTERS=1 launch -n 2 bundled_pattern all
    same "$status $(counter shm_pulled) $(counter tcp_sent)" '0 160000 0'
    ASAN_OPTIONS=detect_leaks=0 PANDO_COUNTERS=1 launch -n 2 \
        strace -o /dev/null -e inject=process_vm_readv:error=EPERM bundled_pattern all
    same "$status $(counter shm_pulled)" '0 0'
    (($(counter shm_sent) > 160000))
}

@test "senders that outrun a receiver wait for room" {
    launch -n 5 bundled_pattern flood
    printed 'ok 5'
    launch -host a,b,c bundled_pattern flood
    printed 'ok 3'
}

@test "a host's shared memory grows linearly with its ranks" {
    local ranks sizes=()
    for ranks in 4 40; do
        rm -f initialized open
        begin -n $ranks bundled_pattern gate
        eventually has_lines $ranks initialized
        sizes+=("$(marked_processes | xargs -I PID find /proc/PID/fd -lname '*pando-channel*' | xargs stat -L -c %s)")
        touch open
        finish
        printed "ok $ranks"
    done
    same "${sizes[1]}" $((10 * sizes[0]))
}

@test "up to the threshold all pairs connect in init, and above it only those that talk" {
    export PANDO_COUNTERS=1
    launch -host 'n[1-12]' --on-demand-threshold 12 bundled_pattern ring
    same "$status $(counter connections)" '0 11'
    launch -host 'n[1-12]' --on-demand-threshold 11 bundled_pattern ring
    same "$status $(counter connections)" '0 2'
    MV2_ON_DEMAND_THRESHOLD=11 launch -host 'n[1-12]' bundled_pattern ring
    same "$status $(counter connections)" '0 2'
}

@test "ranks that connect to each other at once end up with one connection, and lose nothing" {
    local _
    for _ in {1..10}; do
        PANDO_COUNTERS=1 launch -host 'n[1-12]' --on-demand-threshold 0 bundled_pattern all
        same "$status $(<out) $(counter connections)" '0 ok 12 11'
    done
}

@test "a rank may ask for many addresses before it makes any progress" {
    launch -host a:70,b:70 bundled_pattern all
    printed 'ok 140'
}

@test "strangers cannot connect, and a peer that is busy is no fault" {
    begin -host a,b,c,d --on-demand-threshold 0 bundled_pattern gate
    eventually has_lines 4 initialized
    local port stranger strangers=()
    for port in $(ss -Hltnp | grep -E "bundled_pattern\",pid=($(marked_processes | paste -sd '|'))," | awk '{ print $4 }'); do
        [[ $port == 127.0.0.1:* ]]
        exec {stranger}<>"/dev/tcp/127.0.0.1/${port#*:}"
        head -c 56 /dev/zero >&"$stranger"
        strangers+=("$stranger")
    done
    same "${#strangers[@]}" 4
    touch open
    finish
    printed 'ok 4'
    for stranger in "${strangers[@]}"; do same "$(cat <&"$stranger" 2>/dev/null)" ''; done
}

@test "1,024 ranks say hello, each with under 2 MB of private memory" {
    [[ -z $SANITIZED ]] || { launch -host 'n[1-32]:4' bundled_hello && grep -q '^ok 128 ' out && return; }
    launch -host 'n[1-128]:8' bundled_hello
    grep -q '^ok 1024 ' out
    launch -host 'n[1-128]:8' bundled_pattern memory
    same "$status $(wc -l <out)" '0 1024'
    (($(sort -n out | tail -n 1) < 2000))
}

@test "a program runs with no launcher, and under Hydra" {
    capture bundled_collectives
    printed 'ok 1'
    PANDO_TCP_INTERFACE=lo capture mpiexec.hydra -n 3 bundled_traffic 1 2 1000000 </dev/null
    printed 'ok 3'
}

@test "NetPIPE's integrity check passes over shared memory and over TCP" {
    local hosts
    for hosts in a:2 a,b; do
        PANDO_COUNTERS=1 launch -host $hosts --mpi bundled NPmpich2 -i -n 5 -u 8388608 -o np.out
        same "$status $(counter rank) $(grep -ci failed err)" '0 0 1 0'
        (($(grep -c 'Integrity check passed' err) > 35))
    done
    [[ $(counter tcp_sent) == [1-9]* ]]
}

@test "a program that needs a function which the library lacks is refused with its name" {
    printf '%s\n' '#include <mpi.h>' 'void MPIR_Err_create_code(void);' 'int main(int argc, char **argv) {' \
        'MPI_Init(&argc, &argv);' 'if (argc > 1) MPIR_Err_create_code();' 'return MPI_Finalize(); }' >private.c
    mpicc.mpich -o private private.c -Wl,-z,lazy
    launch -n 8 --mpi bundled ./private
    failed 1 'rank . on .*: MPI_Init: the program needs MPIR_Err_create_code, which the bundled MPI lacks'
    same "$(wc -l <err)" 1
    PANDO_CHECK_FUNCTIONS=0 launch -n 2 --mpi bundled ./private
    printed
}

@test "pando cc compiles, links, shows its command, and lets a profiler in" {
    printf '%s\n' '#include <mpi.h>' '#include <stdio.h>' \
        'int MPI_Barrier(MPI_Comm comm) { puts("seen"); return PMPI_Barrier(comm); }' \
        'int main(void) { return MPI_Init(0, 0) || MPI_Barrier(MPI_COMM_WORLD) || MPI_Finalize(); }' >profiled.c
    pando cc -Werror -c profiled.c && pando cc -o profiled profiled.o
    launch -n 2 ./profiled
    printed seen seen
    [[ $(PANDO_CC=clang pando cc -show x.c) == 'clang -I'*' x.c -L'*' -lmpi' ]]
}

@test "an abort, a killed peer and a bad setting each end the job with the cause" {
    launch -host a,b bundled_fault abort
    failed 42 'rank 1 on b aborted the job with code 42'
    begin -host a,b sh -c 'echo $$ >pid.$PMI_RANK; exec bundled_pattern stream'
    eventually has_lines 2 flowing
    kill -KILL "$(<pid.1)"
    finish
    failed 137 'rank 1 on b was killed by SIGKILL'
    PANDO_RDMA_RETRY_COUNT=9 launch -n 4 bundled_hello
    failed 1 '.*PANDO_RDMA_RETRY_COUNT: expected a whole number from 0 to 7'
}

@test "ranks that sleep can be woken any number of times" {
    launch -n 3 sh -c 'PANDO_OWN_CORE=0 exec bundled_pattern self'
    printed 'ok 3'
}

@test "a send that has returned arrives with no further call of its sender" {
    launch -host a,b bundled_pattern late
    printed 'ok 2'
}

@test "on demand, only the ranks that talk to another host open the network" {
    launch -host 'n[1-4]:4' --on-demand-threshold 0 --timing bundled_hello
    same "$status $(grep -c '^put  *keys: 4,' err)" '0 1'
}
