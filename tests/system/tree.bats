# The tree's shape and cost.
load common

@test "no daemon has more children than the fan-out" {
    begin -host 'n[1-40]' --fanout 3 sh -c 'echo >>up; sleep 600'
    eventually has_lines 40 up
    ps -o ppid=,comm= -p "$(marked_processes | xargs)" | awk '$2 == "pando-keeper" { print $1 }' >parents
    same "$(wc -l <parents) $(sort parents | uniq -c | awk '{ print $1 }' | sort -u | xargs)" '41 1 3'
    kill -TERM "$launcher"
    finish
}

@test "a host with no rank gets no daemon" {
    launch -host 'n[1-5]' -n 2 sh -c 'grep -slzxF "TEST_MARK=$TEST_MARK" /proc/[0-9]*/environ |
        sed s/environ/comm/ | xargs cat 2>/dev/null | grep -c pando-keeper'
    (($(sort -n out | tail -n 1) <= 3 && $(sort -n out | head -n 1) >= 2))
}

@test "this machine may stand anywhere among the hosts" {
    launch -host a:2,localhost:2,b,c --fanout 2 pmi_client api
    printed 'ok 6'
}

@test "an idle daemon has under 4 MB of private memory, and wakes only for heartbeats" {
    begin -host 'n[1-33]:8' --host-timeout 3600 sh -c 'echo $PPID >>up; exec sleep 600'
    eventually has_lines 264 up
    local daemon keeper
    daemon=$(head -n 1 up)
    keeper=$(ps -o ppid= -p "$daemon" | xargs)
    [[ -n $SANITIZED ]] || (($(awk '/^Private/ { sum += $2 } END { print sum }' "/proc/$daemon/smaps_rollup" "/proc/$keeper/smaps_rollup") < 4000))
    # Idleness has no event to wait for: this looks for a second in which no thread of either ran.
    sleeps_through_a_second() {
        local before
        before=$(cat "/proc/$daemon"/task/*/schedstat "/proc/$keeper/schedstat")
        sleep 1
        [[ $before == "$(cat "/proc/$daemon"/task/*/schedstat "/proc/$keeper/schedstat")" ]]
    }
    eventually sleeps_through_a_second
    kill -TERM "$launcher"
    finish
}
