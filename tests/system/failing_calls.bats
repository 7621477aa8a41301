# A kernel that has run out of something, at each step of a launch.
load common

# Runs a command with its first call failing, then with its second, and so on to its last. Each run
# prints this text all the same, or fails and gives the cause once.
each_call_fails() {
    local call=0 failures=0
    while ((call == 0)) || has_lines $call calls; do
        rm -f calls
        CALLS=$PWD/calls FAILING_CALL=$((++call)) capture env LD_PRELOAD="$STAGE/programs/failing_call.so" "${@:2}" </dev/null
        echo "call $call: $(sed -n "${call}p" calls)"
        if ((status)); then
            same "$status $(grep -c '^pando: .*Cannot allocate memory' err)" '1 1'
            ((++failures))
        else
            same "$(<out)" "$1"
        fi
        eventually nothing_is_left
    done
    ((failures > 10))
}

@test "whichever call fails in a job, it runs or says why not, and leaves nothing" {
    each_call_fails 'ok 1' pando run --launcher local -host a --timing-json timing.json wireup all
}

@test "whichever call fails in a booted tree, it runs or says why not, and leaves nothing" {
    each_call_fails 'ok 1' sh -c 'pando boot --launcher local -host a && pando run wireup all; status=$?
        FAILING_CALL=0 pando halt 2>/dev/null; exit $status'
}
