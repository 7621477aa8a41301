# Every host count from 1 to 140, at several fan-outs.
load common

every_count() {
    local hosts
    for ((hosts = 1; hosts <= 140; hosts++)); do
        launch -host "n[1-$hosts]" "$@" wireup-wire ring
        printed "ok $hosts"
    done
}

@test "every host count works at fan-out 1" { every_count --fanout 1; }
@test "every host count works at fan-out 2" { every_count --fanout 2; }
@test "every host count works at fan-out 3" { every_count --fanout 3; }
@test "every host count works at the default fan-out" { every_count; }
