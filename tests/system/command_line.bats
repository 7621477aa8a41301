# Options, host files, and the programs' own interfaces.
load common

@test "--dry-run shows hosts, slots, placement and their sources, and starts nothing" {
    printf '\xef\xbb\xbfn1:2\r\nme@n2 slots=3 port=2222 # big\r\n\r\nN1.example\r\nidle' >hosts
    launch --dry-run -f hosts -n 6 touch started
    same "$status $(<out)" "0 hosts: 3, from the host file hosts
slots: 7, from the hosts' counts (1 where none is given)
ranks: 6, from -n

HOST  SLOTS  RANKS
n1        3  0-1,5
n2        3  2-4  (user me)  (port 2222)
idle      1  -"
    [[ ! -e started ]]
}

@test "a host file may be a pipe" {
    launch -hostfile <(printf 'a\nb:2\n') printenv MPI_LOCALNRANKS
    printed 1 2 2
}

@test "100,000 host lines are read" {
    seq -f 'node%06g.cluster.example slots=4' 100000 >hosts
    launch --dry-run -f hosts
    same "$(tail -n 1 out | xargs)" 'node100000.cluster.example 4 399996-399999'
}

@test "bad hosts get one message" {
    printf 'a\nslots=21\n' >hosts
    launch -f hosts true
    failed 1 "hosts:2: expected a host name before 'slots=21'"
    launch -f absent true
    failed 1 'cannot open the host file absent: No such file'
    launch -f . true
    failed 1 'cannot read the host file .: Is a directory'
    launch -f /dev/zero true
    failed 1 '/dev/zero has NUL bytes'
    launch -host 'n[1-999999999]' true
    failed 1 '-host .*more than the limit of 131072 hosts'
    launch -host b -f <(echo a) true
    failed 1 '-host selects b, which is not in '
    launch -host 'a slots=1 max-slots=2' -n 3 true
    failed 1 'a would get 3 ranks, but has max-slots=2'
}

@test "bad options and commands get one message" {
    launch true :
    failed 1 "no program follows the last ':'"
    launch --fanuot 2 true
    failed 1 "unknown option '--fanuot'; did you mean --fanout"
    capture pando
    failed 1 'no command is given'
    capture pando -n 2 true
    failed 1 "'-n' is no command"
}

# Each line of standard input has the options of a job, a bar, and the message that they get.
each_is_refused() {
    local line options
    while read -r line; do
        read -ra options <<<"${line%% | *}"
        launch "${options[@]}" touch started
        failed 1 "${line#* | }"
    done
    [[ ! -e started ]]
}

@test "options that contradict each other get one message" {
    echo a >hosts && echo true >config
    each_is_refused <<'END'
-f hosts -f hosts | give one host file, not 2
-configfile config | give programs on the command line or in -configfile, not both
--name default --private | give --name or --private, not both
--topology pu:2 | --topology is for --dry-run
-a 12 | an alias must not be a number
END
    launch -host 'me@a user=you' true
    failed 1 '-host.*two users are given'
    launch -host 'a port=1' -host 'a port=2' true
    failed 1 '-host.*a is given with two ports, 1 and 2'
}

@test "a bad word of binding is named, with those that would do" {
    each_is_refused <<'END'
--bind-to rack | --bind-to: expected none, .* or user:CPUS, not 'rack'
--bind-to numa:0 | --bind-to: expected a whole number from 1
--cpu-bind mask_cpu:0x0 | --cpu-bind: expected a mask such as 0xf0, .*, not '0x0'
--cpu-bind list:3-1 | --cpu-bind: expected a number or a range such as 0-3, not '3-1'
--rank-by rack | --rank-by: expected slot, .*, not 'rack'
--bind-to core:span | --bind-to: expected overload-allowed, .* or PE=N after the object, not 'span'
--map-by rack | --map-by: expected slot, .* or nic, not 'rack'
--map-by ppr:2 | --map-by: expected slot, .* or nic, not ''
--map-by ppr:core | --map-by: ppr: expected a whole number .*, not 'core'
--map-by core:PE=0 | --map-by: expected a whole number from 1
END
    HYDRA_BINDING=rack launch true
    failed 1 "HYDRA_BINDING: expected none, .*, not 'rack'"
}

@test "--help lists the commands, and each of them and of the aliases has its own" {
    local command commands
    commands=$(pando --help | sed -n '/^Commands:/,/^$/s/^  \([a-z]*\) .*/\1/p')
    same "$(sort <<<"$commands")" "$(cd "$STAGE/share/man/man1" && printf '%s\n' pando-*.1 | sed 's/^pando-//; s/\.1$//' | sort)"
    for command in $commands; do
        capture pando "$command" --help
        same "$status $(<err) $(head -n 1 out | cut -d ' ' -f 1-3)" "0  Usage: pando $command"
    done
    for command in "$STAGE"/lib/pando/bin/{mpd*,mpirun_rsh}; do
        capture "$command" --help
        same "$status $(<err) $(head -n 1 out | cut -d ' ' -f 1-2)" "0  Usage: ${command##*/}"
    done
    capture sh -c 'pando --help >/dev/full'
    failed 1 'cannot write to standard output: No space left on device'
}

@test "a command with too few or too many words shows its usage" {
    capture pando kill
    failed 1 'usage: pando kill '
    capture pando halt a b
    failed 1 "unexpected 'b'; usage: pando halt "
    capture "$STAGE/lib/pando/bin/mpirun_rsh" -np 2 a ./app
    failed 1 'without -hostfile, -np 2 needs as many hosts before the program'
    capture pando bench --csv same --svg same
    failed 1 '--csv and --svg name the same file'
}

@test "the manual lists exactly the options that --help-all does, and --help fits two screens" {
    capture pando run --help
    (($(wc -l <out) <= 48))
    capture pando run --help-all
    same "$status" 0
    same "$(grep -E '^  -' out | sed -E 's/^  //; s/  .*//' | grep -oE '(^| )--?[a-zA-Z][a-z-]*' | xargs -n 1 printf '%s\n' | sort)" \
        "$(sed '/^## Hydra/q' "$TOP/docs/options.md" | grep -E '^\| `-' | cut -d '|' -f 2 | tr ' ' '`' | grep -oE '`--?[a-zA-Z][a-z-]*' | tr -d '`' | sort -u)"
}

@test "--version agrees with pkg-config" {
    local version
    version=$(PKG_CONFIG_PATH=$STAGE/lib/pkgconfig pkg-config --modversion pando-pmi)
    capture pando --version
    printed "pando $version"
    capture pando run -version
    printed "pando $version"
}

@test "an installation works after it is moved" {
    mkdir "odd 'place'"
    cp -r "$STAGE/bin" "$STAGE/libexec" "odd 'place'"
    capture "odd 'place'/bin/pando" run --launcher local -host a,b echo moved
    printed moved moved
    rm -r "odd 'place'/libexec"
    capture "odd 'place'/bin/pando" run true
    failed 1 'this installation is incomplete: .*pandod'
}

@test "a daemon refuses bad frames with one message" {
    local daemon=$STAGE/libexec/pando/pandod
    capture "$daemon" </dev/null
    failed 1 'the daemon got no orders'
    capture "$daemon" <<<'Welcome to the cluster'
    failed 1 'the daemon got no orders: a frame claims [0-9]+ bytes'
    capture "$daemon" < <(printf '\0\0\0\5\xdd\xff\xff\xff\xff')
    failed 1 'a frame holds no known message'
    capture "$daemon" < <(printf '\0\0\0\3\0\0\x63')
    failed 1 "this daemon speaks protocol $(protocol_version), but its starter speaks protocol 99"
}
