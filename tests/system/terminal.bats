# Ranks' output where Pando's own is a terminal.
load common

KIND='kind=pipe; [ ! -t 1 ] || kind=terminal; [ ! -t 2 ] || kind=both; echo $kind'

on_terminal() {
    capture python3 "$TOP/tests/programs/on_terminal.py" pando run --launcher local "$@"
}

@test "on a terminal, a line that was printed before a crash appears" {
    cc -static -x c -o dies - <<<'#include <stdio.h>
        #include <signal.h>
        int main(void) { puts("last words"); raise(SIGKILL); }'
    on_terminal -host a,b --keep-going ./dies
    same "$status $(<out)" $'137 last words\nlast words'
    on_terminal env -u PYTHONUNBUFFERED python3 -c 'import os; print("last words"); os._exit(3)'
    same "$status $(<out)" '3 last words'
    launch ./dies
    same "$status $(<out)" '137 '
}

@test "ranks have a terminal on every host, when spawned, and on a booted tree" {
    on_terminal -host a,b bash -c '. "$WIRE"; eval "$0"; ((PMI_RANK)) || spawn 1 -- sh -c "$0"' "$KIND"
    printed terminal terminal terminal
    capture pando boot --launcher local -host a,b
    on_terminal sh -c "$KIND"
    printed terminal terminal
    launch sh -c "$KIND"
    printed pipe pipe
    capture pando halt
    eventually nothing_is_left
}

@test "a rank's terminal has the caller's size, and no pager" {
    PAGER=less on_terminal -host a sh -c 'exec 3>&1; echo "$(stty size <&3) $PAGER $GIT_PAGER"'
    printed '50 200 cat cat'
    PAGER=less launch sh -c 'echo $PAGER'
    printed less
}

@test "ranks have a pipe on request, where their output goes to files, or their host has no terminal to give" {
    on_terminal --no-pty sh -c "$KIND"
    printed pipe
    on_terminal -outfile-pattern file sh -c "$KIND"
    same "$status $(<file)" '0 pipe'
    capture env LD_PRELOAD="$STAGE/programs/lacking.so" pando boot --launcher local -host a,b
    on_terminal sh -c "$KIND"
    printed pipe pipe
    capture pando halt
    eventually nothing_is_left
}

@test "every byte passes through a terminal unchanged" {
    python3 -c 'import random; open("sent", "wb").write(random.Random(1).randbytes(3000001))'
    on_terminal cat sent
    mv out got
    same "$status" 0
    cmp sent got
}

@test "output that waits in a rank's terminal is not lost when a stray holds that open" {
    # It fills all buffers up to the reader, which begins only after the stream has been cut off.
    HOLD=go on_terminal python3 -c 'import os, select, subprocess
os.set_blocking(1, False)
sent = 0
while select.select([], [1], [], 0.3)[1]:
    sent += os.write(1, b"x" * 99 + b"\n")
print(sent, file=open("sent", "w"), flush=True)
subprocess.Popen("sleep 1.5; touch go; exec sleep 600", shell=True, start_new_session=True)'
    mv out got
    same "$status $(wc -c <got)" "0 $(<sent)"
    eventually nothing_is_left
}
