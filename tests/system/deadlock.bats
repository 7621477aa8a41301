# Whom ranks of the bundled MPI wait for, and what `pando status` makes of it.
load common

WORLD=MPI_COMM_WORLD

# The report has a line that matches each pattern.
says() {
    pando status "$launcher" >table 2>&1 || return
    local pattern
    for pattern; do grep -Eq -- "$pattern" table || return; done
}

# explained HOSTS 'SCENE [BARRIERS]' PATTERN...
explained() {
    # shellcheck disable=SC2086
    begin -host "$1" bundled_deadlock $2
    eventually says "${@:3}" || { cat table err && false; }
    pando status --json "$launcher" >status.json
    end_job
}

# For longer than a claim needs, no report makes one.
never_claims() {
    local end=$((SECONDS + 3))
    while ((SECONDS < end)); do
        says
        same "$(grep -i deadlock: table)" ''
    done
}

@test "a receive that nobody sends to is named, on 64 ranks over 8 hosts" {
    explained 'n[1-8]:8' receive "^ +1  5 +MPI_Recv from rank 63, tag 7, on $WORLD$" \
        "^Deadlock: rank 5 waits in MPI_Recv for rank 63 \(tag 7, $WORLD\), which has called MPI_Finalize.$"
    same "$(python3 -c 'import json
job = json.load(open("status.json"))["jobs"][0]
wait, = job["waits"]
print(job["deadlock"]["kind"], wait["ranks"], wait["call"], *map(wait["for"][0].get, ("kind", "rank", "tag", "communicator")))')" \
        "finalized 5 MPI_Recv receive 63 7 $WORLD"
}

@test "a cycle of three synchronous sends is named, on 64 ranks over 8 hosts" {
    explained 'n[1-8]:8' cycle "^ +61  .* MPI_Barrier on $WORLD" \
        '^Deadlock: 3 ranks wait in a cycle: rank 0 waits in MPI_Ssend for rank 20 \(tag 9.* for rank 40 .* for rank 0 '
}

@test "a barrier against a broadcast is named, on 64 ranks over 8 hosts, whatever the root does next" {
    local scene
    for scene in root-alone root-busy root-absent 'root-alone 300'; do
        explained 'n[1-8]:8' "$scene" "^Deadlock: ranks are in different collectives on $WORLD: .*MPI_Barrier" \
            '^Deadlock: .*MPI_Bcast with root 0'
    done
}

@test "collectives that differ do not match in shared memory either, and roots count" {
    explained a:4 'root-busy 300' '^Deadlock: ranks are in different collectives .* rank 0 called MPI_Bcast with root 0'
    explained a:4 'root-absent 300' '^Deadlock: ranks are in different collectives'
    explained a:2,b:2 roots '^Deadlock: ranks name different roots .* root 1, where .* root 0'
}

@test "a rank that a collective lacks is named" {
    explained a:2,b:2 skipped "MPI_Wait for MPI_Barrier on $WORLD" '^Deadlock: .* for rank 2 .*, which has called MPI_Finalize'
    explained a:2,b:2 without '^Deadlock: 2 ranks wait in a cycle: rank 1 waits in MPI_Barrier for rank 2 .* MPI_Recv for rank 1 '
}

@test "like ranks are merged, and the report stays short" {
    explained a:8,b:8 ring '^ +16  0-15 +MPI_Send to the next rank, tag 3,' '^Deadlock: 16 ranks wait in a cycle: .* and so on back to rank 0.$'
    explained a:8,b:8 star '^ +15  1-15 +MPI_Recv from rank 0, tag 4,' '^Deadlock: 2 ranks'
    explained a:16,b:16 scattered '\(20 more groups' '^Deadlock: 32 ranks'
}

@test "wildcards, communicators, windows and sessions are shown, with ranks of the job" {
    explained a:2,b:2 wildcard 'MPI_Probe from any rank, any tag,' '^Deadlock: rank 1 waits in MPI_Probe for any rank'
    explained a:2,b:2 split "^ +1  1 +MPI_Recv from rank 3, tag 2, on communicator 'odd.'$" '^Deadlock: 2 ranks'
    explained a:2,b:2 inter 'MPI_Recv from rank 3, tag 2, on intercommunicator [0-9]+$' '^Deadlock: rank 0 '
    explained a:2,b:2 window "MPI_Win_fence on window 'halo'" '^Deadlock: 2 ranks'
    explained a:2 session '^Deadlock: rank 0 waits in MPI_Recv for rank 1 .*, which has finalized and exited'
}

@test "a window's epochs name their target" {
    explained a,b post 'for MPI_Win_post by rank 0 on window [0-9]+$' '^Deadlock: 2 ranks wait in a cycle'
    explained a,b lock 'for the lock of rank 0 on window [0-9]+$' '^Deadlock: rank 1 waits in .* for the lock of rank 0'
}

@test "a cycle is found beside ranks that run, unless one of those can end it" {
    explained a,b:2 bystander '^Deadlock: 2 ranks'
    explained a,b:2 all 'MPI_Waitall from rank 1, tag 0, .*; and from rank 2, tag 1,' '^Deadlock: 2 ranks'
    begin -host a,b:2 bundled_deadlock any
    eventually says 'MPI_Waitany from rank 1, tag 0, .*; or from rank 2, tag 1,'
    never_claims
    end_job
}

@test "a job that is slow, busy or has other threads is no deadlock" {
    local scene
    for scene in slow pingpong threads; do
        begin -host a:2,b:2 bundled_deadlock $scene
        eventually says 'MPI_Recv from'
        never_claims
        end_job
    done
}

@test "a stopped rank is part of a cycle, unless its message has come" {
    begin -host a,b bundled_deadlock bystander
    eventually says '^Deadlock'
    kill -STOP "$(cat out)"
    eventually says 'stopped +1 on b' '^Deadlock: 2 ranks'
    kill -CONT "$(cat out)"
    end_job
    begin -host a,b bundled_deadlock mail
    eventually says ' 1 +MPI_Recv from rank 0'
    kill -STOP "$(cat out)"
    touch go
    eventually says ' 0 +MPI_Recv from rank 1' ' 1 +MPI_Recv from rank 0'
    never_claims
    kill -CONT "$(cat out)"
    end_job
}

@test "a rank that is stopped in a barrier which has completed is in no cycle" {
    begin -n 2 bundled_deadlock board
    eventually has_lines 2 out
    eventually says MPI_Barrier
    kill -STOP "$(head -n 1 out)"
    touch go
    eventually says ' 0 +MPI_Recv from rank 1'
    never_claims
    kill -CONT "$(head -n 1 out)"
    end_job
}

@test "--timeout prints the same" {
    launch -host a:2,b:2 --timeout 3 bundled_deadlock ring
    failed 124 'the job was ended at its time limit'
    grep -q 'MPI_Send to the next rank, tag 3,' err
    grep -q '^Deadlock: 4 ranks wait in a cycle' err
}
