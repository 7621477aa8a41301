# The jobs of verbs.bats. Booting the guest is slow, so they all run in one boot. Each leaves NAME.out,
# NAME.err and NAME.status. $1 is the driver, rxe or siw.
driver=$1
export PANDO_COUNTERS=1

job() {
    local name=$1 status=0
    shift
    timeout -k 5 240 "$@" >"$name.out" 2>"$name.err" </dev/null || status=$?
    echo $status >"$name.status"
}

run=(pando run --launcher local --host-timeout 120)
two=(on_two_devices "$driver")

job netpipe "${run[@]}" -host a,b --transport verbs --mpi bundled "${two[@]}" NPmpich2 -i -n 3 -u 2097152 -o /dev/null
job pairwise "${run[@]}" -host a,b "${two[@]}" bundled_point_to_point
job traffic "${run[@]}" -host a:2,b,c --on-demand-threshold 0 "${two[@]}" bundled_traffic 1 3 3000000
job collectives "${run[@]}" -host 'n[1-4]' --on-demand-threshold 0 "${two[@]}" bundled_all_collectives
job windows "${run[@]}" -host a:2,b --on-demand-threshold 0 "${two[@]}" bundled_rma_access 24
job all_on_demand "${run[@]}" -host 'n[1-16]' --on-demand-threshold 8 "${two[@]}" bundled_pattern all
PANDO_RDMA_SHARED_RECEIVES=0 job all_in_init "${run[@]}" -host 'n[1-16]' --on-demand-threshold 64 "${two[@]}" bundled_pattern all
PANDO_RDMA_CQ_SIZE=32 job all_small_queues "${run[@]}" -host 'n[1-16]' --on-demand-threshold 8 "${two[@]}" bundled_pattern all
PANDO_RDMA_CQ_SIZE=32 PANDO_RDMA_SHARED_RECEIVES=0 job all_own_queues "${run[@]}" -host 'n[1-16]' --on-demand-threshold 8 "${two[@]}" bundled_pattern all
job ring "${run[@]}" -host 'n[1-32]' --on-demand-threshold 8 "${two[@]}" bundled_pattern ring
job any_port "${run[@]}" -host a,b bundled_pattern ring
job chosen_tcp "${run[@]}" -host a,b --transport tcp bundled_pattern ring
PANDO_RDMA_DEVICE=absent0 job no_port "${run[@]}" -host 'n[1-4]' bundled_pattern ring
PANDO_RDMA_DEVICE=absent0 job no_port_required "${run[@]}" -host a,b --transport verbs bundled_pattern ring

# Root ignores the locked-memory limit. The other user gets a copy of Pando that it can read.
mkdir /run/copy && cp -r "$STAGE"/{bin,lib,libexec} "$STAGE"/programs/mpi_pattern /run/copy
limited() {
    job "$1" env -C /run/copy prlimit --memlock="$2" setpriv --reuid 65534 --regid 65534 --clear-groups \
        bin/pando "${run[@]:1}" -host a,b --transport verbs --mpi bundled ./mpi_pattern all
}
limited low_memlock 65536
limited tight_memlock 360448

job check_network pando check --network --launcher local -host a,b --slower-by 100000 --pair-timeout 60
job check_low_memlock prlimit --memlock=65536 pando check

ip link add uncabled type veth
rdma link add "${driver}2" type "$driver" netdev uncabled
job check_one_port pando check

# That is both ends of the cable.
ip link set rdma1 down
PANDO_RDMA_DEVICE=${driver}1 job port_is_down "${run[@]}" -host a,b bundled_pattern ring
job check_no_port pando check
