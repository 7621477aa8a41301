# Pando's binding beside each launcher's own, on a made-up host and on this one. The cases in which
# they differ on purpose are in docs/binding.md, and are held here too.
load ../system/common

# Two packages of four cores, whose second threads are 8 to 15.
HOST='package:2 numa:1 l3:1 l2:2 core:2 pu:2(indexes=0,8,1,9,2,10,3,11,4,12,5,13,6,14,7,15)'
MASK='echo ${PMI_RANK:-$OMPI_COMM_WORLD_RANK} $(grep Cpus_allowed_list /proc/self/status | cut -f 2)'
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1

# From lines of `RANK CPUS` to all ranks' CPUs in order, with ranges written out.
in_order() {
    python3 -c '
import sys
def expand(text):
    spans = [[int(n) for n in part.split("-")] for part in text.split(",")]
    return ",".join(map(str, sorted(n for s in spans for n in range(s[0], s[-1] + 1))))
print(*(expand(cpus) for _, cpus in sorted((int(r), c) for r, c in map(str.split, sys.stdin))))'
}

on_made_up_host() {
    [[ -e host.xml ]] || "$PEERS/openmpi/bin/lstopo-no-graphics" -i "$HOST" host.xml
    HWLOC_XMLFILE=$PWD/host.xml timeout 60 "$@" 2>&1
}

by_pando() {
    pando run --dry-run --topology "$HOST" "$@" true | awk '/^rank .* on/ { print $2, $7 }' | in_order
}

by_hydra() {
    HYDRA_TOPO_DEBUG=1 on_made_up_host "$PEERS/mpich/bin/mpiexec" "$@" true |
        awk '/^process/ { s = ""; for (i = 1; i <= 16; i++) if (substr($4, i, 1) == 1) s = s (s == "" ? "" : ",") i - 1; print $2, s }' |
        in_order
}

by_intel() {
    I_MPI_ROOT=$PEERS/impi on_made_up_host "$PEERS/impi/bin/mpiexec.hydra" "$@" sh -c 'echo $PMI_RANK $I_MPI_PIN_INFO' | in_order
}

by_openmpi4() {
    on_made_up_host mpirun.openmpi -H localhost:16 --display-map --do-not-launch "$@" true |
        sed -n 's/.*Process rank: \([0-9]*\) .*:\(\[[][B./]*\]\)$/\1 \2/p' | tr -d '[]/' |
        awk '{ s = ""; for (i = 0; i < 16; i++) if (substr($2, i + 1, 1) == "B") s = s (s == "" ? "" : ",") int(i / 2) + i % 2 * 8; print $1, s }' |
        in_order
}

# It prints such as package[0][core:L0-1], and the kernel's numbers for threads.
by_openmpi5() {
    on_made_up_host "$PEERS/openmpi/bin/mpirun" --do-not-launch --display map "$@" true | python3 -c '
import re, sys
for rank, bound in re.findall(r"Process rank: (\d+) Bound: (.*)", sys.stdin.read()):
    cpus = []
    for unit, numbers in re.findall(r"(core|hwt):L([-,\d]+)", bound):
        for span in (part.split("-") for part in numbers.split(",")):
            for n in range(int(span[0]), int(span[-1]) + 1):
                cpus += [n, n + 8] if unit == "core" else [n]
    print(rank, ",".join(map(str, cpus)))' | in_order
}

# Takes lines of options. After ` | ` come Pando's words for the same, where they are others.
agrees_with() {
    local line theirs ours expected got differences=
    while read -r line; do
        read -ra theirs <<<"${line% | *}"
        read -ra ours <<<"${line#* | }"
        expected=$("by_$1" "${theirs[@]}" </dev/null) got=$(by_pando "${ours[@]}" </dev/null)
        [[ -n $got && $got == "$expected" ]] || differences+="$line: $1 has '$expected', Pando '$got'"$'\n'
    done
    same "$differences" ''
}

@test "binding is Hydra's" {
    agrees_with hydra <<'END'
-n 4 -bind-to core
-n 4 -bind-to core:2
-n 4 -bind-to hwthread
-n 3 -bind-to hwthread:4
-n 3 -bind-to socket
-n 3 -bind-to numa
-n 5 -bind-to l2cache
-n 3 -bind-to l2cache:2
-n 2 -bind-to machine
-n 10 -bind-to rr
-n 3 -bind-to user:3,0+9,4-6
-n 4 -bind-to core -map-by socket
-n 4 -bind-to core -map-by core:2
-n 4 -bind-to hwthread -map-by core
-n 6 -bind-to socket -map-by core
-n 10 -bind-to core | -n 10 -bind-to core --oversubscribe
END
}

@test "binding is Intel MPI's" {
    agrees_with intel <<'END'
-n 4 -genv I_MPI_PIN_DOMAIN core
-n 4 -genv I_MPI_PIN_DOMAIN auto
-n 2 -genv I_MPI_PIN_DOMAIN socket
-n 4 -genv I_MPI_PIN_DOMAIN socket
-n 2 -genv I_MPI_PIN_DOMAIN numa
-n 4 -genv I_MPI_PIN_DOMAIN cache2
-n 2 -genv I_MPI_PIN_DOMAIN 4
-n 2 -genv I_MPI_PIN_DOMAIN omp -genv OMP_NUM_THREADS 4
-n 2 -genv I_MPI_PIN_DOMAIN [0x3,0xc0]
-n 4 -genv I_MPI_PIN_DOMAIN 2 -genv I_MPI_PIN_ORDER scatter
-n 4 -genv I_MPI_PIN_DOMAIN 2 -genv I_MPI_PIN_ORDER compact
-n 4 -genv I_MPI_PIN_DOMAIN 2 -genv I_MPI_PIN_ORDER spread
-n 3 -genv I_MPI_PIN_PROCESSOR_LIST 5,1,2 | -n 3 -genv I_MPI_PIN_PROCESSOR_LIST 1,2,5
-n 4 -genv I_MPI_PIN_PROCESSOR_LIST 2-5
END
}

@test "binding is Open MPI 4's" {
    agrees_with openmpi4 <<'END'
-n 2 --bind-to core
-n 4 --map-by core --bind-to core
-n 4 --map-by socket --bind-to core
-n 4 --map-by socket --bind-to socket
-n 4 --map-by socket --bind-to hwthread
-n 4 --map-by core --bind-to hwthread
-n 4 --map-by l2cache --bind-to l2cache
-n 4 --map-by socket:PE=2 --bind-to core
-n 4 --map-by ppr:2:socket --bind-to core
-n 4 --map-by socket --bind-to core --rank-by core
-n 4 --map-by ppr:2:socket --bind-to core --rank-by socket
-n 4 --map-by socket | -n 4 --map-by socket --bind-to socket
-n 4 --bind-to core | -n 4 --bind-to core --map-by socket
END
}

@test "binding is Open MPI 5's" {
    agrees_with openmpi5 <<'END'
-n 4 --bind-to core
-n 2 --map-by package --bind-to package
-n 4 --map-by l2cache --bind-to core
-n 4 --map-by ppr:2:package --bind-to core
-n 2 --map-by ppr:1:package:PE=3 --bind-to core
-n 3 --map-by slot:PE=2 --bind-to core
-n 4 --map-by hwthread --bind-to hwthread
-n 4 --map-by package --bind-to core --rank-by fill
-n 4 --map-by package --bind-to core --rank-by span
-n 2 --map-by pe-list=1,4-5:ordered
-n 4 --map-by package --bind-to core | -n 4 --map-by package --bind-to core --rank-by fill
END
}

@test "on this machine, the kernel gives ranks the same CPUs under each launcher" {
    local launcher ours
    ours=$(pando run -n 2 --map-by core --bind-to core sh -c "$MASK" | in_order)
    [[ -n $ours ]]
    for launcher in "$PEERS/mpich/bin/mpiexec" mpirun.openmpi "$PEERS/openmpi/bin/mpirun"; do
        same "$(timeout 60 "$launcher" -n 2 --map-by core --bind-to core sh -c "$MASK" </dev/null | in_order)" "$ours"
    done
    # Intel's older pinning keeps to the order of a list, as its manual says.
    export I_MPI_HYDRA_TOPOLIB=hwloc I_MPI_PIN_PROCESSOR_LIST=1,0 I_MPI_ROOT=$PEERS/impi
    same "$(timeout 60 "$PEERS/impi/bin/mpiexec.hydra" -n 2 sh -c "$MASK" </dev/null | in_order)" \
        "$(pando run -n 2 sh -c "$MASK" | in_order)"
}
