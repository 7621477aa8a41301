# --bcast, --stage, pando copy and the cache. Under `--launcher local` all hosts share one cache.
load common

ME=$(uname -n)

# The bytes that the launch host sent, by the log of -v.
sent() {
    sed -n "s/.* $ME .*has staged its files: .* cache, \(.*\) sent on/\1/p" err
}

no_job_folder() {
    [[ -z $(ls -A "$PANDO_CACHE"/pando-cache-*/jobs) ]]
}

is_writing() {
    local pid
    for pid in $(marked_processes); do
        find "/proc/$pid/fd" -lname "*/#* (deleted)" 2>/dev/null
    done | grep -q .
}

# Makes the file `big`. Hosts stop halfway through it, at a pipe in their cache, until `let_go`.
make_big() {
    { head -c 20M /dev/zero && yes | head -c 1M && head -c 20M /dev/zero; } >big
    pando cache >/dev/null
    hold=$(echo "$PANDO_CACHE"/pando-cache-*/blocks)/$(yes | head -c 1M | b2sum -l 256 | cut -c -64)
    mkfifo "$hold"
}

let_go() {
    rm "$hold" 8<>"$hold"
}

@test "--stage brings files, folders, modes, links and odd names, and they go with the job" {
    mkdir -p 'in put'/{sub,empty} more
    echo one >'in put/sub/a' && echo two >$'in put/-new\nline\xff' && echo three >single && echo four >more/d
    ln -s sub/a 'in put/link' && ln -s /nowhere 'in put/dangling' && ln -s single alias
    chmod 750 single && chmod 555 'in put/sub'
    launch -host "a,b,c,$ME" --fanout 1 --stage 'in put/' --stage alias --stage more/. sh -c \
        'diff -r --no-dereference "in put" "$PANDO_STAGE/in put" && cd "$PANDO_STAGE" && echo $(cat alias d) $(stat -c %a alias in*/sub .)'
    chmod 755 'in put/sub'
    printed 'three four 750 555 700'{,,,}
    no_job_folder
}

@test "\$PANDO_STAGE can begin a directory, a program, an argument, a path and a variable" {
    mkdir -p case/bin && echo input >case/in
    printf '#!/bin/sh\necho $(cat in "$1" "$FILE") ${PWD##*/stage}\n' >case/bin/tool && chmod +x case/bin/tool
    local each=(-wdir '$PANDO_STAGE/case' -env FILE '${PANDO_STAGE}/case/in')
    launch -host a,b --stage case "${each[@]}" bin/tool in : "${each[@]}" '$PANDO_STAGE/case/bin/tool' '$PANDO_STAGE/case/in' \
        : "${each[@]}" -path '$PANDO_STAGE/case/bin' tool in
    printed 'input input input /case'{,,}
    launch -host a,b --stage case --bcast "${each[@]}" bin/tool in
    printed 'input input input /case'{,}
}

@test "what cannot be sent is named before any rank starts" {
    mkdir -p one two pipes && touch one/x two/x && mkfifo pipes/p
    launch -host a --stage missing echo ran
    failed 1 "cannot send files on $ME: cannot read $PWD/missing: No such file"
    launch -host a --stage one/x --stage two/x echo ran
    failed 1 '.*one/x and .*two/x would have the same name'
    launch -host a --stage pipes echo ran
    failed 1 '.*pipes/p is a pipe, socket or device'
    launch -host a --stage /proc/version echo ran
    failed 1 '.*/proc/version is not of the size that it claims'
    launch -host a --bcast ./missing
    failed 127 '.*there is no program ./missing'
    launch -host a -wdir '$PANDO_STAGE' echo ran
    failed 1 '.*nothing is staged'
    launch -host a --cache "$PWD/one/x" --stage two echo ran
    failed 1 'cannot receive files on a: .*name another directory with --cache'
    launch -host a --stage one --bcast --dry-run true
    same "$status" 0
    no_job_folder
}

@test "a second run sends nothing, but a changed file or a corrupt block comes again" {
    head -c 3M /dev/urandom >data
    check() {
        launch -v -host a --stage data sh -c 'cmp data "$PANDO_STAGE/data" && echo spoilt >"$PANDO_STAGE/data"'
        same "$status $(sent)" "0 $1"
    }
    check '3.0 MiB'
    check '0 B'
    touch -r data time && head -c 9 /dev/urandom | dd of=data conv=notrunc status=none && touch -r time data
    check '1.0 MiB'
    for block in "$PANDO_CACHE"/pando-cache-*/blocks/*; do
        echo corruption | dd of="$block" bs=1 seek=5000 conv=notrunc status=none
    done
    check '3.0 MiB'
    check '0 B'
}

@test "pando cache lists and clears, a limit holds, and a running job keeps its files" {
    head -c 3M /dev/urandom >data
    begin -host a --stage data sh -c 'echo up; until [ -e go ]; do sleep 0.02; done; cmp data "$PANDO_STAGE/data"' </dev/null
    eventually has_lines 1 out
    pando cache --launcher local -host a >list
    grep -q "^a: 3.0 MiB of 2.0 GiB in $PANDO_CACHE/pando-cache-$EUID\$" list
    grep -q "^a: *3.0 MiB .* $PWD/data\$" list
    pando cache clear | grep -q "^$ME: 0 B of"
    touch go && finish
    printed up
    launch -host a --cache-limit 2500K --stage data sh -c 'cmp data "$PANDO_STAGE/data" && echo whole'
    printed whole
    pando cache | grep -q ': 2.0 MiB of'
}

@test "a spawned job has the files and its program, also on a host that its parent lacks" {
    echo input >data
    printf '#!/bin/bash\n. "$WIRE"\nif [[ $1 ]]; then cat "$1" "$PANDO_STAGE/data"; else spawn 1 host b -- "$0" "$PANDO_STAGE/data"; fi\n' >app
    chmod +x app
    launch -host a,b -n 1 --bcast --stage data ./app
    printed input input
}

@test "a transfer shows in pando status, on a terminal and in --timing, and signals wait for the ranks" {
    make_big
    TEST_MARK=$SCRATCH PYTHONUNBUFFERED=1 python3 "$TOP/tests/programs/on_terminal.py" bash -c 'echo $$ >pid; exec "$@" 2>&1' - \
        pando run --launcher local -host a -a held --timing --stage big sh -c 'cmp big "$PANDO_STAGE/big" && echo whole' >out 3>&- &
    launcher=$!
    eventually grep -Eq 'pando: sending files: [0-9]+%, [0-9.]+ MiB of 41.0 MiB' out
    pando status held >state
    grep 'a$' state | grep -q 'waiting for its files'
    kill -USR1 "$(<pid)"
    let_go && finish
    same "$status" 0
    grep -q $'\r\033\\[Kwhole$' out
    grep -Eq '^files staged .* a$' out
    grep -q "dominated by 'files staged'" out
}

@test "a source that changes ends the job, also with --keep-going, and leaves no partial file" {
    make_big
    begin -host a --keep-going --stage big echo ran </dev/null
    eventually is_writing
    echo x | dd of=big conv=notrunc status=none
    let_go && finish
    failed 1 "cannot send files on $ME: $PWD/big changed while it was read"
    same "$(<out)" ''
    eventually no_job_folder
}

@test "Ctrl-C ends a transfer, and the old file stays" {
    truncate -s 20G huge && mkdir to && echo old >to/huge
    for command in 'run --stage huge echo ran' 'copy huge to/'; do
        # shellcheck disable=SC2086 # it has several words
        TEST_MARK=$SCRATCH env --default-signal=INT pando ${command%% *} --launcher local -host a,b ${command#* } >out 2>err 3>&- </dev/null &
        launcher=$!
        eventually is_writing
        kill -INT "$launcher" && finish
        same "$status $(<out)" '130 '
        eventually nothing_is_left
    done
    same "$(ls -A to) $(<to/huge)" 'huge old'
    no_job_folder
}

@test "--timeout ends a job whose file system hangs" {
    make_big
    begin -host a --timeout 1 --stage big echo ran </dev/null
    eventually grep -q 'ended at its time limit' err
    let_go && finish
    same "$status $(<out)" '124 '
    grep -q 'waiting for its files' err
    eventually nothing_is_left
    no_job_folder
}

@test "the death of a worker or a daemon ends the job, and its files are removed" {
    make_big
    for name in pando-stage pandod; do
        begin -host a --stage big echo ran </dev/null
        eventually is_writing
        for pid in $(marked_processes); do
            ! find "/proc/$pid/fd" -lname '*/#* (deleted)' | grep -q . || victim=$pid
        done
        [[ $name == pando-stage ]] || victim=$(ps -o ppid= -p "$victim")
        kill -KILL "$victim" && finish
        failed 1 '.*\<a\>'
        eventually nothing_is_left
        no_job_folder
    done
}

@test "pando copy names a file or a folder as its destination, and a second copy does the same" {
    copy() { capture pando copy --launcher local -host "a,b,$ME" "$@" </dev/null; }
    mkdir -p from/sub into outside && echo x >from/sub/f
    for _ in 1 2; do
        copy from renamed && copy from into/ && copy from/sub/f into && copy from/sub/f into/g && copy from/. outside && copy from/sub .
        same "$(find into renamed outside sub -type f | sort | xargs)" 'into/f into/from/sub/f into/g outside/sub/f renamed/sub/f sub/f'
    done
    rm -r renamed/sub outside/sub && ln -s ../outside renamed/sub
    copy from renamed
    failed 1 'cannot receive files on .*renamed/sub is a link where a folder belongs'
    same "$(ls outside)" ''
    mkdir runs && mkdir -m 2770 runs/from && echo mine >runs/f
    copy from runs && copy from/sub runs
    same "$(find runs -type f | sort | xargs) $(<runs/f) $(stat -c %a runs/from)" 'runs/f runs/from/sub/f runs/sub/f mine 2770'
    copy from from
    same "$status $(<err) $(find from -type f) $(<from/sub/f)" '0  from/sub/f x'
    copy from into/g
    failed 1 'cannot receive files on .*into/g is in the way, and is no folder'
    copy from/sub/f no/such
    failed 1 "cannot receive files on .*: cannot write in $PWD/no: No such file"
}

@test "folders' contents that would collide in the stage are refused" {
    mkdir a b && touch a/in b/in
    launch --stage a/. --stage b/. true
    failed 1 'cannot send files on .*would have the same name, in;'
    launch --stage a/in --stage b/. true
    failed 1 'cannot send files on .*would have the same name, in;'
}

@test "--preload-files leaves ranks in a directory that has the files by their given paths" {
    mkdir a && echo x >a/in
    launch -host a --preload-files a/in cat a/in
    printed x
}

@test "pando copy leaves its source alone on hosts that share it" {
    mkdir from && echo x >from/f && ln from/f hard && ln -s f from/link && chmod g+s from from/f
    before=$(stat -c '%i %a %h %Y' from from/*)
    for source in from from/f from/link; do
        capture pando copy --launcher local -host a,b $source "$PWD/$source" </dev/null
        printed
    done
    same "$(stat -c '%i %a %h %Y' from from/*)" "$before"
}

@test "on a booted tree, a transfer holds up no fence, and many leave nothing in the daemons" {
    make_big && echo x >small
    export TEST_MARK=$SCRATCH
    pando boot --launcher local -host a,b --fanout 1 >/dev/null 3>&-
    unset TEST_MARK
    holdings() {
        for pid in $(marked_processes); do
            echo "$(<"/proc/$pid/comm") $(find "/proc/$pid/fd" -mindepth 1 | wc -l) $(grep -c memfd "/proc/$pid/maps")"
        done 2>/dev/null
    }
    is_as_before() { [[ $(holdings) == "$before" ]]; }
    pando run true </dev/null
    before=$(holdings)
    pando run --stage big true </dev/null 3>&- &
    launcher=$!
    eventually is_writing
    pando run wireup ring </dev/null
    let_go && finish
    same "$status" 0
    for _ in {1..10}; do
        pando run --bcast --stage small true </dev/null
        pando copy small copied
    done
    eventually is_as_before
    pando halt
    eventually nothing_is_left
}

@test "--bcast sends programs with the libraries that a host lacks or has stale" {
    in_cluster --hosts 2 --quick-login <<'END'
mkdir -p '/dev/shm/my app'/{bin,lib} && cd '/dev/shm/my app'
library() { echo "int $1(void) { return $2; }" | cc -x c -shared -fPIC -Wl,-soname,"lib$1.so" -o "lib/lib$1.so" -; }
echo 'int answer(void), printf(); int main(int n, char **v) { return !printf("%s=%d\n", __builtin_strrchr(v[0], 47) + 1, answer()); }' >main.c
library answer 1
on n2 mkdir -p "$PWD/lib" && on n2 tee "$PWD/lib/libanswer.so" <lib/libanswer.so >/dev/null
library answer 42
cc -w main.c -o bin/origin-1.0 -Llib -lanswer -Wl,-rpath,'$ORIGIN/../lib' && ln -s bin/origin-1.0 origin
cc -w main.c -o bin/rpath -Llib -lanswer -Wl,--disable-new-dtags,-rpath,"$PWD/lib"
cc -w main.c -o bin/plain -Llib -lanswer
echo 'int answer(void) { return 42; }' | cc -w -static main.c -x c - -o bin/static
printf '#!/bin/sh\necho script=$(find "${PANDO_STAGE%%/*}" -name "lib[cm].so*" -o -name "ld-*" | wc -l)\n' >script && chmod +x script
all() {
    local each=(-host head,n1,n2 -wdir /)
    pando run --bcast --fanout 1 "${each[@]}" "$PWD/origin" : "${each[@]}" "$PWD/bin/rpath" : "${each[@]}" "$PWD/bin/static" \
        : "${each[@]}" "$PWD/script" : "${each[@]}" -env LD_LIBRARY_PATH "$PWD/lib" -path "$PWD/bin" plain | sort | uniq -c | xargs
}
all
mv "$PWD" /dev/shm/app && cd /dev/shm/app
pando copy -host n2 "$PWD" /dev/shm/ && pando cache -host n1,n2 clear >/dev/null
pando run --bcast -host n1,n2 -wdir / "$PWD/origin" | xargs
pando cache -host n1,n2 | grep libanswer | cut -c -2
on n2 rm -r "$PWD"
pando run --preload-binary --preload-files main.c,lib -host n1,n2 ls | sort | xargs
pando run --bcast -host n1,n1,head ./origin 2>&1 | sort | cut -c -80
END
    same "$status $(<out)" "0 3 origin=42 3 plain=42 3 rpath=42 3 script=0 3 static=42
origin=42 origin=42
n1
lib lib main.c main.c
origin=42
origin=42
origin=42
pando: n1 lacks /dev/shm/app, so ranks start in \$PANDO_STAGE on such hosts, and "
    same "$(grep -c 'so ranks start in' err) $(wc -l <err)" '1 1'
}

@test "a full disk and a lost host are named, and leave no partial file" {
    in_cluster --hosts 3 --quick-login <<'END'
head -c 3M /dev/urandom >data && truncate -s 20G huge
on n2 mount -o remount,size=2M /tmp
on n2 sh -c 'echo old >/tmp/data'
pando copy -host n2 data /tmp/ 2>&1 || on n2 cat /tmp/data
pando run -host n1,n2 --cache /tmp --stage data true 2>&1 | sed 's|/tmp/pando-cache[^:]*|FILE|'
on n2 find /tmp -type f -size +2000k -o -name '.pando*' -o -name stage
pando copy -host n1,n3 --fanout 1 huge /tmp/lost 2>lost &
is_writing() { find /proc/[0-9]*/fd -lname '/tmp/#*' 2>/dev/null | grep -q .; }
eventually is_writing
kill -KILL "$(<"$CLUSTER/n3.pid")"
wait $! || grep -c '^pando: lost .*n3' lost
eventually none_runs pando-stage
on n1 find /tmp -name '*lost*' -o -name '.pando*'
END
    same "$status $(<out)" "0 pando: cannot receive files on n2: cannot write /tmp/data: No space left on device
old
pando: cannot receive files on n2: cannot write FILE: No space left on device; name a larger directory with --cache
1"
}

@test "pando copy reaches a host list, a booted tree and an allocation, and each byte leaves twice at most" {
    cat >job <<'END'
set -e
have() { pando run -host n1,n2,n3 -wdir / sh -c "cmp $PWD/data /tmp/$1 && hostname" | sort | xargs; }
before=$(</sys/class/net/switch/statistics/tx_bytes)
pando copy -host n1,n2,n3 --fanout 2 data /tmp/listed
echo $((($(</sys/class/net/switch/statistics/tx_bytes) - before) / $(stat -c %s data)))
have listed
pando boot -host n1,n2,n3 >/dev/null
pando copy data /dev/shm/booted
have ../dev/shm/booted
pando halt >/dev/null
salloc -Q -N3 -n6 sh -c 'pando copy data /tmp/allocated && pando run --bcast --stage data -wdir \$PANDO_STAGE cmp data /tmp/allocated'
have allocated
END
    head -c 4M /dev/urandom >data
    in_cluster --hosts 3 <<<'"$TOP/tests/rigs/slurm" bash job'
    printed 2 'n1 n2 n3'{,,}
}
