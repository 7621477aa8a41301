# Output options give the same text and files under Pando as under the launcher that has them.
# shellcheck disable=SC2016,SC2154
load ../system/common

export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
export OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe

# What a command prints and writes, but for times and process ids.
outcome() {
    mkdir run
    (cd run && timeout 60 "$@" && grep -r '' .; true) </dev/null 2>&1 | sed -E \
        -e 's/[A-Z][a-z]{2} [A-Z][a-z]{2} [ 0-9]{2} [0-9:]{8} [0-9]{4}/WORDS/' \
        -e 's/[0-9]{4}-[0-9-]{5} [0-9:]{8}/NUMBERS/' -e 's/-[0-9]+@/-PID@/; s/:[0-9]+\]/:PID]/' | sort
    rm -r run
}

# agrees LAUNCHER OPTIONS...: each is one word, for a job of that launcher and one of Pando.
agrees() {
    local line options theirs
    for line in "${@:2}"; do
        read -ra options <<<"$line"
        theirs=$(outcome "$1" "${options[@]}")
        [[ $theirs == *hi* ]]
        same "$line: $(outcome pando run "${options[@]}")" "$line: $theirs"
    done
}

@test "Open MPI 4" {
    (($(openmpi_major) == 4)) || skip 'the system has another version'
    agrees mpirun.openmpi '-n 2 --tag-output echo hi' '-n 2 --timestamp-output echo hi' \
        '-n 2 --timestamp-output --tag-output echo hi' '-n 2 --xml echo hi<&' \
        '-n 10 --output-filename d echo hi' '-n 2 --output-filename d:nojobid,nocopy --tag-output echo hi'
}

# With file=, Open MPI 5.0 itself writes the file of only one rank.
@test "Open MPI 5" {
    agrees "$PEERS/openmpi/bin/mpirun" '-n 1 --output '{tag,tag-fullname,rank,timestamp,tag\,timestamp}' echo hi' \
        "-n 10 --output dir=$PWD/run/d:nocopy echo hi" "-n 1 --output file=$PWD/run/d/f echo hi"
}

@test "Hydra" {
    agrees "$PEERS/mpich/bin/mpiexec" '-n 2 -l echo hi' '-n 2 -prepend-pattern %r/%g/%p/%h: echo hi' \
        '-n 2 -outfile-pattern out.%r echo hi' '-n 2 -print-all-exitcodes echo hi'
}

@test "Intel MPI" {
    PATH=$PATH:$PEERS/impi/bin agrees "$PEERS/impi/bin/mpiexec.hydra" '-n 2 -prepend-timestamp echo hi'
}
