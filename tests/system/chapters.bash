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

# The folder of Pando's mpi.h for an ABI. That of Open MPI's is where the build, or a release, has it.
header_of() {
    local generated=client/mpi/api/generated/openmpi
    case $1 in
    mpich) echo "$STAGE/include/pando/mpi" ;;
    standard) echo "$STAGE/include/pando/mpi/abi" ;;
    openmpi) [[ -f $STAGE/../$generated/mpi.h ]] && echo "$STAGE/../$generated" || echo "$TOP/$generated" ;;
    esac
}

library_of() {
    local -A files=([mpich]=libmpi.so.12 [standard]=libmpi_abi.so.1 [openmpi]=openmpi/libmpi.so.40)
    echo "$STAGE/lib/pando/mpi/${files[$1]}"
}

# build_for ABI 'SOURCE...' [OPTION...]: builds programs of tests/programs here, for the bundled MPI
# with that ABI. They have Pando's header, or else the one that the options find.
build_for() {
    local abi=$1 sources=$2 options=("${@:3}") library
    library=$(library_of "$abi")
    if ((${#options[@]})); then
        mkdir -p completed
        "$TOP/tests/programs/complete_header.py" "$(header_of "$abi")" "${options[@]}" >completed/mpi.h
        options=(-Icompleted "${options[@]}")
    else
        options=(-I"$(header_of "$abi")")
    fi
    mkdir -p mpi
    xargs -n 1 <<<"$sources" | xargs -P "$(nproc)" -I @ cc -Werror=implicit-function-declaration -Wno-deprecated-declarations \
        -pthread "${options[@]}" -o @ "$TOP/tests/programs/@.c" "$library" -Wl,-z,now,-rpath,"${library%/*}" -lm
}

# chapters_pass_with ABI [OPTION...]: builds them as build_for does, and runs each once.
chapters_pass_with() {
    local names name ranks failures=0
    names=$(chapters_with Ranks)
    [[ $1 == mpich ]] || names=$(grep -vxFf <(chapters_with "Only MPICH's ABI") <<<"$names")
    build_for "$1" "$(xargs printf 'mpi/%s\n' <<<"$names")" "${@:2}"
    for name in $names; do
        ranks=$(ranks_of "$name" | awk '{ print $NF }')
        launch -n "$ranks" "mpi/$name"
        same "$name $status $(<out) $(<err)" "$name 0 ok $ranks " || failures=$((failures + 1))
    done
    ((failures == 0))
}
