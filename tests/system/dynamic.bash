# Checks that any MPI library should pass. Each takes settings for the shell, and a build of
# tests/programs/mpi_world.c or mpi_dynamic.c.

check_world() {
    rm -rf ready.*
    in_cluster --hosts 3 <<<"$1 pando run -host n1:2,n2,n3 --fanout 2 $2"
    printed '0 of 4 on n1, 2 here' '1 of 4 on n1, 2 here' '2 of 4 on n2, 1 here' '3 of 4 on n3, 1 here'
}

# The children go to the free slots, on hosts that have had no daemon so far, or to where they are sent.
check_spawn() {
    in_cluster --hosts 3 <<<"$1 pando run -host n1,n2,n3:2 -n 1 -env HEIRLOOM kept $2 spawn"
    printed 'child 0 of program 0 on n2: a b, kept, 4 in all' \
        'child 1 of program 1 on n3: c, kept, 4 in all' 'child 2 of program 1 on n3: c, kept, 4 in all'
    in_cluster --hosts 2 <<<"$1 HEIRLOOM=kept pando run -host n1,n2 $2 spawn n2"
    printed 'child 0 of program 0 on n2: a b, kept, 5 in all' \
        'child 1 of program 1 on n2: c, kept, 5 in all' 'child 2 of program 1 on n2: c, kept, 5 in all'
}

# The launch names n1 alone, on a tree of its own and then on a booted one. Two more
# arguments replace the keys add-host and add-hostfile.
check_spawn_elsewhere() {
    echo n3 >others
    in_cluster --hosts 3 <<END
$1
pando run -host n1 $2 spawn n2 host
pando run -host n1 $2 spawn n3 ${3:-add-host}
pando boot -host n1
pando run $2 spawn n2:2 ${3:-add-host}
pando run -n 1 $2 spawn others ${4:-add-hostfile}
states_are 'n1:head n2:head n3:head'
pando run -n 1 $2 refused nowhere 2>refusal
grep -c '^pando: rank 0 on n1 cannot spawn .*: cannot start a daemon on nowhere: ' refusal
pando halt
END
    same "$status $(<err)" '0 '
    same "$(sed 's/^child.* on \(n.\):.* 4 in all$/\1/' out | xargs)" 'n2 n2 n2 n3 n3 n3 n2 n2 n2 n3 n3 n3 refused 1'
}

# The second argument is a Python that has mpi4py, perhaps after options of `pando run`.
check_pool_on_added_host() {
    in_cluster --hosts 2 <<END
$1
pando boot -host n1
rm -f host pool && mkfifo host
pando run $2 "\$TOP/tests/programs/mpi4py_pool.py" <>host >pool &
eventually has_lines 1 pool
pando boot --add -host n2:2
echo n2 >host
wait \$!
cat pool
pando halt
END
    printed begun 'n2 285'
}

check_meeting() {
    in_cluster --hosts 3 <<END
$1
pando boot -host n1,n2,n3 --fanout 1
on n3 env PATH="\$PATH" pando run -wdir "\$PWD" -host n1,n2 $2 serve >served &
eventually has_lines 1 served
pando run -host n2,n3 $2 call
wait \$!
cat served
pando halt
END
    printed published '4 in all' '4 in all'
}

# What Pando holds is counted a fifth of the way through the loop, and at its end. A fourth
# argument is the bytes that a library is known to lose in between.
check_spawn_loop() {
    local held files heap gauge='export HEAP_IN_USE=0000000000'
    # The sanitizers have a heap, and a leak check, of their own.
    [[ -n $SANITIZED ]] || gauge+=" LD_PRELOAD=$STAGE/programs/heap_gauge.so GLIBC_TUNABLES=glibc.malloc.tcache_count=0"
    mkfifo ask go
    in_cluster --hosts 2 <<END
$1
echo '$gauge' >>"\$CLUSTER/home/.bashrc"
$gauge
pando boot -host n1,n2
pando run -n 1 $2 loop $3 'echo >ask; read -r _ <go' &
for _ in early late; do
    read -r _ <ask
    census.bash ${2##*/}
    echo >go
done
wait \$!
pando halt
END
    same "$status $(<err)" '0 '
    sed 's/^/# descriptors, files, bytes of heap: /' out >&3
    read -r held files heap <out
    same "$(tail -n 1 out | cut -d ' ' -f 1,2)" "$held $files"
    # Less than 400 of the smallest blocks that malloc gives.
    [[ -n $SANITIZED ]] || ((heap > 0 && $(tail -n 1 out | cut -d ' ' -f 3) < heap + ${4:-0} + 12000))
}
