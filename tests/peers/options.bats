# Pando knows every option of conda-forge's MPICH 5, Intel MPI and Open MPI 5.
load ../system/common
load ../system/dialects

@test "no option in the help of MPICH 5's Hydra is unknown" {
    "$PEERS/mpich/bin/mpiexec.hydra" --help | options_in | none_is_unknown 40
}

@test "no option in the help of Intel MPI is unknown" {
    I_MPI_ROOT=$PEERS/impi "$PEERS/impi/bin/mpiexec.hydra" --help | options_in | none_is_unknown 38
}

@test "no option in the help of Open MPI 5 is unknown" {
    # mpirun --help lists none, and prterun's table breaks long names. Its file of help has them all.
    "$PEERS/openmpi/bin/prterun" --help | options_in | grep -v -- '-$' | none_is_unknown 50
    sed -n 's/^\[\([a-zA-Z-]*\)\]$/--\1/p' "$PEERS/openmpi/share/prte/help-prterun.txt" |
        grep -Ev '^--(placement.*|stream|multiple-default-hostfiles)$' | none_is_unknown 75
    options_in <"$PEERS/openmpi/share/prte/help-prterun.txt" | grep -v -- '-$' | none_is_unknown 75
}
