# Signals, and the deaths of launchers and daemons. The teardown checks that nothing is left.
load common

# Each rank is a wrapper script around a long program, and notes its rank and its daemon's pid.
begin_wrapped() {
    begin -host a,b,c --fanout 1 "$@" sh -c 'sleep 600 & echo $PMI_RANK $PPID >>up; wait'
    eventually has_lines 3 up
}

daemon_of() {
    awk -v rank="$1" '$1 == rank { print $2 }' up
}

parent_of() {
    ps -o ppid= -p "$1" | xargs
}

@test "an interrupt reaches the ranks as it is, and the status says so" {
    local signal
    for signal in INT TERM HUP QUIT; do
        rm -f up
        begin -host a,b bash -c "trap 'echo caught; exit 0' $signal; echo >>up; while :; do read -rt 1 <> <(:); done"
        eventually has_lines 2 up
        kill "-$signal" "$launcher"
        finish
        failed $((128 + $(kill -l "$signal"))) "the job was ended by SIG$signal"
        same "$(<out)" $'caught\ncaught'
    done
}

@test "SIGUSR1 is forwarded, and the job goes on" {
    begin -host a,b bash -c 'trap "echo caught; exit" USR1; echo >>up; while :; do read -rt 1 <> <(:); :; done'
    eventually has_lines 2 up
    kill -USR1 "$launcher"
    finish
    same "$(<out)" $'caught\ncaught'
    same "$(grep -c 'ended by' err)" 0
}

@test "ranks that ignore the signal are killed after the grace period" {
    begin -host a,b --grace 0.2 sh -c 'trap "" TERM; echo >>up; sleep 600'
    eventually has_lines 2 up
    kill -TERM "$launcher"
    finish
    failed 143 'the job was ended by SIGTERM'
    nothing_is_left
}

@test "a second interrupt does not wait for the grace period" {
    begin -host a --grace 600 bash -c 'trap "echo >>up" INT; echo >>up; while :; do sleep 1; done'
    eventually has_lines 1 up
    kill -INT "$launcher"
    eventually has_lines 2 up
    kill -INT "$launcher"
    finish
    failed 130 'the job was ended by SIGINT'
}

@test "Ctrl-Z stops the ranks, fg resumes them, and Ctrl-C ends them" {
    capture python3 "$TOP/tests/programs/terminal.py" suspend
    printed
}

@test "no rank survives a killed launcher" {
    begin_wrapped
    kill -KILL "$launcher"
    finish
    eventually nothing_is_left
}

@test "a killed daemon fails the job, is named, and leaves no rank" {
    begin_wrapped
    kill -KILL "$(daemon_of 1)"
    finish
    failed 1 'lost b: the connection closed'
    nothing_is_left
}

@test "so does a killed keeper" {
    begin_wrapped
    kill -KILL "$(parent_of "$(daemon_of 2)")"
    finish
    failed 1 'lost c: '
    nothing_is_left
}

@test "so does a killed root daemon" {
    begin_wrapped
    kill -KILL "$(parent_of "$(parent_of "$(daemon_of 0)")")"
    finish
    failed 1 "lost the daemon on $(uname -n): "
    eventually nothing_is_left
}

@test "a daemon that falls silent is given up" {
    begin_wrapped --host-timeout 3
    kill -STOP "$(daemon_of 2)"
    finish
    failed 1 'lost c: nothing was heard for 3 s'
    eventually nothing_is_left
}

@test "a program under a wrapper script gets the whole grace period" {
    echo 'trap "sleep 1.5; echo saved; exit" TERM; echo >>up; sleep 600 & wait' >saver
    begin --grace 600 sh -c 'sh saver; echo unreachable'
    eventually has_lines 1 up
    kill -TERM "$launcher"
    finish
    same "$status $(<out)" '143 saved'
}

@test "Ctrl-C also stops the script that runs the job" {
    capture python3 "$TOP/tests/programs/terminal.py" script
    printed
}
