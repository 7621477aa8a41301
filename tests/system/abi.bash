# Compares one of Pando's headers or libraries with another of its ABI. A header is given as a
# command that compiles with it, such as "cc -Iinclude". A pattern matches whole names.

# MPICH has another version of the standard, and these functions of MPI-1 without const.
# shellcheck disable=SC2034
NOT_AS_IN_MPICH='MPI_(SUB)?VERSION|P?MPI_(Address|Type_hindexed|Type_struct)'

# with_header COMMAND OPTION...: compiles the standard input after mpi.h.
with_header() {
    local compiler
    read -ra compiler <<<"$1"
    "${compiler[@]}" -w -include stddef.h -include mpi.h "${@:2}" -x c -
}

# The header's declarations, one a line. A structure is split at its members.
declarations_in() {
    with_header "$1" -E -P </dev/null | tr -s ' \t\n' ' ' | sed 's/; */;\n/g'
}

# Macros and enumerators.
constants_in() {
    {
        with_header "$1" -E -dM </dev/null | sed -nE 's/^#define (MPIX?_[A-Z0-9_]+) [^ ].*/\1/p'
        declarations_in "$1" | grep -oE '\benum\b[^{;]*\{[^}]*' | grep -oE '\bMPIX?_[A-Z0-9_]+\b'
    } | sort -u
}

# Keeps the lines whose first word is in the file `known`, and drops that word.
only_known() {
    sort -k 1,1 | join known - | cut -d ' ' -f 2-
}

# The values come from the assembly, where one that is an address has the name of its object.
facts_in() {
    with_header "$1" -S -o - | awk '
        /^fact_/ { printf "\n%s", substr($1, 6) }
        $1 ~ /^\.(quad|xword|zero)$/ { printf " %s", $2 }
        END { print "" }'
}

# check_header OURS THEIRS CONSTANTS FUNCTIONS [PATTERN]: the two have at least so many names in
# common, and but for those of the pattern, they agree in every constant, in the sizes of types, in
# the layout of a status and in prototypes.
check_header() {
    local ours=$1 theirs=$2 member values prototypes
    declarations_in "$ours" >declarations
    { declarations_in "$theirs" | grep -oE '\w+' && constants_in "$theirs"; } | sort -u | grep -vxE "${5-}" >known
    {
        constants_in "$ours" | sed -E 's/.*/& const long fact_&[] = {(long)(&), sizeof(1 ? (&) : (&))};/'
        sed -nE 's/^(typedef [^({]*[ *]|.*\} ?)(MPIX?_\w+);$/\2 const long fact_\2[] = {sizeof(\2), _Alignof(\2)};/p' declarations
        for member in MPI_{SOURCE,TAG,ERROR,internal} count_lo count_hi_and_cancelled _cancelled _ucount; do
            echo "$member const long fact_${member}[] = {offsetof(MPI_Status, $member), sizeof(((MPI_Status *)0)->$member)};"
        done
    } | only_known >facts.c
    facts_in "$ours" <facts.c >ours.facts
    facts_in "$theirs" <facts.c >theirs.facts
    # An optional datatype that their build lacks is the null handle.
    awk 'NR == FNR { if ($1 == "MPI_DATATYPE_NULL:") null = $2; next }
        NF && $2 == null && $1 != "MPI_DATATYPE_NULL:" { print $1 }' theirs.facts theirs.facts >lacking
    diff <(grep -vwFf lacking theirs.facts) <(grep -vwFf lacking ours.facts) || return

    # One that differed would be a conflicting declaration. The brackets keep macros away.
    sed -nE 's/^(\w[A-Za-z_ ]*[ *])(P?MPIX?_\w+)(\(.*\);)$/\2 \1(\2)\3/p' declarations | only_known >prototypes.c
    with_header "$theirs" -fsyntax-only <prototypes.c || return
    values=$(grep -c : ours.facts) prototypes=$(grep -cE '^[^(]*\(MPI' prototypes.c)
    echo "compared $values values and $prototypes prototypes"
    ((values > $3 && prototypes > $4))
}

# constants_lacking OURS THEIRS: prints those that only the second header has.
constants_lacking() {
    comm -13 <(constants_in "$1") <(constants_in "$2") | xargs
}

# The names that a header declares as functions.
functions_in() {
    declarations_in "$1" | sed -nE '/^typedef/d; s/^[^(]*[ *](P?MPIX?_\w+) ?\(.*/\1/p' | sort -u
}

exported_by() {
    nm -D --defined-only "$1" | awk '{ sub(/@.*/, "", $3); print $3 }' | sort -u
}

# names_lacking OURS THEIRS PATTERN: prints those of the pattern that only the second library has.
names_lacking() {
    comm -13 <(exported_by "$1") <(exported_by "$2") | grep -xE "$3" | xargs
}

objects_in() {
    nm -D -S -t d --defined-only "$1" | awk '$3 ~ /^[BDGRSV]$/ { sub(/@.*/, "", $4); print $4, $2 + 0 }' | sort -k 1,1
}

# check_objects OURS THEIRS COUNT: the libraries both export at least so many objects, each with the
# same size, since a program may have a copy of it.
check_objects() {
    join <(objects_in "$1") <(objects_in "$2") >objects
    same "$(awk '$2 != $3' objects)" '' && (($(wc -l <objects) >= $3))
}
