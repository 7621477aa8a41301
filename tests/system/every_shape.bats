# Every host count from 1 to 41, and those up to 140 at which a tree gains a level, at several
# fan-outs. `make check-shapes` runs all up to 140.
load common

every_count() {
    local hosts
    for hosts in ${HOST_COUNTS:-$(seq 41) 62 63 120 121 126 127 140}; do
        launch -host "n[1-$hosts]" "$@" wireup-wire ring
        printed "ok $hosts"
    done
}

@test "every host count works at fan-out 1" { every_count --fanout 1; }
@test "every host count works at fan-out 2" { every_count --fanout 2; }
@test "every host count works at fan-out 3" { every_count --fanout 3; }
@test "every host count works at the default fan-out" { every_count; }
