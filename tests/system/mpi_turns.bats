# One MPI program after another in a rank's script.
load common
load chapters

# The arguments before the script are those of `pando run`.
run_script() {
    launch "${@:1:$#-1}" bash -ec "turns() { bundled_turns \"\$@\"; }; ${*: -1}"
}

@test "programs follow each other on one host and on several, however they connect" {
    local script='for i in 1 3 5; do turns world $i; turns session $((i + 1)); done; turns session 7'
    local shape threshold
    for shape in a:3 a:2,b,c; do
        for threshold in 1 64; do
            run_script -host $shape --on-demand-threshold $threshold "$script"
            printed 1 2 3 4 5 6 7
        done
    done
}

@test "programs follow each other across real hosts, in one range of ports" {
    in_cluster --hosts 2 --quick-login <<'END'
pando run -host n1:2,n2:2 --on-demand-threshold 1 --port-range 20000:20001 \
    sh -ec 'for i in 1 3; do bundled_turns world $i; bundled_turns session $((i + 1)); done'
END
    printed 1 2 3 4
}

@test "ranks may be programs ahead of one that is still in its first" {
    run_script -host a:2,b --on-demand-threshold 1 'turns linger 1; turns alone 2 >/dev/null; turns alone 3 >/dev/null
        ((PMI_RANK < 2)) || { (until pando status | grep -q "in MPI_Comm_create_from_group"; do sleep 0.02; done; touch next) & }
        turns session 4; wait'
    printed 1 4
}

@test "programs of different ABIs follow each other" {
    build_for standard mpi/turns && mv mpi/turns standard
    build_for openmpi mpi/turns
    run_script -host a:2,b --on-demand-threshold 1 'turns world 1; ./standard session 2; mpi/turns world 3; ./standard world 4'
    printed 1 2 3 4
}

@test "the bundled MPI runs before and after programs with their own MPI or PMI" {
    local other
    for other in hello ompi_hello 'wireup all'; do
        run_script -host a:2 "turns world 1; $other >/dev/null; turns session 2; turns world 3"
        printed 1 2 3
    done
    run_script -host a:2,b --on-demand-threshold 1 'turns session 1; wireup-wire all >/dev/null; turns world 2'
    printed 1 2
    run_script -host a,b --on-demand-threshold 1 '. "$WIRE"; turns world 1
        ask "cmd=init pmi_version=2 pmi_subversion=0"; printf "%6d%s" 13 "cmd=finalize;" >&"$PMI_FD"
        read -r -N 6 -u "$PMI_FD" size; read -r -N $((size)) -u "$PMI_FD" _; turns world 2'
    printed 1 2
}

@test "what was asked of a program that has ended is refused, and its successor hears nothing of it" {
    run_script -host a,b '. "$WIRE"; ask "cmd=pando_attach size=1"
        if ((PMI_RANK == 0)); then
            until [[ -e attached ]]; do sleep 0.02; done
            ask "cmd=pando_ask rank=1 key=k"; echo "$reply"
            ask "cmd=pando_tell rank=1 value=ping"; echo "$reply"; ask cmd=finalize
        else
            touch attached; read -r -u "$PMI_FD" reply; echo "$reply"; ask cmd=finalize
        fi
        ask "cmd=pando_attach size=1"; ask cmd=barrier_in; echo "$reply"; ask cmd=finalize'
    printed cmd=pando_awaited 'cmd=pando_answer rank=1 rc=-1 msg=exited' 'cmd=pando_told rank=1' \
        'cmd=barrier_out rc=0' 'cmd=barrier_out rc=0'
}

@test "ranks that run different numbers of programs end the job, which says why" {
    local shape scene
    for shape in a:3 a:2,b; do
        for scene in world session; do
            run_script -host $shape --on-demand-threshold 1 "turns $scene 1; turns $scene 2; ((PMI_RANK == 1)) || turns $scene 3"
            failed 1 'rank 1 on a exited after 2 MPI programs, while rank . on . waits for it in another'
        done
    done
    run_script -host a:2 '((PMI_RANK)) || turns world 1'
    failed 1 'rank 1 on a exited while other ranks wait for it'
    run_script -host a:2 'turns world 1; ((PMI_RANK)) || ompi_hello'
    failed 1 'rank 1 on a exited while other ranks wait for it'
    # Both the first to exit and the second are missed, each in its way.
    run_script -host a:3 'turns alone 1
        case $PMI_RANK in
        0) echo $$ >first; turns alone 2 ;;
        1) until [[ -s first && ! -e /proc/$(<first) ]]; do sleep 0.02; done ;;
        2) turns world 2 ;;
        esac'
    failed 1 '(rank 1 on a exited after 1 MPI program|MPI program 2 of rank 0 on a ended .*), while rank 2 on a waits'
}

@test "a session that needs no other rank may run on only one" {
    run_script -host a:2 'turns world 1
        if ((PMI_RANK)); then echo $$ >other; exit; fi
        until [[ -s other && ! -e /proc/$(<other) ]]; do sleep 0.02; done; turns alone 2'
    printed 1 2
}

@test "a rank that is a program ahead of the others ends the job, which says why" {
    local shape
    for shape in a:2 a,b; do
        run_script -host $shape --on-demand-threshold 1 '((PMI_RANK)) || turns alone 1; turns world 2'
        failed 1 'MPI program 1 of rank 0 on a ended without the other ranks, while rank 1 on . waits for it'
        run_script -host $shape --on-demand-threshold 1 'turns world 1; if ((PMI_RANK)); then turns alone 2; else turns world 2; fi'
        failed 1 'MPI program 2 of rank 1 on . ended without the other ranks, while rank 0 on a waits for it'
    done
}

@test "a program that follows one which never finalized ends the job" {
    run_script -host a:2 'turns quit 1; turns world 2'
    failed 1 'rank 1 on a: an MPI program has begun before the last one called MPI_Finalize'
}

@test "a client of PMI that comes and goes while a program runs does not end it" {
    run_script -host a:2 '. "$WIRE"; ask "cmd=pando_attach size=1"; wireup all >/dev/null
        read -r -u "$PMI_FD" reply; echo "$reply"
        ask "cmd=init pmi_version=1 pmi_subversion=1"; ask cmd=finalize
        ask "cmd=init pmi_version=1 pmi_subversion=1 pando_resumes=0"; ask cmd=finalize; turns world 2'
    printed 2 cmd=pando_awaited cmd=pando_awaited
    # One that came first does not take the program with it.
    run_script -host a '. "$WIRE"; ask cmd=pando_attach; ask "cmd=pando_attach size=1"; echo cmd=pando_detach guest=1 >&"$PMI_FD"
        read -r -u "$PMI_FD" reply; echo "$reply"; ask cmd=finalize'
    printed cmd=pando_awaited
}

@test "each program may spawn, and only a child's first program has the parent" {
    run_script -host a:2,b 'for i in 10 20; do turns spawn $i "bundled_turns world 1 && bundled_turns world 2"; done'
    printed 10 11 2 20 21 2
}

@test "a server tells a rank's programs apart" {
    OUT=served begin -host a bundled_turns serve 3
    eventually test -e port
    run_script -host b 'for i in 1 2 3; do turns call $i; done'
    printed 1 2 3
    finish
    same "$status $(<served)" '0 3'
}
