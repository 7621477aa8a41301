# The PMI-1 wire, for ranks that are bash scripts.

# Sends a request, and leaves the next line in $reply.
ask() {
    echo "$1" >&"$PMI_FD"
    read -r -u "$PMI_FD" reply
}

pmi_init() {
    ask 'cmd=init pmi_version=1 pmi_subversion=1'
    ask cmd=get_my_kvsname
    export kvs=${reply##*kvsname=}
}

# spawn RANKS [INFO_KEY INFO_VALUE]... -- PROGRAM [ARGUMENT]...
spawn() {
    local lines=(mcmd=spawn "nprocs=$1" totspawns=1 spawnssofar=1) count=0 word
    shift
    while [[ $1 != -- ]]; do
        lines+=("info_key_$count=$1" "info_val_$((count++))=$2")
        shift 2
    done
    lines+=("execname=$2")
    count=0
    for word in "${@:3}"; do
        lines+=("arg$((++count))=$word")
    done
    ask "$(printf '%s\n' "${lines[@]}" endcmd)"
}
