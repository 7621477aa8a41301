# The options of other launchers: none is unknown, and they do what they do there.
# shellcheck disable=SC2016
load common
load dialects

# The ranks' hosts, in the order of the ranks.
hosts_of() {
    launch -prepend-pattern '%r %h ' "$@" echo
    same "$status" 0 >&2
    sort -n out | cut -d ' ' -f 2 | xargs
}

remarks() {
    launch --dry-run "$@"
    same "$status" 0 >&2
    grep -c "srun's meaning" err || true
}

@test "no option in the help of Hydra, Open MPI or srun is unknown" {
    mpiexec.hydra --help | options_in | none_is_unknown 35
    if mpirun.openmpi --version | grep -q ' 4\.'; then
        mpirun.openmpi --allow-run-as-root --help all | options_in | none_is_unknown 150
    else
        # Version 5 keeps its help in PRRTE's file, whose table breaks long names.
        find /usr/share /usr/lib -name help-prterun.txt -exec cat {} + 2>/dev/null | options_in |
            grep -v -- '-$' | none_is_unknown 75
    fi
    printf 'ClusterName=none\nSlurmctldHost=localhost\n' >slurm.conf
    SLURM_CONF=$PWD/slurm.conf srun --help | options_in |
        grep -E -- '^-[a-zA-Z]$|task|node|bind|label|distribution|hint|per-core' | none_is_unknown 40
}

@test "the manual's list of options is current" {
    "$TOP/scripts/options-page" pando | diff - "$TOP/docs/options.md"
}

@test "other launchers' spellings place ranks" {
    same "$(hosts_of -machines a:2,b:2 --bynode -n4)" 'a b a b'
    same "$(hosts_of -hostlist a:2,b:2 --pernode)" 'a b'
    same "$(hosts_of -hosts-group 'n[1-2]' -perhost 2)" 'n1 n1 n2 n2'
    same "$(hosts_of -H a:2,b:2 -rr -np=4)" 'a b a b'
    same "$(hosts_of -H a:2,b:2 --ntasks=4 -m cyclic)" 'a b a b'
    same "$(hosts_of -H a,b --ntasks-per-node=2)" 'a a b b'
}

@test "hosts are added to those of a file, and a count may be for every program" {
    echo a:2 >hosts && echo b >others
    same "$(hosts_of -f hosts --add-host c --add-hostfile others)" 'a a b c'
    same "$(hosts_of --default-hostfile hosts)" 'a a'
    same "$(hosts_of -H a,b,c --max-vm-size 2)" 'a b'
    launch -gn 2 echo a : echo b : -n 1 echo c
    printed a a b b c
}

@test "-output-from drops what the other ranks print, however much it is" {
    launch -output-from 1 -n 2 sh -c '[ $PMI_RANK = 1 ] || seq 3000000; echo $PMI_RANK'
    printed 1
}

@test "a job runs with each option that is done or has no effect" {
    local -A samples=([N]=1 [K]=2 [LIST]=localhost [HOST]=localhost [FILE]=empty [DIR]=. [MASK]=22
        [PATTERN]=log.%t [PROGRAM]=ssh [N:OBJECT]=1:node [CPUS]=0 [NAME=VALUE]=A=1 [MODE]=1 [TIME]=5
        [WHAT,...]=map [DIRECTIVE,...]=notifyerrors [HOW]=block [A:B:STEP,...]=1 ['PREFIX*']='A*'
        [--default-hostfile]=hosts [-F]=hosts [-r]=ssh [-config]=- [--set-cwd-to-session-dir]=-)
    local name value count=0 faults=
    : >empty && echo localhost >hosts
    while read -r name value; do
        [[ $value != \[* ]] || value=
        [[ -z $value ]] || value=${samples[$value]-${value%%|*}}
        [[ $name$value == -r1 ]] || value=${samples[$name]-$value}
        # These need a GPU, a second host, a batch system, or another option.
        [[ $value != - && ! $name =~ ^-g$|gpu|^-skip && ! $name$value =~ ^-launcher(srun|blaunch|qrsh)|^-r1 ]] || continue
        launch "$name" ${value:+"$value"} -n 1 true
        ((status == 0)) || faults+="$name $value: $(<err)"$'\n'
        count=$((count + 1))
    done < <(pando run --help-launchers | awk '
        /^  -/ { row = $0; sub(/^  /, "", row); sub(/  .*/, "", row); n = split(row, word, /,? /) }
        /^  -.*[^ ]  +[^ ]|^   / && !/  refused: / { print word[1], (n > 1 && word[n] !~ /^-/ ? word[n] : "") }')
    same "$faults" ''
    ((count > 140))
}

@test "they work after a colon and in a config file" {
    launch --ntasks 1 echo a : --ntasks=2 --wd / -prepend-rank pwd
    printed '[0] a' '[1] /' '[2] /'
    printf '%s\r\n' '-n1 --set-env "A=x y" printenv A' '--ntasks 2 --wd / pwd' >config
    launch -configfile config
    printed 'x y' / /
    echo '-n 1 -gdb true' >config
    launch -configfile config
    failed 1 'config: -gdb: Pando starts no debugger'
}

@test "they set, pass, edit and withhold variables" {
    export OUR_A=1 OUR_B=2 OTHER=3 LIST=old
    local show=(sh -c 'echo "$OUR_A,$OUR_B,$OTHER,$NEW"')
    launch -genvnone -x 'OUR_*' "${show[@]}"
    printed 1,2,,
    launch --unset-env 'OUR_*' --set-env NEW=4 "${show[@]}"
    printed ,,3,4
    launch --export=OTHER,NEW=5 "${show[@]}"
    printed ,,3,5
    launch --export ALL,NEW=6 "${show[@]}"
    printed 1,2,3,6
    launch --prepend-env LIST a --append-env 'LIST[;]' z -n 1 printenv LIST : -n 1 -env LIST own printenv LIST
    printed 'a:old;z' 'a:own;z'
    launch --prefix '/my mpi' -x LD_LIBRARY_PATH=/other printenv LD_LIBRARY_PATH PATH
    printed '/my mpi/lib:/other' "/my mpi/bin:$PATH"
}

@test "a directory, a path and a umask may be given for every program" {
    mkdir tools && printf '#!/bin/sh\necho "$PWD $(umask)"\n' >tools/tell && chmod +x tools/tell
    launch -gwdir / -gpath "$PWD/tools" -umask 027 -n 1 tell : -n 1 -wdir /usr tell
    printed '/ 0027' '/usr 0027'
    launch -umask 8 true
    failed 1 '-umask: expected an octal number'
}

@test "srun's output files take its letters, and errors too unless they have their own" {
    SLURM_JOB_ID=7 launch -n 2 --output=log.%j.%2t sh -c 'echo out; echo err >&2'
    same "$status $(sort log.7.1 | xargs)" '0 err out'
    launch -n 1 -e bad.%t -o good.%t sh -c 'echo out; echo err >&2'
    same "$(<good.0) $(<bad.0)" 'out err'
}

@test "--report-pid names the launcher" {
    begin --report-pid pid true
    local expected=$launcher
    finish
    same "$(<pid)" "$expected"
    launch --report-pid missing/pid true
    failed 1 '--report-pid: cannot write missing/pid'
}

@test "a line that srun would read otherwise gets one remark, and an ordinary one gets none" {
    same "$(remarks -n 4 -c 2) $(remarks -c 2 -n 4) $(remarks -c 2 --ntasks-per-node 2)" '1 1 1'
    same "$(remarks -N 2 -n 8) $(remarks -H a:4,b:4,c:4 -N 2 -n 8) $(remarks -n 2 -x 'n[1-2]')" '1 1 1'
    same "$(remarks -H a,b,c --ntasks-per-node 4 -N 2)" 1
    same "$(remarks -c 2) $(remarks -N 2) $(remarks -N 2 -n 2) $(remarks -N 1 -n 1)" '0 0 0 0'
    same "$(remarks -H a,b,c,d -N 2 -n 8) $(remarks -H a,b -N 4 -np 8) $(remarks -x UNSET)" '0 0 0'
    same "$(remarks -c 1 true : -n 2 true)" 0
    echo n{1,1,2,2,3,3,4,4} | tr ' ' '\n' >nodes
    export PBS_NODEFILE=$PWD/nodes PBS_JOBID=1
    same "$(remarks -N 2 -n 8) $(remarks -N 2 -np 8)" '1 0'
    unset PBS_NODEFILE PBS_JOBID
    launch -n 4 -c 2 echo x
    same "$(wc -l <out) $(wc -l <err)" '2 1'
}

@test "pando check and pando bench take the spellings that concern them" {
    capture pando check --launcher local -machines a,b -rmk user
    same "$status $(grep -cE '^ok +login +a,b ' out)" '0 1'
    capture pando check --bynode
    failed 1 "--bynode is for 'pando run'"
    capture pando bench --launcher local --ntasks=1 -q --runs 1 wireup all
    same "$status $(grep -c . pando-bench.csv)" '0 2'
}

@test "mpirun_rsh reads a parameter file, and refuses with a reason" {
    local rsh=$STAGE/lib/pando/bin/mpirun_rsh
    printf '# ours\r\nA = x y\r\n\r\nB=1\r\n' >parameters
    capture "$rsh" -legacy -paramfile parameters -np 1 localhost B=2 sh -c 'echo "$A,$B"' </dev/null
    printed 'x y,2'
    echo oops >>parameters
    capture "$rsh" -paramfile parameters -np 1 localhost true
    failed 1 '-paramfile: parameters:5: expected NAME=VALUE'
    capture "$rsh" -debug -np 1 localhost true
    failed 1 '-debug: Pando starts no debugger'
}
