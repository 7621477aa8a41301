# Packed sends on Soft-RoCE, with a device that refuses some posts. This one also runs under ASan.
load common
load guest

setup_file() {
    run_in_guest rxe in_failing_guest.bash
}

@test "when a post fails, packed and plain sends fall back to a new connection" {
    recall failing_posts
    same "$status $(<out) $(grep -c Sanitizer err)" '0 ok 12 0'
    [[ $(counter packed) == [1-9]* && $(counter rebuilds) == [1-9]* ]]
}
