# What the tests of placement share.

# placed 'HOST...' OPTION...: those are the hosts of ranks 0, 1 and so on, by --dry-run.
placed() {
    launch --dry-run "${@:2}"
    same "$status $(<err)$(awk 'is_row && $3 ~ /^[0-9]/ {
        for (i = split($3, runs, ","); i; i--) {
            n = split(runs[i], ends, "-")
            for (rank = ends[1]; rank <= ends[n]; rank++) print rank, $1
        }
    } /^HOST/ { is_row = 1 } /^$/ { is_row = 0 }' out | sort -n | cut -d ' ' -f 2 | xargs)" "0 $1"
}

# ran 'HOST...' OPTION...: the same, by running the job.
ran() {
    launch -prepend-pattern '%r %h' "${@:2}" echo
    same "$status $(<err)$(sort -n out | cut -d ' ' -f 2 | xargs)" "0 $1"
}

# refused PATTERN OPTION...
refused() {
    launch "${@:2}" true
    failed 1 "$1"
}
