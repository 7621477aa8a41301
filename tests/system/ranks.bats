# What ranks are started with, and how their ends are reported.
load common

@test "with no hosts and no count, one rank runs here" {
    capture pando run sh -c 'echo "$PMI_RANK of $PMI_SIZE on $(uname -n)"'
    printed "0 of 1 on $(uname -n)"
}

@test "a local job touches neither the network nor the resolver" {
    ASAN_OPTIONS=detect_leaks=0 capture strace -f -o trace -e trace=socket,bind,connect,openat pando run -n 2 true
    printed
    grep -q 'pando-kvs\|/proc/self/fd' trace
    same "$(grep -cE '/etc/(hosts|resolv.conf|nsswitch.conf)' trace)" 0
    # Its one socket beyond Unix's is where PMIx clients would call, on loopback.
    same "$(grep -cE 'socket\(AF_[^U]' trace) $(grep -c 'sa_family=AF_[^U]' trace)" '1 1'
    grep -q 'bind(.*"127.0.0.1"' trace
}

@test "ranks follow the slots in order, and wrap round" {
    launch -host a:2,b,a -n 6 sh -c 'echo $PMI_RANK $MPI_LOCALRANKID/$MPI_LOCALNRANKS'
    printed '0 0/5' '1 1/5' '2 0/1' '3 2/5' '4 3/5' '5 4/5'
}

@test "-ppn overrides the slots" {
    launch -host a:7,b -ppn 2 sh -c 'echo $PMI_RANK $MPI_LOCALRANKID'
    printed '0 0' '1 1' '2 0' '3 1'
}

@test "arguments and the environment arrive byte for byte" {
    export ODD=$'two  blanks\n\'a\' "b" $c `d` \\ \xff'
    launch -host a,b bash -c 'printf "%s|" "$ODD" "$@" >got.$PMI_RANK' - '' '-n 2' --
    printed
    same "$(<got.0)" "$ODD||-n 2|--|"
    cmp got.0 got.1
}

@test "a large environment and thousands of arguments arrive" {
    local i arguments
    for i in {1..8}; do export "BIG$i=$(printf '%0100000d' "$i")"; done
    mapfile -t arguments < <(seq 20000)
    launch -host a,b sh -c 'echo $# ${#BIG8}' - "${arguments[@]}"
    printed '20000 100000' '20000 100000'
}

@test "ranks start in the caller's directory, by the name that the caller uses" {
    mkdir -p real/below && ln -s real link
    cd link
    launch -host a printenv PWD
    printed "$SCRATCH/link"
    launch -host a -wdir below sh -c 'pwd -P'
    printed "$(pwd -P)/below"
    cd "$SCRATCH"
}

@test "ranks get the caller's umask and soft limits, and no descriptor or signal state of ours" {
    capture bash -c 'umask 027; ulimit -Sn 200; trap "" TERM; exec 7</dev/null
        exec pando run sh -c "umask; ulimit -n; ls /proc/\$\$/fd; exec grep SigBlk /proc/self/status"'
    printed 0027 200 0 1 2 20 $'SigBlk:\t0000000000000000'
    capture bash -c 'trap "" TERM; exec pando run sh -c "kill -TERM \$\$; echo survived"'
    failed 143 'rank 0 .* was killed by SIGTERM'
}

@test "a program is found in PATH, then in the working directory, with or without #!" {
    mkdir tools
    echo 'echo from tools' >tools/app
    printf '#!/bin/sh\necho from here\n' >app
    echo 'echo plain script' >plain
    chmod +x app tools/app plain
    PATH=$PWD/tools:$PATH launch app
    printed 'from tools'
    launch app
    printed 'from here'
    launch plain
    printed 'plain script'
}

@test "a rank that launches a job starts an independent one" {
    launch -n 2 pando run -n 3 wireup ring
    printed 'ok 3' 'ok 3'
}

@test "the first failure is named and returned, and the other ranks are ended" {
    launch -host a:2,b:2 sh -c '[ $PMI_RANK = 3 ] && exit 7; sleep 600'
    failed 7 'rank 3 on b exited with status 7$'
}

@test "a signal that kills a rank is named" {
    launch -host a,b sh -c '[ $PMI_RANK = 1 ] && kill -BUS $$; sleep 600'
    failed 135 'rank 1 on b was killed by SIGBUS'
}

@test "many ranks that fail alike cause one message" {
    launch -host 'n[1-20]:10' --fanout 3 false
    failed 1 'rank [0-9]+ on n[0-9]+ exited with status 1$'
}

@test "a program that cannot start is named with its host and cause" {
    touch data
    launch -host a ./missing
    failed 127 'cannot run ./missing on a: No such file or directory'
    launch -host a missing
    failed 127 'cannot run missing on a: not found in PATH'
    launch -host a ./data
    failed 126 'cannot run ./data on a: Permission denied'
    printf '#!/bin/sh\r\n' >dos && printf '\177ELF for another processor' >foreign && chmod +x dos foreign
    launch -host a dos
    failed 126 'cannot run dos on a: its interpreter is missing'
    launch -host a ./foreign
    failed 126 'cannot run ./foreign on a: Exec format error'
    launch -host a -wdir /no/such true
    failed 1 'cannot enter the directory /no/such on a: No such file or directory'
}

@test "the daemon raises its descriptor limit, or says how many it needs" {
    capture bash -c 'ulimit -Sn 100; exec pando run -n 200 wireup-wire ring'
    printed 'ok 200'
    capture bash -c 'ulimit -n 100; exec pando run -n 200 touch started'
    failed 1 '.*cannot start 200 ranks: that takes [0-9]+ file descriptors, and the hard limit is 100'
    [[ ! -e started ]]
}

@test "nothing outlives a job, not even a child that left its group and holds the output" {
    launch -host a,b sh -c 'sleep 600 & setsid sleep 600 & echo done'
    same "$status $(<out)" $'0 done\ndone'
    grep -q '^pando: rank . on . exited, and processes that it left running are killed' err
    nothing_is_left
}

@test "several programs make one job, each with its own count, directory and variables" {
    mkdir sub
    local script='. "$WIRE"; ask cmd=get_appnum; echo "$0 $PMI_RANK/$PMI_SIZE ${reply##*=} ${PWD##*/} $A $B $1"'
    launch -host a:2,b -genv A all -genv B=all -n 1 -env B one bash -c "$script" lead '\:' : \
        -n 2 -wdir sub bash -c "$script" work
    printed "lead 0/3 0 ${SCRATCH##*/} all one :" 'work 1/3 1 sub all all ' 'work 2/3 1 sub all all '
}

@test "each program may have its own hosts" {
    launch -host a:2,idle -n 2 pmi_client clique : -host b,a pmi_client clique
    printed '0: 0 1 3' '1: 0 1 3' '2: 2' '3: 0 1 3'
}

@test "a config file holds one program a line" {
    printf '\357\273\277# two programs\r\n-n 2 -env A "x  y" printenv A\r\n\r\n-n 1 : echo it"'"'"'"s # last' >config
    launch -configfile config
    printed 'x  y' 'x  y' "it's"
    echo 'echo "open' >config
    launch -configfile config
    failed 1 'config:1: a quote is not closed'
}

@test "the caller's variables can be limited, and a program found elsewhere" {
    mkdir tools && echo 'echo "${A-no} ${B-no} ${C-no} $PMI_SIZE"' >tools/show && chmod +x tools/show
    A=a B=b C=c launch -genvlist A,C -path tools show : -envnone tools/show : -envall tools/show
    printed 'a no c 3' 'no no no 3' 'a b c 3'
}

@test "standard input goes to the chosen rank, or stays with the caller" {
    capture pando run --launcher local -host a,b -s 1 -l cat <<<hello
    printed '[1] hello'
    capture bash -c 'pando run --stdin none cat; sed s/^/kept\ /' <<<hello
    printed 'kept hello'
}
