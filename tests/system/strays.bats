# What a job has started ends with it, on a booted tree where another job runs on.
load common

# For a rank: leaves every kind of stray, all with a lock on the file $0.
LEAVE='for kind in group hidden chain breeding hopping; do stray "$0" $kind; done'

is_free() {
    flock -n "$1" true
}

# Jobs run on the first host, whose daemon also has a login and the bystander's PMIx server.
boot_beside_a_bystander() {
    capture "$@" pando boot --launcher local -host "$(uname -n):4,b"
    printed
    OUT=bystander begin -n 1 sh -c 'stray kept group; stray kept-too hidden; pmix_client; exec sleep 600'
    bystander=$launcher
    eventually has_lines 1 bystander
}

only_the_bystander_is_left() {
    eventually is_free gone
    same "$(is_free kept || echo held) $(is_free kept-too || echo held)" 'held held'
    launch -host b echo linked
    printed linked
    launcher=$bystander
    end_job
    same "$status" 143
    eventually is_free kept
    eventually is_free kept-too
    capture pando halt
    eventually nothing_is_left
}

begin_victim() {
    begin -n 1 -a victim --grace 0.1 sh -c "$1; echo up; exec sleep 600" gone
    eventually has_lines 1 out
    same "$(is_free gone || echo held)" held
}

@test "strays end with a job that succeeds, is killed, or loses its launcher" {
    boot_beside_a_bystander
    launch -n 2 sh -c "$LEAVE" gone
    printed
    eventually is_free gone

    begin_victim "$LEAVE"
    pando kill -KILL victim
    finish
    eventually is_free gone

    rm out
    begin_victim "$LEAVE"
    kill -KILL "$launcher"
    finish
    only_the_bystander_is_left
}

@test "strays are found on a kernel that lists no children" {
    boot_beside_a_bystander env LD_PRELOAD="$STAGE/programs/lacking.so"
    launch -n 1 sh -c "$LEAVE" gone
    printed
    only_the_bystander_is_left
}

@test "strays are found where the site limits file locks" {
    boot_beside_a_bystander prlimit --locks=1024
    launch -n 1 sh -c "$LEAVE" gone
    printed
    only_the_bystander_is_left
}

@test "a job's strays include those of a tree that it has launched" {
    boot_beside_a_bystander
    begin_victim 'pando run --private --grace 100 sh -c "trap \"\" TERM; stray gone hidden; echo up; sleep 600"'
    pando kill -KILL victim
    finish
    only_the_bystander_is_left
}

@test "a stray stays for as long as its job runs on another host" {
    launch -host a,b sh -c 'if [ $PMI_RANK = 0 ]; then stray lock hidden; echo $$ >first; exit; fi
        until [ -s first ] && [ ! -e /proc/$(cat first) ]; do sleep 0.02; done
        pando run --private true; flock -n lock true || echo held'
    printed held
    eventually is_free lock
}
