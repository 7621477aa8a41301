# For scripts in the cluster.

# Takes Pando away from these hosts. The tests' programs stay, as on a shared file system.
uninstall() {
    local host folder
    for host; do
        for folder in bin lib libexec; do on "$host" mount -t tmpfs tmpfs "$STAGE/$folder"; done
    done
}

# Takes these files away from a host, wherever their links lead.
hide() {
    local file
    for file in "${@:2}"; do on "$1" mount --bind /dev/null "$(realpath "$file")"; done
}

# The path of the library that a program loads, and whose name begins so.
library_of() {
    ldd "$1" | awk -v name="$2" 'index($1, name) == 1 { print $3 }'
}

# As in_cluster, with these functions and with each host's cache in its default place.
in_bare_cluster() {
    in_cluster "$@" < <(
        declare -f uninstall hide library_of
        printf 'STAGE=%q\n' "$STAGE"
        echo 'unset PANDO_CACHE'
        cat
    )
}

# The script succeeded with these lines, and so many times told of a deployment and nothing else.
deployed_and_printed() {
    local notice='^pando: n[1-9] lacks Pando [0-9.]*, so Pando has copied itself to such hosts'
    same "$status $(grep -c "$notice" err) $(grep -v "$notice" err)" "0 $1 "
    shift
    same "$(sort out)" "$(printf '%s\n' "$@" | sort)"
}
