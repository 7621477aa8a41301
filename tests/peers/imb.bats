# Intel's MPI benchmarks, as conda-forge has built them, on the bundled MPI.
load ../system/common
load ../system/guest

# Takes how many benchmarks there are.
ran_to_the_end() {
    same "$status $(<err)" '0 '
    same "$(grep '^# Benchmarking' out | sort -u | wc -l)" "$1"
    grep -q 'All processes entering MPI_Finalize' out
}

# IMB-NBC computes for as long as each collective takes, so every size would be slow.
choose_sizes() {
    printf '%s\n' 0 8 1024 16384 262144 4194304 >sizes
}

@test "IMB over shared memory" {
    launch -n 4 --mpi bundled "$PEERS/impi/bin/IMB-MPI1" -iter 20
    ran_to_the_end 19
    launch -n 4 --mpi bundled "$PEERS/impi/bin/IMB-P2P" -iter 20 -pause 0
    ran_to_the_end 7
}

@test "IMB-NBC and IMB-RMA over shared memory" {
    choose_sizes
    launch -n 4 --mpi bundled "$PEERS/impi/bin/IMB-NBC" -iter 3 -npmin 4 -msglen sizes
    ran_to_the_end 13
    launch -n 4 --mpi bundled "$PEERS/impi/bin/IMB-RMA" -iter 3 -msglen sizes
    ran_to_the_end 17
}

@test "IMB over TCP" {
    in_cluster --hosts 4 <<<"pando run -host 'n[1-4]' --mpi bundled $PEERS/impi/bin/IMB-MPI1 -iter 20"
    ran_to_the_end 19
    in_cluster --hosts 4 <<<"pando run -host 'n[1-4]' --mpi bundled $PEERS/impi/bin/IMB-P2P -iter 20 -pause 0"
    ran_to_the_end 7
}

@test "IMB-NBC and IMB-RMA over TCP" {
    choose_sizes
    in_cluster --hosts 4 <<<"pando run -host 'n[1-4]' --mpi bundled $PEERS/impi/bin/IMB-NBC -iter 3 -npmin 4 -msglen sizes"
    ran_to_the_end 13
    in_cluster --hosts 4 <<<"pando run -host 'n[1-4]' --mpi bundled $PEERS/impi/bin/IMB-RMA -iter 3 -msglen sizes"
    ran_to_the_end 17
}

@test "IMB over Soft-RoCE, at small sizes" {
    run_in_guest rxe in_imb_guest.bash
    cd "$SCRATCH"
    recall MPI1
    ran_to_the_end 19
    recall P2P
    ran_to_the_end 7
    recall NBC
    ran_to_the_end 13
    recall RMA
    ran_to_the_end 17
}
