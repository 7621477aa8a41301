# Rank files, and the other ways to spell out each rank's host.
load common
load placement

@test "a rank file places its ranks, in any order, on the hosts that it names" {
    printf 'rank 2=b\nrank 0=c\nrank 3=a\nrank 1=c\n' >ranks
    ran 'c c b a' --rankfile ranks
    ran 'c c' -rf ranks -n 2
    ran 'c c b a' --map-by rankfile:file=ranks
    placed 'c c b' -rf ranks -n 1 one : -n 2 other
    placed 'c c b a' -rf <(cat ranks)
    grep -q '^hosts: 3, from the rank file /dev/fd/' out
}

@test "it takes its hosts from a list, an allocation or a tree, by name or by number" {
    printf 'rank 0=+n2\nrank 1=A.example\nrank 2=+N1\n' >ranks
    ran 'c a b' -rf ranks -host a,b,c,d
    SLURM_JOB_ID=7 SLURM_JOB_NODELIST=a,b,c SLURM_TASKS_PER_NODE='2(x3)' ran 'c a b' -rf ranks
    pando boot --launcher local -host a,b,c
    ran 'c a b' -rf ranks --wait
    echo 'rank 3=d' >>ranks
    refused 'ranks:4: d is not among the hosts from the booted tree' -rf ranks
    pando halt
    eventually nothing_is_left
}

@test "it may name a user" {
    printf 'rank 0=me@a\nrank 1=b\n' >ranks
    placed 'a b' -rf ranks
    grep -q '^a .*(user me)' out
    placed 'a b' -rf ranks -host b,a
    grep -q '^a .*(user me)' out
    refused 'ranks:1: a is given with two users' -rf ranks -host you@a,b
}

# The cores of a host with two packages of four, as a picture for each rank.
pictures() {
    launch --dry-run --topology 'package:2 core:4 pu:1' -rf ranks "$@"
    cat err
    sed -n 's/^rank [0-9]* on a: //p' out | tr -cd 'B.\n' | xargs
}

@test "every form of a slot list gives its cores" {
    local rank=0 form
    for form in 3 0-2 1:0-2 '0:*' '*' 0,5-6 1:0,3 '0:1;1:2' '1:0;0' 0:0,1:1 S1 '0-1:3'; do
        echo "rank $((rank++))=a slot=$form"
    done >ranks
    same "$(pictures)" '...B.... BBB..... ....BBB. BBBB.... BBBBBBBB B....BB. ....B..B .B....B. B...B... B....B.. ....BBBB ...B...B'
}

@test "physical numbers are the kernel's, as are those of Cray PALS's form" {
    local odd='package:2 core:4 pu:1(indexes=0,2,4,6,1,3,5,7)'
    echo 'rank 0=a slot=1' >ranks
    same "$(pictures --topology "$odd")" .B......
    same "$(pictures --topology "$odd" --physical-cpus)" ....B...
    echo 'rank 0=a slot=p1' >ranks
    same "$(pictures --topology "$odd")" ....B...
    printf '1 1 0,2\n0 1 1\n' >ranks
    same "$(pictures --topology "$odd" -host b,a)" '....B... BB......'
}

@test "a file as people save it reads like a clean one" {
    printf '\xef\xbb\xbf# ranks\r\n\r\n  RANK 1 = A\tSlot = 1 : 0 - 1 , 3 # last\r\n \r\nRank0=a slots=2' >ranks
    same "$(pictures -host a)" '..B..... ....BB.B'
}

@test "ranks are bound to their cores, and a core that the host lacks is an error with its line" {
    local cpu
    cpu=$(sed -n 's/^Cpus_allowed_list:.*\b\([0-9][0-9]*\)$/\1/p' /proc/self/status)
    echo "rank 0=a slot=p$cpu" >ranks
    launch -rf ranks sed -n 's/^Cpus_allowed_list:\t//p' /proc/self/status
    printed "$cpu"
    printf 'rank 0=a slot=0\n\nrank 1=b slot=4000\n' >ranks
    launch -rf ranks true
    failed 1 '.*ranks:3: .*4000'
}

@test "a machine file may list the CPUs of a host's ranks" {
    local preview=(--dry-run --topology 'core:4 pu:1' --report-bindings)
    printf 'a:3 binding=map=3,0-1\nb:2 binding=user:0+2,1-3\na binding="cell=unit;map=2"\n' >machines
    launch "${preview[@]}" -machine machines
    same "$(<err)$(sed -n 's/^rank \(.\) on .: .* cpus /\1:/p' out | sort | xargs)" '0:3 1:0 2:1 3:0,2 4:1-3 5:2'
    printf 'a\nb binding=domain=socket\n' >machines
    launch -machine machines true
    failed 0 'machines:2: only lists of CPUs are obeyed'
    echo 'a binding=map=3-1' >machines
    refused "machines:1: '3-1' is no list" -machine machines
}

@test "each fault is told with its file and line" {
    local text options message
    while IFS='|' read -r text options message; do
        printf '%b' "$text" >ranks
        # shellcheck disable=SC2086
        refused "$message" -rf ranks $options
    done <<'END'
rank 0=a\n#\nrank 0=b||ranks:3: rank 0 has line 1 already
rank 0=a\nrank 3=a||ranks:2: there is a line for rank 3, but none for rank 1
rank 1=a\nrank 0=a|-n 3|ranks:1: rank 1 is the file's last, but the job has 3 ranks
rank 0=a\nrank 1=z|-host a,b|ranks:2: z is not among the hosts from -host
rank 0=+n2|-host a,b|ranks:1: there is no host number 2, only 0 to 1, from -host
rank 0=a\nrank 1=+n0||ranks:2: a host's number needs a list of hosts
rank 0=a|--exclude a|ranks:1: --exclude or --nolocal forbids a
rank 0=a slot=2-1||ranks:1: '2-1' is no list of cores
rank 0=a slot=||ranks:1: '' is no list of cores
rank 0=a slot=1 2||ranks:1: '1 2' is no list of cores
rank 0=a slot=99999999999||ranks:1: .* is no list of cores
rank 0=a slot=0\nrank 1=a slot=p1||ranks:2: line 1 has logical numbers
rank 0=a core=1||ranks:1: expected slot=CORES
rank 0=a,b||ranks:1: expected one host's name
rank 0=||ranks:1: expected one host's name
rank 0=-oProxyCommand||ranks:1: .* is not a host name
rank -1=a||ranks:1: bad rank
rank 1048576=a||ranks:1: bad rank.*1048575
a slots=2||ranks:1: expected 'rank N=HOST slot=CORES', in "a slots=2"
# nothing||ranks names no rank
rank 0=a|-grr 2|a rank file and -grr both place the ranks
END
}

@test "the largest rank file is read, last rank first" {
    awk 'BEGIN { for (r = 2 ^ 20 - 1; r >= 0; r--) printf "rank %d=n%d slot=%d\n", r, r / 64, r % 64 }' >ranks
    launch --dry-run -rf ranks
    same "$(grep ^n16383 out | xargs)" 'n16383 64 1048512-1048575'
}

@test "a file or a list may have a host for each rank" {
    printf 'c\na slots=4\nc\nb*2\n' >hosts
    ran 'c a c b b' --rank-hosts hosts
    placed 'c a c b b' --map-by seq -f hosts
    placed 'c a c' --map-by seq:file=hosts -host a,b,c -n 3
    SLURM_HOSTFILE=hosts placed 'c a c b b' --distribution arbitrary -host a,b,c
    placed 'c a c' --distribution arbitrary --nodelist c,a,c -host a,b,c
    refused 'each of the 6 ranks needs an entry, but hosts has only 5' --rank-hosts hosts -n 6
    refused 'hosts, for rank 3: b is not among the hosts from -host' --rank-hosts hosts -host a,c
}

@test "-rankmap numbers the hosts" {
    ran 'c a a b' -host a,b,c -rankmap 2,0,0,1
    placed 'b b c c b' -host a,b,c -rankmap '(vector,(1,2,2))' -n 5
    refused '-rankmap: there is no host number 3' -host a,b,c -rankmap 0,3
    refused '-rankmap: cannot read' -host a -rankmap a
}
