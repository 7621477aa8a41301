# How `--mpi bundled` gets a program to load the bundled MPI.
load common

PYTHON=(/usr/bin/python3 "$TOP/tests/programs/opens_mpi.py")
OURS=$STAGE/lib/pando/mpi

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

@test "what is preloaded on an older glibc redirects dlopen, and keeps the caller's search path" {
    local preloaded=(env LD_PRELOAD="$OURS/libmpi.so.12:$OURS/libmpich.so.12:$OURS/redirect-preload.so") name
    export ASAN_OPTIONS+=:detect_leaks=0
    for name in libmpich.so.12 libmpich.so "$(realpath "$(mpich_path)")"; do
        launch "${preloaded[@]}" "${PYTHON[@]}" "$name"
        printed Pando
    done
    mkdir plugins && cc -shared -o plugins/libplugin.so -x c /dev/null
    cc -o opener -x c - -Wl,--enable-new-dtags,-rpath,'$ORIGIN/plugins' <<'END'
#include <dlfcn.h>
int main(void) { return !dlopen("libplugin.so", RTLD_NOW); }
END
    launch "${preloaded[@]}" ./opener
    printed
}
