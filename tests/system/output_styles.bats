#!/usr/bin/env bats
# How other launchers label, stamp, merge and file output, and give input to several ranks.
# shellcheck disable=SC2016,SC2154
load common

BOTH='echo out$PMI_RANK; echo err$PMI_RANK >&2'
STAMP='[A-Z][a-z]{2} [A-Z][a-z]{2} [ 0-9]{2} [0-9:]{8} [0-9]{4}'

# labels EXPRESSION OPTION...
labels() {
    launch -host a "${@:2}" echo hi
    [[ $status == 0 && $(<out) =~ ^$1hi$ ]] || { echo "${*:2}: $(cat out err)" && return 1; }
}

# Prints the text of the elements with this name and rank.
xml_text() {
    python3 -c 'import sys, xml.etree.ElementTree as t
root = t.parse(sys.argv[1]).getroot()
sys.stdout.buffer.write("".join(e.text for e in root.findall(sys.argv[2])).encode())' "$@"
}

@test "labels and stamps have each launcher's form" {
    labels '0: ' --label
    labels "$STAMP<stdout>:" --timestamp-output
    labels "$STAMP\[1,0\]<stdout>:" --timestamp-output --tag-output
    labels "$STAMP 0: " --timestamp-output --label
    labels '[0-9-]{10} [0-9:]{8} : ' -prepend-timestamp
    labels '\[1,0\]<stdout>: ' --output TAG:raw
    labels '\[0\]<stdout>: ' --output rank
    labels "\[$STAMP\]<stdout>: " --output timestamp
    labels "\[$STAMP\]\[1,0\]<stdout>: " --output tag,time
    labels '\[prterun-[^ ]+-[0-9]+@1,0\]<stdout>: ' --output tag-fullname
    labels '0 [0-9] 1 ' -prepend-pattern '%p %t %j '
    launch -host a --output tag-detailed sh -c 'echo $$'
    [[ $(<out) =~ ^\[1,0\]\[a:([0-9]+)\]\<stdout\>:\ ([0-9]+)$ ]]
    same "${BASH_REMATCH[1]}" "${BASH_REMATCH[2]}"
    launch -n 11 --label echo hi
    same "$(LC_ALL=C sort out | sed -n '1p;$p')" $' 0: hi\n10: hi'
}

@test "mistakes in output options are named before a rank starts" {
    launch --output tga touch started
    failed 1 "--output: 'tga' is not tag, .*-outfile-pattern"
    launch --output dir touch started
    failed 1 '--output: a path is missing'
    launch --output-filename d -outfile-pattern f touch started
    failed 1 'give only one of'
    touch plain
    launch --output-filename plain/d touch started
    failed 1 'cannot make the directory plain/d'
    [[ ! -e started ]]
}

@test "--merge-stderr-to-stdout keeps a rank's order" {
    launch -n 1 --merge-stderr-to-stdout sh -c 'for i in $(seq 1 2 199); do echo $i; echo $((i + 1)) >&2; done'
    same "$(<out) $(<err)" "$(seq 200) "
}

@test "--output-filename gives each rank its files, prints a copy, and leaves nothing stale" {
    launch -host a:5,b:5 --output-filename 'my 100%r:logs' sh -c "$BOTH"
    same "$(cat 'my 100%r:logs'/1/rank.07/std{out,err} | xargs) $(cat out err | wc -l)" 'out7 err7 20'
    launch -n 10 --output-filename 'my 100%r:logs' true
    same "$(find 'my 100%r:logs' -type f -empty | wc -l)" 20
    launch -n 2 --output-filename d:nojobid,nocopy --tag-output --merge-stderr-to-stdout \
        sh -c "$BOTH; printf a; sleep 0.7; echo b"
    printed
    same "$(xargs <d/rank.1/stdout)" '[1,1]<stdout>:out1 [1,1]<stdout>:err1 [1,1]<stdout>:ab'
    same "$(ls d/rank.1)" stdout
}

@test "--output dir= and file= have Open MPI 5's names" {
    launch -n 2 --output dir=d:nocopy sh -c "$BOTH"
    printed
    same "$(cat d/prterun-*@1/rank.1/std{out,err} | xargs)" 'out1 err1'
    launch -n 2 --output tag --output file=f/log sh -c "$BOTH"
    same "$(cat f/log.prterun-*@1.1.err) $(wc -l <out)" '[1,1]<stderr>: err1 2'
}

@test "a stalled reader of the copy holds the ranks back" {
    mkfifo out
    exec 5<>out
    begin -n 1 --grace 0 --output-filename d head -c 100000000 /dev/zero </dev/null
    eventually test -s d/1/rank.0/stdout
    sleep 0.5
    (($(stat -c %s d/1/rank.0/stdout) < 2000000))
    end_job
    rm out
}

@test "--xml is well formed whatever ranks print, and keeps their text" {
    printf '</stdout>&amp; ]]> "é"\t\r\n' >text
    launch -n 2 --xml sh -c 'cat text; printf "\0\033\377\355\240\200\n" >&2; printf "\303"; sleep 0.7; printf "\251"'
    same "$status $(<err)" '0 '
    same "$(xml_text out "stdout[@rank='1']")" "$(cat text && echo é)"
    same "$(xml_text out "stderr[@rank='0']")" ������
    capture sh -c 'pando run -n 1 --output xml,timestamp sh -c "echo a; exit 3" 2>&1' </dev/null
    same "$status $(xml_text out 'stdout[@timestamp]')" '3 a'
    xml_text out message | grep -q '^pando: rank 0'
    launch -n 1 --xml-file 'a%.xml' echo hi
    printed
    same "$(xml_text 'a%.xml' stdout)" hi
    echo earlier >log
    pando run -n 1 --xml-file /dev/stdout true >>log </dev/null
    same "$(xargs <log)" 'earlier <mpirun> </mpirun>'
    launch --xml true
    printed '<mpirun>' '</mpirun>'
}

@test "-print-all-exitcodes lists each host's ranks" {
    launch -host a:2,b:1,c:1 --fanout 2 -n 5 --keep-going -print-all-exitcodes \
        sh -c '[ "$PMI_RANK" != 3 ] || kill -KILL $$; exit "$PMI_RANK"'
    same "$(sed 's/@[^]]*//' out)" '[mpiexec] Exit codes: [a] 0,1,4 [b] 2 [c] 137'
}

@test "--stdin gives all ranks, or a list of them, the whole input" {
    head -c 5000000 /dev/urandom >input
    sum=$(cksum <input) none=$(cksum </dev/null)
    capture pando run --launcher local -host a:2,b,c,d,e:2 --fanout 2 --stdin all cksum <input
    printed "$sum" "$sum" "$sum" "$sum" "$sum" "$sum" "$sum"
    capture pando run --launcher local -host a,b,c,d,e --fanout 2 -l -s 1,3-4 cksum <input
    printed "[0] $none" "[1] $sum" "[2] $none" "[3] $sum" "[4] $sum"
    launch -n 2 --stdin 0,2 true
    failed 1 "--stdin: '0,2' goes beyond the last rank, which is 1"
    for list in '0,' 1-0 0-x 0,,1; do
        launch -n 2 --stdin $list true
        failed 1 '--stdin: .* is no list of ranks'
    done
}

@test "a rank that exits or closes its input does not hold up the other readers" {
    head -c 3000000 /dev/zero >input
    capture pando run --launcher local -host a:2,b,c --stdin all sh -c 'case $PMI_RANK in
        0) exec <&-; until [ -e counted ]; do sleep 0.02; done ;;
        3) wc -c; touch counted ;; esac' <input
    printed 3000000
}

@test "the slowest reader sets the pace, so input does not pile up" {
    head -c 20000000 /dev/zero >input
    exec 5<input
    TEST_MARK=$SCRATCH timeout "$DEADLINE" pando run --launcher local -host a,b --stdin all sh -c '
        if [ "$PMI_RANK" = 1 ]; then until [ -e go ]; do sleep 0.02; done
        else head -c 65536 >/dev/null; touch begun; fi; cat >"rest$PMI_RANK"' <&5 3>&- &
    eventually test -e begun
    sleep 0.5
    read -r _ position </proc/self/fdinfo/5
    ((position < 300000))
    touch go
    wait $!
    cmp input rest1
}

@test "a spawned job has files of its own, and none of the input" {
    capture pando run --launcher local -host a:3 -n 1 --stdin all --output-filename d:nocopy \
        bash -c '. "$WIRE"; spawn 2 -- sh -c "cat; echo child"; cat' <<<parent
    printed
    same "$(cat d/1/rank.0/stdout d/2/rank.{0,1}/stdout | xargs)" 'parent child child'
}
