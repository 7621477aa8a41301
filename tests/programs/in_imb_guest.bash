# The jobs of tests/peers/imb.bats, in the guest.
driver=$1

run_suite() {
    timeout -k 5 400 pando run --launcher local --host-timeout 120 -host 'n[1-4]' --transport verbs --mpi bundled \
        on_two_devices "$driver" "$PEERS/impi/bin/IMB-$1" "${@:2}" >"$1.out" 2>"$1.err" </dev/null
    echo $? >"$1.status"
}

# At the last size, puts and gets are the device's writes and reads.
printf '%s\n' 0 8 1024 16384 >sizes
run_suite RMA -iter 2 -msglen sizes
run_suite NBC -iter 2 -npmin 4 -msglen sizes
for suite in MPI1 P2P; do
    run_suite $suite -iter 5 -msglog 0:13
done
