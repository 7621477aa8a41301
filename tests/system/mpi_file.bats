# MPI-IO as the file system sees it: system calls, full disks, missing locks, and a rank that dies.
load common

HOSTS=(-host 'a,b,c' --on-demand-threshold 1)

# Runs a job with each rank under strace, which sees only calls on the file `data`. The options of
# strace come before --.
traced() {
    local options=()
    strace -o /dev/null true 2>/dev/null || cannot_run "needs strace"
    while [[ $1 != -- ]]; do
        options+=("$1")
        shift
    done
    rm -f trace.*
    touch data
    # LeakSanitizer cannot work in a process that is traced.
    ASAN_OPTIONS+=:detect_leaks=0 launch -n "${RANKS:-4}" \
        strace -ff -qq -o trace -P "$(realpath data)" "${options[@]}" "${@:2}"
}

calls() {
    cat trace.* | grep -c "^$1(" || true
}

# Runs a job in which the folder `small` is a file system with these mount options.
on_tmpfs() {
    unshare --map-root-user --mount true 2>/dev/null || cannot_run "needs a mount namespace"
    mkdir -p small
    # shellcheck disable=SC2016 # the inner shell expands them
    capture unshare --map-root-user --mount sh -c 'mount -t tmpfs -o "$0" small small && exec "$@"' \
        "$1" pando run --launcher local "${@:2}" </dev/null
}

# Each of 3 ranks printed each of these lines.
all_said() {
    printed 'ok 3' "$@" "$@" "$@"
}

writes_gave() {
    all_said "collective $1" "nonblocking $1" "independent $1" "one rank's $1"
}

# The ints of `data`, one a line.
ints() {
    od -An -v -t d4 -w4 data | tr -d ' '
}

@test "half a million interleaved ints reach the file in one write, and come back in one read" {
    traced -- bundled_file_cases dense data
    printed 'ok 4'
    same "$(calls pwrite64) $(calls pread64) $(calls mmap)" '1 1 0'
    cmp <(ints) <(seq 0 524287)
}

@test "hints set the size of the blocks and the number of aggregators" {
    traced -- bundled_file_cases dense data cb_buffer_size 65536 cb_nodes 3
    printed 'ok 4'
    same "$(cat trace.* | grep -c '^pwrite64(.* = 65536$') $(calls pwrite64)" '32 32'
    same "$(grep -l ^pwrite64 trace.* | wc -l)" 3
    traced -- bundled_file_cases dense data striping_unit 524288 cb_buffer_size 1200000
    same "$(cat trace.* | grep -c '^pwrite64(.* = 1048576$') $(calls pwrite64)" '2 2'
    RANKS=2 traced -- bundled_file_cases holes nfs:data collective_buffering false romio_ds_read disable
    same "$(calls pwrite64) $(calls pread64)" '2000 2000'
}

@test "a collective write does not write its holes" {
    local prefix
    for prefix in '' nfs:; do
        head -c 20000 /dev/zero | tr '\0' '\377' >data
        traced -- bundled_file_cases holes "${prefix}data"
        printed 'ok 4'
        same "$(cat trace.* | grep ^pwrite64 | grep -vc ' = 16$')" 0
        cmp <(ints) <(seq 0 3999 | sed '0~4a -1')
    done
}

@test "pieces that lie far apart are soon left to their ranks" {
    traced -- bundled_file_cases sparse data
    printed 'ok 4'
    same "$(grep -l ^pwrite64 trace.* | wc -l)" 4
}

@test "independent access with many small holes takes few calls, and loses no other rank's bytes" {
    local prefix
    for prefix in '' nfs:; do
        head -c $((5 << 19)) /dev/zero | tr '\0' '\377' >data
        traced -- bundled_file_cases independent "${prefix}data"
        printed 'ok 4'
        (($(calls pwrite64) <= 64 && $(calls pread64) <= 128))
        cmp <(ints) <(seq 0 524287 | sed '0~4a -1')
    done
}

@test "a collective write of 32 MiB a rank takes little memory" {
    [[ -z $SANITIZED ]] || skip "ASan keeps freed memory"
    launch -n 3 bundled_file_cases bounded /dev/null
    same "$status $(grep -c '^grew' out)" '0 3'
    (($(sed -n 's/^grew //p' out | sort -n | tail -n 1) < 16384))
}

@test "one write may have more than 2 GiB" {
    launch bundled_file_cases large /dev/null
    same "$status $(tail -n 1 out)" '0 ok 1'
}

@test "random views agree with the model when every access locks, as on NFS" {
    launch -n 3 "${HOSTS[@]}" bundled_file_model 7 40 nfs:
    printed 'ok 3'
}

@test "without locks, atomic mode holds and small pieces are not sieved" {
    RANKS=3 traced -e inject=fcntl:error=ENOLCK -- bundled_file_atomic data
    printed 'ok 3'
    grep -q INJECTED trace.*
    head -c 20000 /dev/zero | tr '\0' '\377' >data
    traced -e inject=fcntl:error=ENOSYS -- bundled_file_cases holes nfs:data romio_ds_write enable
    printed 'ok 4'
    same "$(calls pwrite64)" 1000
    cmp <(ints) <(seq 0 3999 | sed '0~4a -1')
}

@test "a full disk is an error on every rank, with the path" {
    on_tmpfs size=64k -n 3 "${HOSTS[@]}" bundled_file_cases writes small/data cb_buffer_size 40000
    writes_gave NO_SPACE
    on_tmpfs size=64k -n 3 bundled_file_cases writes small/data
    writes_gave NO_SPACE
    on_tmpfs size=64k -n 3 bundled_file_cases preallocate small/data
    all_said 'preallocate NO_SPACE'
    launch -n 3 bundled_file_cases writes /dev/full
    writes_gave NO_SPACE
}

@test "a fatal error of a file ends the job with the path and the cause" {
    FATAL=1 launch -n 3 bundled_file_cases writes /dev/full
    ((status != 0 && status != 124))
    grep -q 'MPI_File_write_all.*cannot write /dev/full: No space left on device' err
}

@test "a quota, a permission and a late fault have their classes on every rank" {
    RANKS=3 traced -e inject=pwrite64:error=EDQUOT -- bundled_file_cases writes data
    writes_gave QUOTA
    RANKS=3 traced -e inject=fdatasync:error=EIO -- bundled_file_cases dense data
    all_said 'close IO'
    on_tmpfs ro -n 3 bundled_file_cases dense small/data
    all_said 'open READ_ONLY'
    on_tmpfs mode=500 -n 3 setpriv --bounding-set -dac_override bundled_file_cases dense small/data
    all_said 'open ACCESS'
}

@test "a pipe is refused, not waited for" {
    mkfifo pipe
    FATAL=1 launch bundled_file_cases dense pipe
    grep -q 'cannot open pipe: it is a pipe' err
}

@test "a rank that dies in a collective write ends the job, and leaves no helper file" {
    mkdir folder
    launch -n 3 "${HOSTS[@]}" bundled_file_cases death folder/data
    failed 137 'rank 2 on c was killed by SIGKILL'
    same "$(ls -A folder)" data
}

@test "a rank that waits for another program's lock shows its call" {
    mkfifo release
    TEST_MARK=$SCRATCH python3 -c 'import fcntl
with open("data", "w") as data:
    fcntl.lockf(data, fcntl.LOCK_EX)
    open("release").read()' 3>&- &
    local holder=$! release
    exec {release}>release
    begin -n 2 bundled_file_cases independent nfs:data {release}>&-
    eventually sh -c "pando status $launcher | grep -q ' 2  in MPI_File_write_at '"
    exec {release}>&-
    wait $holder
    finish
    printed 'ok 2'
}
