# The tree in memory. `make check-sim` runs 10,000 seeds.
load common

@test "a tree in memory survives 300 seeds of faults" {
    timeout 300 "$STAGE/../tests/sim/sim" 300
}

@test "a seed of the tree in memory takes the same course each time" {
    local seed
    for seed in 1 2 3 4 5; do
        timeout 60 "$STAGE/../tests/sim/sim" --trace $seed | grep -v 'is process' >first
        timeout 60 "$STAGE/../tests/sim/sim" --trace $seed | grep -v 'is process' >second
        grep -q 'the daemon halts' first
        cmp first second
    done
}
