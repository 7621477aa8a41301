# Tries the options that another launcher lists.

# Reads a launcher's help, and prints the options that begin its lines, or the cells of its table.
options_in() {
    sed -E 's/^[| ]+//; s/"//g' | grep -oE '^--?[a-zA-Z][-a-zA-Z_]*(( ?[|/,] ?)--?[a-zA-Z][-a-zA-Z_]*)*' |
        tr -s '|/, ' '\n' | sort -u
}

# Pando knows every option on standard input, and there are at least so many.
none_is_unknown() {
    local option count=0 unknown=
    while read -r option; do
        # With nothing after it, no job starts.
        [[ $(timeout "$DEADLINE" pando run --launcher local "$option" 2>&1 </dev/null) != *'unknown option'* ]] ||
            unknown+=" $option"
        count=$((count + 1))
    done
    same "$unknown" ''
    ((count >= $1)) || { echo "found only $count options" && return 1; }
}
