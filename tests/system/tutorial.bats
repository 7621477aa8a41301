# The tutorial and the C examples of the manual, on two hosts with real sshd and Slurm.
load common

@test "the tutorial's commands run as they are printed, and print what it shows" {
    cp -r "$TOP/examples" .
    DEADLINE=$((DEADLINE * 2)) in_cluster --hosts 2 <<'END'
"$TOP/tests/rigs/slurm" "$TOP/tests/programs/transcript.py" "$TOP/docs/tutorial.md" \
    'Why is the start slow?' 'echo "[[ \$HOSTNAME != n2 ]] || sleep 3" >>"$CLUSTER/home/.bashrc"'
eventually none_runs 'pandod|hello'
END
    cat err
    same "$status $(<out)" "0 $(grep -c '^\$ ' "$TOP/docs/tutorial.md") commands"
}

@test "the manual's C examples compile, and print what it shows" {
    in_cluster --hosts 2 <<<'"$TOP/tests/programs/transcript.py" --c-examples "$TOP"/docs/{*,mpi/*}.md'
    cat err
    same "$status $(<out)" "0 $(cat "$TOP"/docs/{*,mpi/*}.md | grep -c '^/\* [a-z]*\.c \*/$') examples"
}

@test "a page that shows other output, or a command that fails, does not pass" {
    printf '```console\n$ echo one\ntwo\n```\n' >wrong.md
    printf '```console\n$ false\n```\n' >failing.md
    for page in wrong.md failing.md; do
        capture "$TOP/tests/programs/transcript.py" $page
        same "$status" 1
        grep -q '^The page shows' err
    done
}
