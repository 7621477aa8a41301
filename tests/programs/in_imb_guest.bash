# The jobs of tests/peers/imb.bats, in the guest.
export PANDO_RDMA_DEVICE=${1}0,${1}1

for suite in MPI1 P2P; do
    timeout -k 5 400 pando run --launcher local --host-timeout 120 -host 'n[1-4]' --transport verbs --mpi bundled \
        "$PEERS/impi/bin/IMB-$suite" -iter 5 -msglog 0:13 >$suite.out 2>$suite.err </dev/null
    echo $? >$suite.status
done
