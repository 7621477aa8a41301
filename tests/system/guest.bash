# For tests whose jobs run in a QEMU guest. Booting is slow, so a file's jobs all run in one boot.

results=$STAGE/guest/$(basename "$BATS_TEST_FILENAME" .bats)

# Takes the driver, and a script of tests/programs, which gets the driver too.
run_in_guest() {
    rm -rf "$results" && mkdir -p "$results" && cd "$results" || return
    [[ $(uname -m) == x86_64 && -f /etc/debian_version && $(</etc/os-release) != *Ubuntu* ]] || return 0
    PATH=$PATH:/usr/sbin:/sbin "$TOP/tests/rigs/soft-rdma" --driver "$1" --mem 4096 --timeout 1000 -- bash "$TOP/tests/programs/$2" "$1" 3>&-
    touch booted
}

# Makes a job's results look as if it had just run here.
# shellcheck disable=SC2034 # the tests read the status
recall() {
    [[ -e $results/booted ]] || cannot_run "needs Debian on x86-64, for the guest's kernel"
    cp "$results/$1.out" out && cp "$results/$1.err" err
    status=$(<"$results/$1.status")
}
