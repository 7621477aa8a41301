# Jobs over libfabric: on its tcp provider, and on that one posing as efa, cxi or opx.

POSING=LD_PRELOAD=$STAGE/programs/posing_fabric.so

over_tcp() {
    FI_PROVIDER=tcp launch --transport ofi "$@"
}

# Takes the provider, and then the options of pando run.
posing_as() {
    launch --transport ofi -x "$POSING" -x POSE_AS="$1" "${@:2}"
}
