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
