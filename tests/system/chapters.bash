# The programs of tests/programs/mpi, each of which says in its first comment how it is to be run.

# The names of those that have this line there.
chapters_with() {
    grep -lE "^ ?/?\* $1:" "$TOP"/tests/programs/mpi/*.c | xargs basename -s .c
}

ranks_of() {
    sed -nE 's#^ ?/?\* Ranks: ([0-9 ]*[0-9]).*#\1#p' "$TOP/tests/programs/mpi/$1.c"
}

# Runs a command that starts a program, and names both if it does not print "ok RANKS".
chapter_passes() {
    local ranks=$1
    shift
    "$@"
    printed "ok $ranks" || { echo "in: $*" && return 1; }
}

# Three hosts, with the ranks spread over them as evenly as can be.
three_hosts_for() {
    echo "a:$((($1 + 2) / 3)),b:$((($1 + 1) / 3 + ($1 < 2))),c:$(($1 / 3 + ($1 < 3)))"
}
