# The chapters' programs on the bundled MPI, with the headers that tests/system leaves out.
load ../system/common
load ../system/chapters

@test "each chapter's programs pass with Pando's header of Open MPI's ABI" {
    chapters_pass_with openmpi
}

@test "each chapter's programs pass with the header of Open MPI 5" {
    chapters_pass_with openmpi -I"$PEERS/openmpi/include"
}

@test "each chapter's programs pass with the header of MPICH 5" {
    chapters_pass_with mpich -I"$PEERS/mpich/include"
}

@test "each chapter's programs pass with the header of MPICH 5's mpicc_abi" {
    chapters_pass_with standard -I"$PEERS/mpich/include" -DMPI_ABI
}
