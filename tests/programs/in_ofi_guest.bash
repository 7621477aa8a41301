# The jobs of ofi_guest.bats. Each leaves NAME.out, NAME.err and NAME.status. $1 is the driver.
export PANDO_COUNTERS=1 PANDO_RDMA_DEVICE=${1}0 FI_PROVIDER=verbs
# With no POSE_AS, it only spares each rank the reading of the kernel's symbols.
preload=LD_PRELOAD=$STAGE/programs/posing_fabric.so

job() {
    local name=$1 status=0
    shift
    timeout -k 5 120 pando run --launcher local --host-timeout 120 --transport ofi -x "$preload" "$@" \
        >"$name.out" 2>"$name.err" </dev/null || status=$?
    echo $status >"$name.status"
}

job traffic -host a,b,c --on-demand-threshold 0 bundled_traffic 1 2 1000000
job windows -host a,b bundled_rma_access 12
