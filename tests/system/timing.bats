# `--timing`, `pando bench` and the simulation.
load common

# Prints a Python expression over timing.json: its `report`, its `counts`, and `phase[NAME]`.
reported() {
    python3 -c 'import json, sys
report = json.load(open("timing.json"))
counts, phase = report["counts"], {row["phase"]: row for row in report["phases"]}
print(*eval(f"[{sys.argv[1]}]"))' "$1"
}

# The delays are what is measured. They are far longer than anything else in these jobs.
DELAY=3

@test "a rank that is late for MPI_Init is blamed, on MPICH, Open MPI and the bundled MPI" {
    local program
    for program in hello ompi_hello bundled_hello; do
        launch --timing --timing-json timing.json -host a:2,b:2,c --fanout 1 \
            sh -c "[ \$PMI_RANK != 3 ] || sleep $DELAY; exec $program"
        same "$status $(cut -d ' ' -f 1-2 out)" '0 ok 5'
        grep -q "^Start-up was dominated by 'first contact': rank 3 on b took" err
        grep -Eq '^first contact +[0-9. <]+ms +[0-9. <]+m?s +[0-9.]+ s  \|[# -]{20}\|  rank 3 on b$' err
        same "$(reported "report['format'], phase['MPI_Init']['samples'], phase['first contact']['max'] >= $DELAY - 0.5,
            phase['MPI_Init']['max'] > $DELAY / 2, phase['fence 1']['samples']")" '1 5 True True 5'
    done
}

@test "time inside MPI_Init or MPI_Session_init, before the library speaks, is not loading" {
    cc -w -x c -shared -fPIC -o libslow.so - -L"$STAGE/lib/pando" -Wl,-rpath,"$STAGE/lib/pando" -lpmi <<'END'
#include <stdlib.h>
#include <unistd.h>
int PMI_Init(int *), PMI_Finalize(void);
static int begin(void) { return sleep(2 * atoi(getenv("PMI_RANK"))) || PMI_Init(&(int){0}); }
int MPI_Init(void *argc, void *argv) { return begin(); }
int MPI_Session_init(int info, int handler, int *session) { return begin(); }
int MPI_Finalize(void) { return PMI_Finalize(); }
END
    cc -x c -o app - -L. -Wl,-rpath,"$PWD" -Wl,--allow-shlib-undefined -lslow <<'END'
int MPI_Init(void *, void *), MPI_Session_init(int, int, int *), MPI_Finalize(void);
int main(int argc, char **argv) { return (argc > 1 ? MPI_Session_init(0, 0, 0) : MPI_Init(0, 0)) || MPI_Finalize(); }
END
    [[ ! $SANITIZED ]] || skip "the library would need the sanitizer's runtime first"
    local model
    for model in '' session; do
        launch --timing --timing-json timing.json -host a,b ./app $model
        same "$status $(reported "report['dominant'], phase['first contact']['max'] < 1, phase['MPI_Init']['max'] >= 2")" '0 MPI_Init True True'
        grep -q '^Start-up was dominated by MPI_Init, before the library first spoke: rank 1 on b took' err
    done
}

@test "a host that is slow to log in is blamed, and not those below it" {
    in_cluster --hosts 3 <<END
echo '[ \$(uname -n) != n2 ] || sleep $DELAY' >>\$CLUSTER/home/.bashrc
for program in mpi_world ompi_hello bundled_hello; do
    pando run --timing -host n1,n2,n3 --fanout 1 \$program 2>&1 | tail -n 1 | sed 's/ took.*//'
done
END
    local blame="Start-up was dominated by 'tree up': n2"
    printed "$blame" "$blame" "$blame"
}

@test "MPI_Init is seen from Fortran, and in a library that Python has loaded locally" {
    local program
    echo "import ctypes; ctypes.CDLL('$STAGE/programs/libhello.so').main(0, None)" >local.py
    for program in fortran_hello ompi_fortran_hello '--mpi bundled hello' 'python3 local.py'; do
        # shellcheck disable=SC2086 # some have arguments
        launch --timing-json timing.json -n 2 $program
        same "$status $(<err) $(reported "phase['MPI_Init']['samples'], phase['teardown']['samples']")" '0  2 2'
    done
}

@test "the wrapper's time is the one that the program measures, however often it is entered" {
    launch --timing-json timing.json -n 1 ompi_hello
    same "$(reported "0.5 < phase['MPI_Init']['max'] * 1000 / $(sed 's/.*=//' out) < 1.01")" True
}

@test "keys, gets by path and connections are counted" {
    local all="counts['keys'], counts['gets_from_shared_memory'], counts['gets_from_daemon'], counts['gets_through_tree']"
    launch --timing-json timing.json -host a:2,b:2 wireup all
    same "$(reported "$all, counts['bytes']")" '4 16 0 0 292'
    launch --timing-json timing.json -host a:2,b:2 wireup-wire all
    same "$(reported "$all")" '4 None 16 0'
    launch --timing-json timing.json -host 'n[1-64]' --fanout 64 --kvs-threshold 0 wireup-wire ring
    same "$(reported "$all")" '64 None 0 128'
    launch --timing-json timing.json -host 'n[1-6]' --on-demand-threshold 0 "$STAGE/libexec/pando/pando-ring"
    same "$(reported "counts['channel_connections'], counts['gets_from_owner'], phase['fence 1']['samples']")" '6 6 0'
    launch --timing-json timing.json -host 'n[1-6]' "$STAGE/libexec/pando/pando-ring"
    same "$(reported "counts['channel_connections'], counts['gets_from_owner'], phase['fence 1']['samples']")" '15 0 6'
}

@test "what was not observed says so, also in a job that fails" {
    launch --timing --timing-json timing.json -n 2 sh -c 'exit 3'
    failed 3 'rank . on'
    same "$(grep -Ec '^(first contact|puts|fence 1|gets|MPI_Init|teardown|put|channel) +not observed$' err)" 9
    same "$(reported "phase['MPI_Init']['median'], counts['keys'], counts['channel_connections']")" 'None None None'
}

@test "a booted tree is timed too, and a job inside a timed one is not" {
    TEST_MARK=$SCRATCH pando boot --launcher local -host a,b 3>&-
    launch --timing-json timing.json sh -c 'pando run --private bundled_hello'
    pando halt
    eventually nothing_is_left
    same "$status $(reported "report['hosts'], phase['tree up']['min'], phase['MPI_Init']['samples']")" '0 2 0.0 0'
}

@test "a bad path fails before the job, and an old report outlasts a job that never ran" {
    launch --timing-json absent/timing.json touch ran
    failed 1 'cannot write absent/timing.json: No such file'
    [[ ! -e ran ]]
    seq 100000 >timing.json
    launch --timing-json timing.json -s 9 true
    same "$status $(wc -l <timing.json)" '1 100000'
    launch --timing-json timing.json true
    same "$(reported "report['ranks']")" 1
}

@test "at a fixed fan-out, the root's control messages do not grow with the job" {
    launch --timing-json timing.json -host 'n[1-4]' --fanout 4 wireup ring
    local few
    few=$(reported "counts['root_control_messages']")
    launch --timing-json timing.json -host 'n[1-64]:4' --fanout 4 --kvs-threshold 0 wireup ring
    same "$few $(reported "counts['root_control_messages']")" '36 36'
}

@test "the simulation sends just what a real run does" {
    launch --timing-json timing.json -host 'n[1-128]:8' --kvs-threshold 0 wireup-wire ring
    printed 'ok 1024'
    "$STAGE/../bench/simulate" 128 8 >simulated
    same "$(sed -n 's/^store \(messages\|bytes\): //p' simulated | xargs)" "$(reported "counts['store_messages'], counts['store_bytes']")"
    grep -q ^SIMULATED simulated
}

@test "bench sweeps the bundled MPI on both sides of the threshold" {
    capture pando bench --launcher local -host 'n[1-3]:2' --runs 2 --connect-up-to 4
    same "$status $(grep -c '^round . of 2$' err) $(wc -l <out)" '0 2 8'
    same "$(cut -d , -f 1-4 pando-bench.csv | sed 1d | tr '\n' ';')" \
        'on demand,1,1,2;on demand,2,1,2;on demand,4,2,2;on demand,6,3,2;connected in init,1,1,2;connected in init,2,1,2;connected in init,4,2,2;'
    awk -F , 'NR > 1 && !(0 < $5 && $5 < $6 && $7 <= $6 && $6 <= $8) { exit 1 }' pando-bench.csv
    same "$(python3 -c 'from xml.etree.ElementTree import parse; print(len(parse("pando-bench.svg").findall("{*}circle")))')" 14
}

@test "bench takes the user's program, and one that fails loses no earlier result" {
    capture pando bench --ranks 1,3 --runs 1 --csv a.csv --svg a.svg echo noise
    same "$status $(grep -c 'not observed' out) $(grep -c noise out) $(grep -c '^program,.,1,1,,' a.csv)" '0 2 0 2'
    cp a.csv before
    capture pando bench --csv a.csv --svg b.svg sh -c '[ $PMI_SIZE != 4 ]'
    same "$status $(tail -n 1 err)" '1 pando: the sweep is given up, as the job of 4 ranks has failed'
    cmp a.csv before
    [[ ! -e b.svg ]]
    capture pando bench --ranks 4,2
    failed 1 '--ranks takes rising counts'
}

@test "a report sent to standard output follows what is there, and a sanitized program may be timed" {
    echo earlier >log
    mpicc.mpich -fsanitize=address -o checked "$TOP/examples/hello.c"
    ASAN_OPTIONS=detect_leaks=0 pando run --timing-json /dev/stdout ./checked >>log </dev/null
    same "$(head -n 3 log | cut -c 1-4 | xargs)" 'earl ok 1 {'
}

@test "a sweep that is killed leaves no rank and no file" {
    TEST_MARK=$SCRATCH pando bench --ranks 2 sh -c 'echo >>up; exec sleep 600' 2>err 3>&- &
    eventually has_lines 2 up
    kill -KILL $!
    eventually nothing_is_left
    [[ ! -e pando-bench.csv && ! -e pando-bench.svg ]]
}
