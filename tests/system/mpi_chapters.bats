# The standard's chapters on the bundled MPI, with a program or more for each.
load common
load chapters

@test "every function of the table is called by a test program" {
    local programs=("$STAGE"/programs/bundled_*) exported
    exported=$(nm -D --defined-only "$STAGE/lib/pando/mpi/libmpi.so.12" | awk '$2 ~ /[TW]/ && $3 ~ /^MPIX?_/ { print $3 }' | sort)
    same "$exported" "$("$TOP/client/mpi/api/generate" mpich --list | sort)"
    same "$(comm -23 - <(nm -D -u "${programs[@]}" | grep -oE '\bMPIX?_\w+' | sort -u) <<<"$exported" | xargs)" ''
}

@test "each chapter's programs pass on one host" {
    local name ranks
    for name in $(chapters_with Ranks); do
        for ranks in $(ranks_of "$name"); do
            chapter_passes "$ranks" launch -n "$ranks" "bundled_$name"
        done
    done
}

@test "each chapter's programs pass across hosts, connected at the start and on demand" {
    local name ranks
    for name in $(chapters_with Ranks); do
        for ranks in $(ranks_of "$name"); do
            ((ranks > 1)) || continue
            chapter_passes "$ranks" launch -host "$(three_hosts_for "$ranks")" -n "$ranks" --on-demand-threshold 1 "bundled_$name"
        done
        ((ranks == 1)) || chapter_passes "$ranks" launch -host "$(three_hosts_for "$ranks")" -n "$ranks" "bundled_$name"
    done
}
