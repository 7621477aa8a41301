# Allocations of PBS, LSF and Grid Engine, as their variables and files.
load common

hosts_are() {
    capture pando run --dry-run "${@:2}"
    same "$status $(awk 'NR > 5 { print $1 ":" $2 }' out | xargs)" "0 $1"
}

@test "PBS, LSF and Grid Engine are each read by their own rules" {
    printf 'a\na\nb\na' >nodes
    PBS_JOBID=1.server PBS_NODEFILE=nodes hosts_are 'a:3 b:1'
    PBS_NODEFILE=nodes hosts_are 'z:1' -host z
    PBS_NODEFILE=gone capture pando run true
    failed 1 'PBS_NODEFILE: cannot open the host file gone'
    LSB_MCPU_HOSTS='a 1 b 3 ' LSB_HOSTS=z hosts_are 'a:1 b:3'
    LSB_HOSTS='a b b' hosts_are 'a:1 b:2'
    LSB_DJOB_HOSTFILE=nodes hosts_are 'a:3 b:1'
    printf 'a 2 main 0,0:0,1\r\n\nb 4 all.q@b UNDEFINED\na 1 long@a <NULL>' >pe
    PE_HOSTFILE=pe hosts_are 'a:3 b:4'
}

@test "a tree that was booted in an allocation serves that one only" {
    printf 'a\nb\n' >nodes
    export PBS_NODEFILE=$PWD/nodes
    PBS_JOBID=1.server capture pando boot --launcher local
    PBS_JOBID=2.server capture pando nodes
    failed 1 "no tree named 'default' runs on this host for this allocation"
    PBS_NODEFILE='' capture pando nodes
    failed 1 "no tree named 'default' runs on this host;"
    PBS_JOBID=1.server capture pando run -prepend-pattern '%h ' echo here
    printed 'a here' 'b here'
    PBS_JOBID=1.server pando halt
    eventually nothing_is_left
}
