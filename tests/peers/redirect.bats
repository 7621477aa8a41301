# `--mpi bundled` with conda-forge's libraries, which have a DT_RPATH, and on its old loaders.
load ../system/common
load ../system/redirect

@test "C++ programs run on the obsolete bindings of MPICH 5 and Intel MPI" {
    local peer headers=("-I$PEERS/mpich/include")
    compile() {
        c++ -O2 "${headers[@]}" "$@" -L"$PEERS/$peer/lib" -Wl,-rpath,"$PEERS/$peer/lib" -lmpicxx -lmpi
    }
    peer=mpich check_classes compile
    # Intel's package has no headers, and the interface of an older MPICH.
    read -ra headers < <(pkg-config --cflags mpich)
    peer=impi check_classes compile
}

@test "mpi4py detects the ABI of the MPI that is installed beside it" {
    local peer
    for peer in mpich openmpi; do
        PANDO_COUNTERS=1 launch -n 2 --mpi bundled "$PEERS/$peer/bin/python" -c 'from mpi4py import _mpiabi
abi = _mpiabi._get_mpiabi()
from mpi4py import MPI
assert MPI.COMM_WORLD.allreduce(1) == 2
print(abi + "\n", end="")'
        same "$status $(sort -u out) $(counter rank) $(grep -c '^pando: ' err)" "0 $peer 0 1 0"
    done
}

# The bundled libraries need the glibc that they were built on, so these only have their names.
@test "on glibc 2.17 and 2.28, each program gets its ABI, and calls do not go through the loader" {
    local version root flags name
    for version in 2.17 2.28; do
        root=$(echo "$PEERS/glibc-$version"/*/sysroot)
        flags=(--sysroot="$root" -B"$root/usr/lib64" -L"$root/usr/lib64" -L"$root/lib64"
            "-Wl,--dynamic-linker=$root/lib64/ld-linux-x86-64.so.2,--disable-new-dtags,-rpath,$root/lib64:$PWD/own")
        check_shortcut "${flags[@]}"
        mkdir -p ours/openmpi own && cp "$OURS/redirect-audit-old.so" ours
        for name in libmpi.so.12 openmpi/libmpi.so.40 libmpi_abi.so.1; do
            fake_library "${name##*/}" 'int MPI_Init(void) { return 0; }' -nostdlib && mv "${name##*/}" "ours/$name"
            fake_library "${name##*/}" 'int MPI_Init(void) { return 1; } void MPI_Secret(void) {}' -nostdlib && mv "${name##*/}" own
            echo 'int MPI_Init(void); int main(void) { return MPI_Init(); }' >main.c
            cc -o program main.c "own/${name##*/}" "${flags[@]}"
            launch env LD_AUDIT="$PWD/ours/redirect-audit-old.so" ./program
            printed
            cc -o program -DMPI_Init=MPI_Secret main.c "own/${name##*/}" -Wl,-z,now "${flags[@]}"
            launch env LD_AUDIT="$PWD/ours/redirect-audit-old.so" ./program
            failed 1 '.*the program needs MPI_Secret'
        done
    done
}
