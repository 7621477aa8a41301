# The options that choose among a job's hosts and share its ranks out.
load common
load placement

@test "srun's distributions share the ranks out evenly, within the slots" {
    local hosts=(-host 'a:4,b:4,c:4')
    ran 'a a a b b c c' "${hosts[@]}" -n 7 --distribution block
    placed 'a b c a b c a' "${hosts[@]}" -n 7 --distribution cyclic:block
    placed 'a a b b c c a a b' "${hosts[@]}" -n 9 --distribution plane=2
    placed 'a a a a b c' "${hosts[@]}" -n 6 --nodes 3 --distribution block,Pack
    placed 'a b c a c a' -host a:4,b:1,c:2 -n 6 --distribution cyclic
    placed 'a a a b b' -host a,b -n 5 --distribution block
    refused '--distribution: a plane needs its size' --distribution plane
    refused '--distribution: expected block, cyclic' --distribution round
}

@test "--nodes, --nodelist, --exclude, --relative and --nolocal choose among the hosts" {
    export SLURM_JOB_ID=7 SLURM_JOB_NODELIST='n[1-4]' SLURM_TASKS_PER_NODE='3(x4)'
    ran 'n1 n1 n1 n2 n2' --nodes 2 -n 5
    placed 'n1 n1 n2 n2' --nodes 2 -n 4
    placed 'n1 n2' --nodes 2 -ppn 1
    placed 'n1 n2 n3 n4' --nodes 2-9 -n 4
    placed 'n2 n2 n2 n4 n4 n4' --nodelist n4,n2
    placed 'n1 n3' --nodes 2 --nodelist n3 -n 2
    placed 'n3 n3 n3 n4' --exclude 'n[1-2],elsewhere' -n 4
    echo n1 >bad
    placed 'n2 n3' --exclude ./bad --nodes 2 -n 2
    placed n3 --relative 2 --nodes 1 -n 1
    refused '--nodes asks for 5 hosts, but the job has 4' --nodes 5 -n 5
    refused '--nodelist names n9, which is not among' --nodelist n9
    refused '--exclude or --nolocal leaves the job no host' --exclude 'n[1-4]'
    unset SLURM_JOB_ID SLURM_JOB_NODELIST
    placed 'a b a' -host "a,$HOSTNAME,b,localhost" --nolocal -n 3
    placed 'a a' -host localhost,a --map-by slot:NOLOCAL -n 2
    placed 'b c c a a a' -host a:3,b:1,c:2 -order-nodes ascending
    placed 'a b' --nodelist a,b
}

@test "--nooversubscribe keeps each host within its slots" {
    placed 'a a b' -host a:2,b:1 --nooversubscribe -n 3
    placed 'a b a a' -host a:3,b:1 --map-by node:NOOVERSUBSCRIBE -n 4
    refused 'a would get 3 ranks, but has slots for 2' -host a:2,b:1 --nooversubscribe -n 4
    refused 'b would get 2 ranks' -host a:2,b:1 --nooversubscribe -ppn 2
    refused 'b would get 2 ranks' --nooversubscribe -host a:2 true : -host b:1 -n 2
    placed 'a a a a' -host a --topology 'core:4 pu:2' --nooversubscribe -n 4
    refused 'a would get 5 ranks, but has slots for 4' -host a --dry-run --topology 'core:4 pu:2' --nooversubscribe -n 5
}

@test "--rank-by numbers the ranks anew, and SPAN spreads them" {
    ran 'a b c a c a a' -host a:4,b:1,c:3 -n 7 --rank-by node
    placed 'a a a b b' -host a:4,b:4 -n 5 --map-by node --rank-by slot
    placed 'a a b c c' -host a:4,b:1,c:3 -n 5 --map-by core:SPAN --topology 'core:2 pu:1'
    placed 'a a a b b' -host a:8,b:8,c:8 -n 5 --map-by package:SPAN --topology 'package:3 core:4 pu:1'
    placed 'a a a b b' -host a:3,b:3 --rank-by node -n 2 one : -n 3 other
}

@test "Intel MPI's groups, counts and machine files" {
    printf 'a:3\nb\na\n' >machines
    placed 'a a a b a' -machine machines
    placed 'a a b b a' -f machines -grr 2 -n 5
    placed 'a a a a b b b b' -host a,b --topology 'core:2 pu:2' -ppn all
    placed 'a a b b' -host a,b --topology 'core:2 pu:2' -ppn allcores
}

@test "-soft takes the largest count that fits" {
    placed 'a a a a b b' -host a:4,b:3 -soft 2:20:2
    placed 'a a a a' -host a:4,b:3 -soft 1,16:-8:-4 -n 6
    placed 'a a a' -host a:2 -soft 3:5
    placed 'a a a b b' -host a:3,b:3 -soft 1:3,9 one : -n 2 other
    refused "-soft '4:8': it allows no count from 1 to 2" -soft 4:8 -n 2
    refused "-soft '1:4:0': expected" -soft 1:4:0
}

@test "-host takes relative names" {
    printf 'a:2\nb:1\nc:3\n' >hosts
    ran 'c c c a a' -f hosts -host +n2,+n0
    placed 'b a a' -f hosts -host b,+e:1
    placed 'a b c c c' -f hosts -host +n0 -n 1 one : -host +e other
    PBS_JOBID=7 PBS_NODEFILE=hosts placed 'c c' -host +n2:2
    refused "-host '.n3': expected .n0 to .n2" -f hosts -host +n3
    refused "-host '.n0': '.n0' is relative" -host +n0
    pando boot --launcher local -f hosts
    ran 'b c' -host +n1,+n2:1
    pando halt
    eventually nothing_is_left
}

@test "each program has its own host file, hosts and -ppn" {
    printf 'a:2\nb\n' >first
    printf 'c\na\n' >second
    placed 'a a b c a' -f first one : -f second other
    placed 'a a b d' -f first one : -host d other
    placed 'a a d' -f <(cat first; echo d) -n 2 one : -host d other
    placed "$HOSTNAME b b" one : -host b:2 other
    placed 'a b c c c' -host a,b -ppn 1 one : -host c -ppn 3 other
    placed 'a b c c c d d a' -host a,b,c,d -ppn 1 -n 2 one : -ppn 3 -n 5 other : -n 1 third
    placed 'a a b b' -host a,b -n 1 one : -ppn 2 -n 3 other
    placed 'a b c c' -host a,b,c --map-by ppr:1:node -n 2 one : --map-by ppr:2:node -n 2 other
}

@test "a program's own -x wins, and one that only one program gives reaches all" {
    local show='echo $PMI_RANK:$A:$B:$C'
    C=outer launch -x A=1 -x C sh -c "$show" : -x A=2 -x B=2 -x C=2 sh -c "$show" : sh -c "$show" \
        : -x A=4 -env A 5 sh -c "$show"
    printed 0:1:2:outer 1:2:2:2 2:1:2:outer 3:5:2:outer
}

@test "the map and the allocation are printed before the job runs" {
    launch -host a:2,b -n 1 --display-map echo ran
    same "$status $(tail -n 5 out | xargs)" '0 HOST SLOTS RANKS a 2 0 b 1 - ran'
    pando boot --launcher local -host a:2,b
    launch -n 1 --display-allocation echo ran
    same "$status $(tail -n 5 out | xargs)" '0 HOST SLOTS a 2 b 1 ran'
    pando halt
    eventually nothing_is_left
}

# While another job has all of a's slots.
check_beside_a_job() {
    mkfifo gate
    OUT=first begin -n 2 sh -c 'exec 3<>gate; echo; read x <&3'
    eventually has_lines 2 first
    ran 'c c' -n 2 --exclude b
    ran 'c c' -n 2 --exclude b --wait
    ran 'b b' -n 2 --nodes 1
    ran 'b c b c' -n 4 --rank-by node --wait
    echo 'rank 0=a' >ranks
    ran a -rf ranks -n 1
    ran 'a b' -n 2 --distribution cyclic
    local first=$launcher
    OUT=second begin -rf ranks -n 1 --wait echo started
    eventually sh -c 'pando jobs | grep -q "1 slot.* on a"'
    [[ ! -s second ]]
    printf '\n\n' >gate
    finish
    same "$status $(<second)" '0 started'
    launcher=$first finish
}

@test "on a tree, a job moves to free slots unless its placement is spelled out" {
    pando boot --launcher local -host a:2,b:2,c:2
    check_beside_a_job
    refused '--exclude or --nolocal leaves the job no host' -n 1 --exclude a,b,c --wait
    pando halt
    eventually nothing_is_left
}

@test "so does one of a batch script" {
    printf '%s\n' a:2 b:2 c:2 >nodes
    export PBS_JOBID=7 PBS_NODEFILE=$PWD/nodes
    check_beside_a_job
}
