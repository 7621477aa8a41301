# The command lines of Hydra and Open MPI.
load common

# Makes the files that the command lines name. The program also shows what the argument expands to.
make_files() {
    printf '%s\n' '#!/bin/sh' "echo \"\$1 $1 \$(uname -n) \${A-none} \${B-none} \${PWD##*/}\"" >show
    chmod +x show && mkdir -p sub
    printf 'n1:2\nn2:3\n' >hydra.hosts && printf 'n1 slots=2\nn2 slots=3\n' >ompi.hosts
    printf -- '-n 1 ./show first\n-n 2 ./show second\n' >programs
    printf -- '-H n1 -n 1 ./show first\n-H n2:2 -n 2 ./show second\n' >apps
}

# Runs each line under that launcher and under Pando, and compares where ranks land and what they see.
# Only Open MPI 5 has a blank after a tag.
compare_with() {
    cat >lines
    make_files "$2"
    DEADLINE=$((3 * DEADLINE)) in_cluster --hosts 2 <<END
export OMPI_MCA_plm_rsh_no_tree_spawn=1
while read -r line; do
    theirs=\$(eval "$1 \$line" </dev/null | sed 's/>: */>:/' | sort)
    ours=\$(eval "pando run \$line" </dev/null | sed 's/>: */>:/' | sort)
    [[ -n \$ours && \$ours == "\$theirs" ]] && echo same || printf '%s\n' "\$line" "\$theirs" differs from "\$ours"
done <lines
END
    same "$status $(uniq -c out | xargs)" "0 $(wc -l <lines) same"
}

@test "Hydra's command lines do what they do under Hydra" {
    compare_with mpiexec.hydra '$PMI_RANK/$PMI_SIZE $MPI_LOCALRANKID/$MPI_LOCALNRANKS' <<'END'
-n=3 ./show
--np 2 -l ./show
-hosts n1:2,n2:2 ./show
-f hydra.hosts -n 7 ./show
-machinefile hydra.hosts -ppn 1 -np 4 ./show
-host n1,n2 -n 3 -prepend-pattern '%r/%h:' ./show
-hosts n1,n2 -genv A a -genv B=b -n 1 -env B own ./show one : -n 2 ./show two
-hosts n1,n2 -n 1 -wdir $PWD/sub $PWD/show one : -n 1 ./show two
-hosts n1 -n 1 -bind-to core ./show
END
}

@test "Open MPI's command lines do what they do under mpirun" {
    compare_with 'mpirun.openmpi --allow-run-as-root --bind-to none' \
        '$OMPI_COMM_WORLD_RANK/$OMPI_COMM_WORLD_SIZE $OMPI_COMM_WORLD_LOCAL_RANK/$OMPI_COMM_WORLD_LOCAL_SIZE $OMPI_MCA_btl' <<'END'
-c 2 --tag-output ./show
-H n1:2,n2:2 ./show
-hostfile ompi.hosts -np 4 -- ./show
-hostfile ompi.hosts -N 2 ./show
-hostfile ompi.hosts --map-by ppr:1:node ./show
-hostfile ompi.hosts --map-by node -n 4 ./show
-hostfile ompi.hosts -H n2 -n 1 ./show
-H n1,n2 -x A=a --mca btl self,tcp --oversubscribe ./show
END
}

# Hydra 4.0 and Open MPI 4.1 print the same. Hydra 4.2 misreads the file, and Open MPI 5.0.7 loses its daemons.
@test "several programs are placed as Hydra and Open MPI mean them to be" {
    local here=${PWD##*/}
    make_files '$PMI_RANK/$PMI_SIZE $MPI_LOCALRANKID/$MPI_LOCALNRANKS'
    in_cluster --hosts 2 <<<'pando run -f hydra.hosts -configfile programs'
    printed "first 0/3 0/2 n1 none none $here" "second 1/3 1/2 n1 none none $here" "second 2/3 0/1 n2 none none $here"
    make_files '$OMPI_COMM_WORLD_RANK/$OMPI_COMM_WORLD_SIZE $OMPI_COMM_WORLD_LOCAL_RANK/$OMPI_COMM_WORLD_LOCAL_SIZE'
    in_cluster --hosts 2 <<<'pando run -H n1 -n 1 ./show one : -H n2:2 -n 2 -wdir $PWD/sub $PWD/show two; pando run --app apps'
    printed "one 0/3 0/1 n1 none none $here" 'two 1/3 0/2 n2 none none sub' 'two 2/3 1/2 n2 none none sub' \
        "first 0/3 0/1 n1 none none $here" "second 1/3 0/2 n2 none none $here" "second 2/3 1/2 n2 none none $here"
}

@test "output goes to a file a rank" {
    echo stale >out.0
    launch -host a,b -outfile-pattern out.%r -errfile-pattern %h.%s sh -c 'echo $PMI_RANK; echo oops >&2; echo again'
    printed
    same "$(cat out.0 out.1 a.stderr b.stderr | xargs)" '0 again 1 again oops oops'
    launch -outfile-pattern no/such/%r echo lost
    failed 1 'cannot open no/such/0: No such file'
    launch -outfile-pattern %z true
    failed 1 "the pattern '%z'"
}

@test "a time limit ends the job" {
    launch --timeout 0.2 sleep 600
    failed 124 'the job was ended at its time limit of 0.2 s'
    MPIEXEC_TIMEOUT=0.1 launch sleep 600
    failed 124 'the job was ended at its time limit of 0.1 s'
}

@test "with --keep-going the other ranks finish, unless one aborts" {
    launch -host a,b --keep-going sh -c '[ $PMI_RANK = 0 ] || exit 5; until [ -s err ]; do sleep 0.02; done; echo went on'
    failed 5 'rank 1 on b exited with status 5'
    same "$(<out)" 'went on'
    launch -n 2 --keep-going pmi_client abort
    failed 42 'rank 1 .* aborted'
}

@test "Hydra's variables choose hosts, launcher and ports, for every listener" {
    printf 'a\nb\n' >hosts
    export HYDRA_HOST_FILE=hosts HYDRA_LAUNCHER=fork
    MPIEXEC_PORT_RANGE=21000-21003 TEST_MARK=$SCRATCH pando run --on-demand-threshold 0 bundled_pattern gate >out 2>err 3>&- &
    # shellcheck disable=SC2034 # for finish
    launcher=$!
    eventually has_lines 2 initialized
    same "$(ss -Hltnp | grep -E "pid=($(marked_processes | paste -sd '|'))," | grep -c ':2100[0-3] ')" 2
    touch open
    finish
    printed 'ok 2'
    capture pando run --port-range 21010:21010 -n 3 bundled_hello
    failed 1 '.*every port of the range 21010:21010 is in use'
    capture pando run --port-range 9:1 true
    failed 1 'expected a range of ports'
}

@test "-iface picks the network by name or by subnet" {
    in_cluster --hosts 2 <<'END'
ip address add 10.88.0.9/24 dev switch
for host in n1 n2; do on $host ip address add 10.88.0.${host#n}/24 dev eth0; done
pando run -host n1 -iface 10.88.0.0/24 sh -c 'ss -Htn state established "sport != 22" | grep -c 10.88.0.9'
pando run -host n1,n2 -iface 10.88.0.0/24 --launcher-args '-o LogLevel=ERROR' bundled_pattern all
pando run -host n1 -iface ib7 true
END
    failed 1 '.*-iface ib7 has no address on head'
    same "$(xargs <out)" '1 ok 2'
}
