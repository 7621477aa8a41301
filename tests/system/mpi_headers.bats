# The chapters' programs on the bundled MPI's other ABIs. tests/peers has the remaining headers.
load common
load chapters

@test "each chapter's programs pass with Pando's header of the standard ABI" {
    [[ -z $SANITIZED ]] || skip "the same code as for MPICH's ABI, and slow"
    chapters_pass_with standard
}

@test "each chapter's programs pass with the header of Open MPI 4.1" {
    [[ -z $SANITIZED ]] || skip "the same code as for MPICH's ABI, and slow"
    # shellcheck disable=SC2046 # several options
    chapters_pass_with openmpi $(mpicc.openmpi --showme:compile) -DOMPI_OMIT_MPI1_COMPAT_DECLS=0
}
