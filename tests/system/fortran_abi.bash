# Compares one of Pando's Fortran libraries with a vendor's, and runs profilers on it.
load ../system/abi

# What only the vendor's own libraries call: its glue between the languages, and its helpers for
# types that have no public name.
PRIVATE='_init|_fini|p?ompix?_\w+_f(08)?|P?MPIX?_\w+_f(08)?|ompi_intercept\w+|mpiext_\w+|\w+_cdesc|cdesc_\w+'
PRIVATE+='|MPIR_(C_|F08_get|[A-Z][a-z])\w+|mpirinitc_|__mpi_c_interface\w+|\w+__iso_c_binding\w+'
PRIVATE+='|__mpi_f08_types_MOD_p?mpix?_\w+_(c2f|f2c|c2f08|f082c|c_assign_f08|f08_assign_c)'

# Prints the name and the bytes of each handle constant, and the hash and size in each virtual table.
contents_of() {
    python3 - "$1" <<'PYTHON'
import re, subprocess, sys
def lines(*command):
    output = subprocess.run([*command, sys.argv[1]], check=True, capture_output=True, text=True)
    return [line.split() for line in output.stdout.splitlines()]
segments = [[int(words[i], 16) for i in (1, 2, 4)] for words in lines("readelf", "-lW") if words[:1] == ["LOAD"]]
image = open(sys.argv[1], "rb").read()
for address, size, _, name in (words for words in lines("nm", "-DS", "--defined-only") if len(words) == 4):
    at, size = int(address, 16), min(int(size, 16), 16)
    if "___vtab_" in name or (re.match("ompi_f08_|__mpi_f08_(types|compile_constants)_MOD_mpi_", name) and _ in "BDR"):
        stored = [image[offset + at - start:][:size] for offset, start, length in segments if 0 <= at - start < length]
        print(name, (stored + [bytes(size)])[0].hex())
PYTHON
}

# check_fortran_library OURS C_LIBRARY THEIRS...: ours and its C library have every name of theirs
# that a program can import, and objects have the same sizes and contents.
check_fortran_library() {
    local ours=$1 theirs
    sort -u <(exported_by "$ours") <(exported_by "$2") >exports
    for theirs in "${@:3}"; do
        same "$(exported_by "$theirs" | comm -13 exports - | grep -vxE "$PRIVATE" | xargs)" '' || return
        check_objects "$ours" "$theirs" 0 && check_objects "$2" "$theirs" 0 || return
        join <(contents_of "$ours" | sort -k 1,1) <(contents_of "$theirs" | sort -k 1,1) >>contents
    done
    # An optional datatype that their build lacks is the null handle.
    same "$(awk 'NR == FNR { if ($1 ~ /datatype_null$/) null = $3; next }
        $2 != $3 && !($1 ~ /(real2|complex4|integer16|logical[0-9]+)$/ && $3 == null)' contents contents)" '' || return
    (($(wc -l <contents) > 100))
}

# check_profilers MPIFC MPICC [FLAG...]: with each interface, a profiler sees each call once,
# whether its wrappers are in C, in Fortran or in both.
check_profilers() {
    local sources=$TOP/tests/programs/fortran_abi interface profilers expected
    "$2" -c "$sources"/profiled.c -o in_c.o && "$2" -shared -fPIC "$sources"/profiler.c -o C.so || return
    for interface in MPIF_H USE_MPI F08; do
        "$1" -D$interface "${@:3}" -shared -fPIC "$sources"/profiler.F90 -o Fortran.so || return
        "$1" -D$interface -w "$sources"/{profiled.F90,multiply.f90} in_c.o -o profiled || return
        for profilers in C Fortran 'C Fortran'; do
            expected=("${profilers##* } "{Init,Op_create,Bcast,Comm_get_attr})
            [[ $profilers != C* ]] || expected+=('C Bcast')
            launch --mpi bundled -n 1 -env LD_PRELOAD "$(sed -E "s|\w+|$PWD/&.so|g" <<<"$profilers")" ./profiled
            printed "${expected[@]}" || return
        done
    done
}
