# How `--mpi bundled` gets a program to load the bundled MPI.
load common
load redirect

PYTHON=(/usr/bin/python3 "$TOP/tests/programs/opens_mpi.py")

mpich_path() {
    ldd "$STAGE/programs/mpi_pattern" | awk '/libmpich/ { print $3 }'
}

@test "--mpi bundled runs an MPICH binary, even one with a DT_RPATH, and behind a script" {
    mpicc.mpich -w -I"$TOP/tests/programs" -o pinned "$TOP/tests/programs/mpi_pattern.c" \
        -Wl,--disable-new-dtags,-rpath,"$(dirname "$(mpich_path)")"
    readelf -d pinned | grep -q '(RPATH)'
    PANDO_COUNTERS=1 launch -host a:2,b --mpi bundled ./pinned all
    same "$status $(<out) $(counter rank)" '0 ok 3 0 1 2'
    PANDO_COUNTERS=1 launch -n 2 --mpi bundled sh -c 'cd / && "$OLDPWD/pinned" ring | cat'
    same "$status $(<out) $(counter rank)" '0 ok 2 0 1'
}

@test "--mpi bundled serves Python, by whatever name it opens MPICH" {
    local name
    export ASAN_OPTIONS+=:detect_leaks=0
    mkdir lib && ln -s "$(mpich_path)" lib/libmpi.so
    for name in libmpich.so.12 libmpi.so.12 libmpich.so libmpi.so "$PWD/lib/libmpi.so" "$(realpath "$(mpich_path)")"; do
        LD_LIBRARY_PATH=$PWD/lib launch -n 2 --mpi bundled "${PYTHON[@]}" "$name"
        printed Pando Pando
    done
    launch "${PYTHON[@]}" libmpich.so
    printed MPICH
}

@test "--mpi bundled leaves alone a program that loads no MPI" {
    launch --mpi bundled grep -c 'libmpi' /proc/self/maps
    same "$(<out)" 0
    echo 'not a library' >libmpi.so
    launch --mpi bundled "${PYTHON[@]}" ./libmpi.so
    grep -q 'libmpi.so: file too short' err
}

@test "--mpi bundled picks Open MPI's ABI and the standard one, and starts no PMIx server" {
    local name real
    export ASAN_OPTIONS+=:detect_leaks=0
    real=$(library_path ompi_hello libmpi.so.40)
    mkdir lib && ln -s "$real" lib/libmpi.so
    for name in libmpi.so.40 libmpi.so "$real"; do
        LD_LIBRARY_PATH=$PWD/lib launch --mpi bundled "${PYTHON[@]}" "$name" file
        printed "$OURS/openmpi/libmpi.so.40"
    done
    for name in libmpi_abi.so.1 libmpi_abi.so; do
        launch --mpi bundled "${PYTHON[@]}" "$name" file
        printed "$OURS/libmpi_abi.so.1"
    done
    launch --mpi bundled sh -c 'ompi_hello >/dev/null && ps -o comm= --ppid "$PANDO_DAEMON_PID"'
    same "$status $(grep -c pmix out)" '0 0'
    launch sh -c 'ompi_hello >/dev/null && ps -o comm= --ppid "$PANDO_DAEMON_PID"'
    same "$status $(grep -c pmix out)" '0 1'
}

@test "programs of each ABI and language share a job, which --timing and status can see into" {
    PANDO_COUNTERS=1 launch --mpi bundled --timing fortran_hello : ompi_fortran_hello
    same "$status $(counter rank)" '0 0 1'
    grep -Eq '^MPI_Init +[0-9.]+ m?s' err
    grep -Eq '^teardown +[0-9.]+ m?s' err
    cat >waits.f90 <<'END'
use mpi_f08
call MPI_Init()
call MPI_Probe(MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE)
end
END
    echo '#include <mpi.h>
int main(void) { MPI_Init(0, 0); return MPI_Probe(0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE); }' >waits.c
    mpif90.mpich -o mpich waits.f90 && mpif90.openmpi -o openmpi waits.f90
    cc -I"$STAGE/include/pando/mpi/abi" -o standard waits.c -L"$OURS" -lmpi_abi
    begin --mpi bundled ./mpich : ./openmpi : ./standard
    all_probe() { pando status | grep -q ' 3  in MPI_Probe '; }
    eventually all_probe
    end_job
}

@test "the library of each ABI finds the verbs module" {
    mkdir lib && ln -s "$(mpich_path)" lib/libmpi.so
    in_cluster --hosts 1 <<END
mount -t tmpfs none /sys/class && mkdir -p /sys/class/infiniband{,_verbs}/{fake0,uverbs0}
run() { LD_DEBUG=files LD_DEBUG_OUTPUT=\$1 pando run --launcher local -host a,b --mpi bundled "\${@:2}" || true; }
run openmpi ompi_hello
LD_LIBRARY_PATH=lib run mpich ${PYTHON[*]} libmpi.so
END
    grep -q 'calling init: .*channel-verbs.so' openmpi.*
    grep -q 'calling init: .*channel-verbs.so' mpich.*
}

@test "a program runs where its own MPI is not installed, even one that names it by a path" {
    echo 'int MPI_Init(), MPI_Finalize(); int main(void) { return MPI_Init(0, 0) || MPI_Finalize(); }' >main.c
    fake_library "$PWD/gone/libmpi.so.12" 'void MPI_Init(void) {} void MPI_Finalize(void) {}'
    cc -o program main.c "$PWD/gone/libmpi.so.12" && rm -r gone
    PANDO_COUNTERS=1 launch --mpi bundled ./program
    same "$status $(counter rank)" '0 0'
}

@test "C++ programs run on Debian's libraries of the obsolete bindings" {
    check_classes mpicxx.mpich
    (($(openmpi_major) < 5)) || return 0 # which has removed them
    check_classes mpicxx.openmpi
    launch -n 2 --mpi bundled ./classes datarep
    failed 1 'rank . on .*: MPI::Register_datarep: .*without --mpi bundled'
}

@test "without those libraries, a C++ program runs unless it uses the classes, and is then told" {
    local compiler compilers=(mpicxx.mpich) hidden
    (($(openmpi_major) >= 5)) || compilers+=(mpicxx.openmpi)
    for compiler in "${compilers[@]}"; do
        build_classes "$compiler"
        hidden=$(realpath "$(library_path ./classes 'libmpi.*cxx')")
        in_cluster --hosts 1 <<END
mkdir -p upper
mount -t tmpfs none upper && mkdir upper/files
mknod upper/files/${hidden##*/} c 0 0
mount -t overlay -o lowerdir=upper/files:${hidden%/*} none ${hidden%/*}
./no_classes 2>loader || true
pando run --launcher local -n 2 --mpi bundled ./no_classes
pando run --launcher local -n 2 --mpi bundled ./classes
END
        grep -q 'cxx.so.*cannot open' loader
        same "$(<out)" 'ok 2'
        failed 1 'rank . on .*: the program needs MPI::.*install the C\+\+ library'
    done
}

@test "whatever a program needs and the bundled MPI lacks is named, once, however it is bound" {
    local flags
    fake_library libmpi.so.40 'int ompi_secret; void mpi_secret_(void) {} void opal_secret(void) {}
        void MPI_Init(void) {} void MPI_Finalize(void) {}'
    cat >main.c <<'END'
extern int ompi_secret;
int MPI_Init(), MPI_Finalize(), mpi_secret_(), opal_secret(), MPI_Optional() __attribute__((weak));
int main(int argc, char **argv)
{
    MPI_Init(0, 0);
    if (argc > 1)
        MPI_Optional(), USE;
    return MPI_Finalize();
}
END
    for flags in -Wl,-z,now -fno-plt -Wl,-z,now,--hash-style=sysv -Wl,-z,lazy; do
        cc "$flags" -DUSE='mpi_secret_(), opal_secret()' -o program main.c libmpi.so.40
        launch -host a:4,b:4 --mpi bundled ./program
        failed 1 'rank . on .*: the program needs \w+_secret_?, \w+_secret_?, which the bundled MPI lacks; run it on its own'
        same "$(wc -l <err)" 1
    done
    PANDO_CHECK_FUNCTIONS=0 launch --mpi bundled ./program
    printed
    for flags in -fPIC '-fno-pie -no-pie'; do
        # shellcheck disable=SC2086
        cc $flags -DUSE='ompi_secret++' -o program main.c libmpi.so.40
        PANDO_CHECK_FUNCTIONS=0 launch -n 4 --mpi bundled ./program
        failed 1 'rank . on .*: the program needs ompi_secret, which'
    done
    # A script may do without it.
    launch -n 4 --mpi bundled sh -c './program; echo $?'
    failed 0 'rank . on .*: the program needs ompi_secret, which'
    same "$(sort -u out)" 127
}

@test "names of MPI that a program's own libraries define are not missed" {
    fake_library libown.so 'int mpi_own(void) { return 0; }' -Wl,--hash-style=sysv
    fake_library libmiddle.so '' -Wl,--no-as-needed,libown.so,-rpath,"$PWD"
    fake_library libuser.so 'int mpi_own(void); int use(void) { return mpi_own(); }' -Wl,-z,now
    echo 'int MPI_Init(), MPI_Finalize(), use(); int main(void) { return MPI_Init(0, 0) || use() || MPI_Finalize(); }' >main.c
    cc -o program main.c -Wl,--no-as-needed,-rpath,"$PWD" -lmpich libuser.so libmiddle.so
    launch --mpi bundled ./program
    printed
}

@test "a vendor's library that needs its MPI's insides is named, at the start and in dlopen" {
    export ASAN_OPTIONS+=:detect_leaks=0
    mpicc.openmpi -o program -x c - -Wl,--no-as-needed -loshmem <<<'int main(void) {}'
    launch -n 4 --mpi bundled ./program
    failed 1 'rank . on .*: liboshmem.so.40 needs .* and more, which the bundled MPI lacks'
    launch -n 4 --mpi bundled /usr/bin/python3 -c 'import ctypes
try: ctypes.CDLL("libmpi_java.so.40")
except OSError: ctypes.CDLL("libmpi.so.12")'
    failed 0 'rank . on .*: libmpi_java.so.40 needs '
}

@test "two ABIs in one process are refused" {
    export ASAN_OPTIONS+=:detect_leaks=0
    mpicc.openmpi -o program -x c - -Wl,--no-as-needed -lmpich <<<'int main(void) {}'
    launch -n 4 --mpi bundled ./program
    failed 1 "rank . on .*: .* different ABIs, MPICH's and Open MPI's"
    PANDO_CHECK_FUNCTIONS=0 launch --mpi bundled ./program
    printed
    launch -n 2 --mpi bundled /usr/bin/python3 -c 'from ctypes import CDLL; CDLL("libmpi.so.40"); CDLL("libmpi.so.12")'
    failed 0 "rank . on .*: .* different ABIs"
}

@test "a program that stays on an MPI of another ABI, or on one that the loader cannot see, says so" {
    local name
    for name in libmpi.so.20 libmpi_cray.so.12 libmpi_abi.so.0; do
        fake_library "$name" 'int MPI_Init(void) { return 0; }'
        cc -o program -x c - -x none "$name" -Wl,-rpath,"$PWD" <<<'int MPI_Init(void); int main(void) { return MPI_Init(); }'
        launch -n 3 --mpi bundled ./program
        failed 0 "rank . on .*: the program needs $name, whose ABI the bundled MPI lacks"
    done
    for name in 'mpi_pattern ring' ompi_hello; do
        launch -n 2 --mpi bundled sh -c "LD_AUDIT= exec $name"
        failed 0 'rank . on .*: the program runs on its own MPI, which is linked statically'
    done
}

@test "libraries with much initial-exec TLS load, and the program keeps its arguments and tunables" {
    fake_library libone.so '__thread char one[3000]; char *get_one(void) { return one; }' -ftls-model=initial-exec
    fake_library libtwo.so '__thread char two[300000]; char *get_two(void) { return two; }' -ftls-model=initial-exec
    mpicc.mpich -o program -x c - -x none libone.so libtwo.so -Wl,-rpath,"$PWD" <<'END'
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
char *get_one(void), *get_two(void);
int main(int argc, char **argv)
{
    printf("%s %s %.22s\n", argv[0], argv[1], getenv("GLIBC_TUNABLES"));
    return *get_one() || *get_two() || MPI_Init(0, 0) || MPI_Finalize();
}
END
    GLIBC_TUNABLES=glibc.malloc.perturb=1 PANDO_COUNTERS=1 launch -n 2 --mpi bundled ./program word
    same "$status $(sort -u out) $(counter rank)" '0 ./program word glibc.malloc.perturb=1 0 1'
}

@test "the module for an older glibc redirects too, and takes the loader out of later calls" {
    [[ $(uname -m) == x86_64 ]] || skip "only x86-64 needs it"
    check_shortcut
    PANDO_COUNTERS=1 launch -n 2 env LD_AUDIT="$OURS/redirect-audit-old.so" mpi_pattern all
    same "$status $(<out) $(counter rank)" '0 ok 2 0 1'
}
