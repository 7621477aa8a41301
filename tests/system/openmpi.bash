# Compares the bundled libmpi.so.40 with Open MPI's. It needs abi.bash and chapters.bash.

# check_openmpi_header FOLDER CONSTANTS FUNCTIONS [LACKING]: their mpi.h and mpi-ext.h are in the
# folder. Ours has all their constants but those that are named.
check_openmpi_header() {
    local ours theirs="cc -I$1 -DOMPI_OMIT_MPI1_COMPAT_DECLS=0 -include mpi.h -include mpi-ext.h"
    ours="cc -I$(header_of openmpi)"
    # They have another version of the standard, may be built for GPUs, and have these without const.
    check_header "$ours" "$theirs" "$2" "$3" \
        'MPI_(SUB)?VERSION|MPIX_\w+_AWARE_SUPPORT|P?MPI_(Address|Type_hindexed|Type_struct|Pready_list)' || return
    same "$(constants_lacking "$ours" "$theirs")" "${4-}"
}

# check_openmpi_library FILE OBJECTS [DIFFERENCES]: ours has all that their headers refer to, and the
# objects have the same sizes, but for these.
check_openmpi_library() {
    local ours
    ours=$(library_of openmpi)
    same "$(names_lacking "$ours" "$1" 'P?MPIX?_\w*[a-z]\w*|MPI_F\w*_IGNORE|OMPI_(C_|Aff)\w+|mpi_fortran_\w+')" '' || return
    join <(objects_in "$ours") <(objects_in "$1") >objects
    same "$(awk '$2 != $3' objects | xargs)" "${3-}" && (($(wc -l <objects) >= $2))
}

# check_openmpi_handles FOLDER LIBRARY COUNT [PATTERN]: a program that is built with their headers is
# told the same of each predefined handle by both libraries, but for the lines of the pattern.
check_openmpi_handles() {
    local options=(-I"$1" -DOMPI_OMIT_MPI1_COMPAT_DECLS=0 -include mpi.h -include mpi-ext.h -w) handles
    handles=$(cc "${options[@]}" -E -dM -x c /dev/null |
        sed -nE 's/^#define (MPI\w+) OMPI_PREDEFINED_GLOBAL.*/X(\1)/p' | xargs)
    cc "${options[@]}" -DHANDLES="$handles" -o handles "$TOP/tests/programs/openmpi_handles.c" "$2" -Wl,-rpath,"${2%/*}"
    launch ./handles
    same "$status" 0 && mv out theirs || return
    PANDO_COUNTERS=1 launch --mpi bundled ./handles
    same "$status $(grep -c connections= err)" '0 1' || return
    diff <(grep -vxE "${4-}" theirs) <(grep -vxE "${4-}" out) && (($(grep -c Fortran out) > $3))
}
