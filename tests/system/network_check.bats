# `pando check --network` on this machine.
load common
load network_check

# Prints a Python expression, in which `it` is the JSON document.
from_json() {
    python3 -c "import json; it = json.load(open('out')); print($1)"
}

@test "one host has nothing to measure, and bad options are refused" {
    capture pando check --network --launcher local
    same "$status $(<err)" '0 '
    has_row 'ok   transport .* tcp on lo$'
    has_row 'ok   network .* one host has no link to measure$'
    capture pando check --partners 3
    failed 1 '.* are for --network'
    capture pando check --network --transport pigeon
    failed 1 '.*transport.*pigeon'
}

@test "many hosts take no more rounds than a few, and JSON has each host and path" {
    capture pando check --network --launcher local -host 'n[1-11]' --partners 2 --json "$GROSS"
    same "$status $(<err)" '0 '
    same "$(from_json 'it["ok"], it["network"]["rounds"], len(it["network"]["paths"]), it["results"][-1]["hosts"]')" \
        'True 4 20 n[1-11]'
    same "$(from_json '*it["network"]["hosts"][10].values()')" 'n11 tcp lo None None None None None'
    same "$(from_json 'all(0 < p["latency"] < 1 < p["bandwidth"] for p in it["network"]["paths"])')" True
}

@test "a booted tree gives the hosts, or some of them" {
    export TEST_MARK=$SCRATCH
    capture pando boot --launcher local -host a1,a2,a3
    capture pando check --network -host a1,a3 "$GROSS"
    cp out some
    capture pando check --network --partners 2 "$GROSS"
    pando halt
    unset TEST_MARK
    same "$status" 0
    has_row 'ok   transport +a\[1-3\] '
    same "$(grep -c 'a\[1,3\]' some)" "$(grep -c '^ok' some)"
    grep -q 'intact both ways on 1 of 1 links' some
    eventually nothing_is_left
}

@test "libfabric is measured where it is chosen, and its provider is shown" {
    FI_PROVIDER=tcp capture pando check --network --launcher local -host a1,a2 --transport ofi "$GROSS"
    same "$status $(<err)" '0 '
    has_row 'ok   transport +a\[1-2\] +ofi on [^ ]+, tcp'
    has_row 'ok   data +a\[1-2\] +intact both ways on 1 of 1 links'
}
