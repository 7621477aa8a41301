# What the tests of `--mpi bundled` share with those of tests/peers.
OURS=$STAGE/lib/pando/mpi

# library_path PROGRAM PATTERN
library_path() {
    ldd "$(command -v "$1")" | awk -v pattern="$2" '$1 ~ pattern { print $3 }'
}

# fake_library FILE SOURCE [FLAG...]. The file's name is its soname.
fake_library() {
    mkdir -p "$(dirname "$1")"
    cc -shared -fPIC -Wl,-soname,"$1" -o "$1" -x c - "${@:3}" <<<"$2"
}

# The arguments are a compiler and its flags.
build_classes() {
    local flags=(-w "$TOP/tests/programs/mpi_classes.cc" '-Wl,-z,now,--no-as-needed')
    "$@" -o classes "${flags[@]}"
    "$@" -o no_classes -DNO_CLASSES "${flags[@]}"
}

check_classes() {
    local program
    build_classes "$@"
    for program in no_classes classes; do
        PANDO_COUNTERS=1 launch -n 3 --mpi bundled "./$program"
        same "$status $(<out) $(counter rank)" '0 ok 3 0 1 2'
    done
    # The vendor's library is there, and its transports are not.
    launch --mpi bundled env LD_TRACE_LOADED_OBJECTS=1 ./classes
    same "$(grep -c 'libmpi.*cxx' out) $(grep -cE 'open-pal|hwloc|libuc[ps]|fabric' out)" '1 0'
}

# After a first call, a function's slot in the PLT has its address. The arguments are a compiler's
# flags.
check_shortcut() {
    local binding
    cat >slot.c <<'END'
#include <dlfcn.h>
#include <unistd.h>
extern void *_GLOBAL_OFFSET_TABLE_[];
int main(void)
{
    void *real = dlsym(RTLD_NEXT, "getppid");
    getppid();
    return _GLOBAL_OFFSET_TABLE_[3] != real && _GLOBAL_OFFSET_TABLE_[4] != real &&
           _GLOBAL_OFFSET_TABLE_[5] != real;
}
END
    for binding in lazy now; do
        cc -D_GNU_SOURCE -o slot slot.c -Wl,-z,relro,-z,$binding "$@" -ldl
        LD_AUDIT=$OURS/redirect-audit-old.so ./slot
    done
}
