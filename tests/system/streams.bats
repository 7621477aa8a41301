# Standard input, output and error.
load common

peak_kib() {
    local pid
    for pid in $(marked_processes); do
        awk '/^VmHWM/ { print $2 }' "/proc/$pid/status" 2>/dev/null
    done | sort -n | tail -n 1
}

@test "output and errors stay apart, and -l labels each line" {
    launch -host a,b -l sh -c 'echo one; echo two; echo oops >&2'
    same "$(sort out)" $'[0] one\n[0] two\n[1] one\n[1] two'
    same "$(sort err)" $'[0] oops\n[1] oops'
}

@test "lines written in pieces come out whole, with one label" {
    launch -host 'n[1-4]:2' --fanout 1 -l sh -c \
        'for i in $(seq 2000); do printf "<$PMI_RANK"; printf " $i "; echo "$PMI_RANK>"; done'
    same "$(grep -cE '^\[([0-7])\] <\1 [0-9]+ \1>$' out) $(wc -l <out)" '16000 16000'
    same "$(grep -F '[5]' out | cut -d ' ' -f 3)" "$(seq 2000)"
}

@test "lines longer than a pipe come out whole" {
    launch -host a:2,b:2 sh -c 'for i in 1 2 3 4 5; do printf "%0200000d\n" 0 | tr 0 $PMI_RANK; done'
    same "$(awk '{ print length }' out | sort -u)" 200000
    same "$(tr -s 0-3 <out | sort | uniq -c | xargs)" '5 0 5 1 5 2 5 3'
}

@test "bytes pass unchanged through the tree in both directions" {
    head -c 30000000 /dev/urandom >sent
    capture pando run --launcher local -host a,b,c --fanout 1 sh -c \
        'case $PMI_RANK in 0) cat >got ;; 1) cat ;; 2) cat sent ;; esac' < <(cat sent)
    same "$status" 0
    cmp sent got
    cmp sent out
}

@test "input from a file reaches rank 0, and the others get the end of file" {
    seq 1000000 >numbers
    capture pando run -n 2 -l wc -l <numbers
    printed '[0] 1000000' '[1] 0'
}

@test "a rank that never reads takes little of an endless input" {
    capture bash -c 'yes | pando run head -n 1'
    printed y
    head -c 10000000 /dev/zero >zeros
    capture bash -c 'pando run true; wc -c' <zeros
    (($(<out) > 9000000))
}

@test "closed standard streams do no harm" {
    capture bash -c 'pando run sh -c "cat; echo lost; touch ran" <&- >&-'
    printed
    [[ -e ran ]]
}

@test "a partial line appears while its rank waits" {
    mkfifo gate
    begin -host a -l sh -c 'printf "N = "; read n <gate; echo $n'
    eventually grep -q 'N = ' out
    echo 5 >gate
    finish
    printed '[0] N = 5'
}

@test "a failing rank's last words come first, and the reason on a line of its own" {
    launch -host a,b --fanout 1 sh -c '[ $PMI_RANK = 0 ] || { seq 5000; printf unfinished; exit 3; } >&2'
    failed 3 'rank 1 on b'
    same "$(grep -cx '[0-9]*' err)" 5000
    grep -qx unfinished err
}

@test "a filter in a rank's process group gets to finish" {
    launch bash -c 'exec > >(sort); echo b; echo a'
    same "$(<out)" $'a\nb'
}

@test "a reader that stalls blocks the ranks, costs bounded memory, and loses nothing" {
    mkfifo pipe
    OUT=pipe begin -host 'n[1-4]' --fanout 1 sh -c 'yes 123456789 | head -c 100000000'
    exec 8<pipe
    same "$(head -c 300000000 <&8 | wc -c)" 300000000
    [[ -n $SANITIZED ]] || (($(peak_kib) < 20000))
    same "$(wc -c <&8)" 100000000
    exec 8<&-
    finish
    same "$status" 0
}

@test "blocked output delays neither a barrier nor a signal" {
    mkfifo pipe
    OUT=pipe begin -host a,b --fanout 1 bash -c '. "$WIRE"; pmi_init
        trap "echo >>signalled" USR1
        (trap "" USR1; exec yes) &
        until grep -qs pipe_w /proc/$!/wchan; do sleep 0.02; done
        ask cmd=barrier_in; echo >>passed
        while :; do wait; done'
    exec 8<pipe
    eventually has_lines 2 passed
    kill -USR1 "$launcher"
    eventually has_lines 2 signalled
    kill -TERM "$launcher"
    finish
    exec 8<&-
    same "$status" 143
    eventually nothing_is_left
}

@test "a reader that leaves ends the job quietly" {
    capture bash -c 'pando run --launcher local -host a,b yes | head -n 1; echo "${PIPESTATUS[0]}"'
    printed y 141
}

@test "a full disk is reported" {
    capture bash -c 'pando run echo lost >/dev/full'
    failed 1 'cannot write to standard output: No space left on device'
}

@test "on a terminal, a prompt appears and is answered" {
    capture python3 "$TOP/tests/programs/terminal.py" prompt
    printed
}

@test "in the background, the launcher leaves the terminal to the shell until fg" {
    capture python3 "$TOP/tests/programs/terminal.py" background
    printed
}

@test "a filter gets to finish behind a slow reader, and when it writes to a file" {
    capture bash -c "pando run bash -c 'exec > >(sort -n); seq 400000' |
        while [[ \$(head -c 65536 | tee -a got | wc -c) != 0 ]]; do sleep 0.06; done"
    same "$(wc -l <got)" 400000
    launch bash -c 'exec 2>/dev/null > >(sort | gzip >got.gz); seq 200000'
    same "$(zcat got.gz | wc -l)" 200000
}

@test "a block that stdio flushes in mid-line is not taken for a prompt" {
    mkfifo gate
    begin -n 2 bash -c 'if [[ $PMI_RANK = 0 ]]; then
            printf "first\n%04090d" 0 | dd bs=4096 iflag=fullblock status=none; read -r <gate; echo end
        else
            until grep -q first out; do sleep 0.02; done
            printf "prompt" >&2; until grep -q prompt err; do sleep 0.02; done
            echo other; until grep -q other out; do sleep 0.02; done; echo >gate
        fi'
    finish
    same "$(tr -s 0 <out)" $'first\nother\n0end'
}

@test "the reason for a failure is not held up by blocked output" {
    mkfifo pipe
    OUT=pipe begin -n 2 --grace 0 bash -c '[[ $PMI_RANK = 1 ]] || { echo $$ >writer; exec yes; }
        until grep -qs pipe_w "/proc/$(cat writer 2>/dev/null)/wchan"; do sleep 0.02; done; exit 7'
    exec 8<pipe
    eventually grep -q '^pando: rank 1 .* exited with status 7' err
    kill -TERM "$launcher"
    finish
    exec 8<&-
    same "$status $(tail -n 1 err)" '7 pando: output that its reader has not taken is dropped'
    eventually nothing_is_left
}
