# Compares the bundled mpi.h with another of its ABI.

# check_abi COMPILER CONSTANTS FUNCTIONS [PATTERN]: the other has at least so many of ours, and all
# are equal, but for those that match the pattern.
check_abi() {
    local ours=$STAGE/include/pando/mpi compiler
    read -ra compiler <<<"$1"
    "${compiler[@]}" -E -dD -P -include mpi.h -x c /dev/null | grep -oE '\bP?MPIX?_\w+' | grep -vxE "${4-}" | sort -u >known
    {
        printf '#include <mpi.h>\n#include <stddef.h>\n#include <stdio.h>\n'
        # A prototype that differed would be a conflicting declaration. MPICH has those of MPI-1
        # without const, and some conversions as macros.
        sed -nE 's/^\w[A-Za-z_ ]*\*? ?(P?MPIX?_\w+)\(.*\);$/\1 &/p' "$ours/mpi.h" | grep -vE 'typedef|_(c2f|f2c)\(|MPI_(Address|Type_h?indexed|Type_struct)\(' |
            sort | join known - | cut -d ' ' -f 2- | tee prototypes
        echo 'int main(void) {'
        {
            sed -nE '/DUP_FN|VERSION /d; s/^#define (MPIX?_[A-Z0-9_]*) .*/\1 printf("\1 %ld %zu\\n", (long)\1, sizeof(\1));/p' "$ours/mpi.h"
            sed -nE 's/^ +(MPI_T_CB_\w+),?$/\1 printf("\1 %d\\n", \1);/p' "$ours/mpi.h"
            sed -nE 's/^(typedef [^(]*[ *]|\} )(MPIX?_\w+);/\2 printf("\2 %zu\\n", sizeof(\2));/p' "$ours/mpi.h"
        } | sort | join known - | cut -d ' ' -f 2-
        printf 'printf("%%zu\\n", offsetof(MPI_Status, %s));\n' count_lo count_hi_and_cancelled MPI_{SOURCE,TAG,ERROR}
        echo '}'
    } >abi.c
    cc -I"$ours" -o ours abi.c && "${compiler[@]}" -w -o theirs abi.c
    # An older MPICH has no handle yet for some optional datatypes.
    diff <(./theirs | grep -v ' 201326592 4$') <(./ours | grep -vwFf <(./theirs | awk '$2 == 201326592 { print $1 }'))
    (($(./ours | wc -l) > $2 && $(grep -c ' MPI' prototypes) > $3))
}
