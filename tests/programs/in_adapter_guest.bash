# The jobs of adapters.bats, which all run in one boot. Each leaves NAME.out, NAME.err and NAME.status.
export PANDO_COUNTERS=1

job() {
    local name=$1
    shift
    timeout -k 5 "${DEADLINE:-120}" pando run --launcher local --host-timeout 120 \
        -genv LD_PRELOAD "$STAGE/programs/adapter.so" "$@" >"$name.out" 2>"$name.err" </dev/null
    echo $? >"$name.status"
}

scene=(on_two_devices rxe bundled_adapter_scenes)
brief=("${scene[@]}" bounce 8 4)

# These mostly wait.
ADAPTER=slow-subnet job slow_subnet -host a,b --transport verbs "${brief[@]}" &
ADAPTER=deaf PANDO_LINK_TIMEOUT=2 job deaf -host a,b "${brief[@]}" &

ADAPTER=broadcom job broadcom -host a,b "${scene[@]}" bounce 8 640
ADAPTER=no-srq job no_srq -host a,b on_two_devices rxe bundled_flow 2
ADAPTER=busy-subnet job busy_subnet -host a,b "${brief[@]}"
ADAPTER=no-route job no_route -host a,b "${brief[@]}"
ADAPTER=full ADAPTER_RANK=1 job full -host a,b,c "${brief[@]}"
ADAPTER=full job full_required -host a,b --transport verbs "${brief[@]}"
ADAPTER=linux-4.18,second-user,early-data PANDO_RDMA_TOS=106 job old_kernel -host a,b "${brief[@]}"
ADAPTER=bond ADAPTER_RANK=1 job bond -host a,b "${brief[@]}"
ADAPTER=refusing,forgetful ADAPTER_RANK=0 PANDO_RDMA_SHARED_RECEIVES=8 job forgetful -host a,b,c "${scene[@]}" bounce 8 800
ADAPTER=omni-path PANDO_RDMA_SHARED_RECEIVES=8 job stall -host 'n[1-8]' "${scene[@]}" stall

ADAPTER=management job management -host a,b bundled_adapter_scenes bounce 8 4
job twins -host a:3,b bundled_adapter_scenes bounce 8 4
PANDO_RDMA_DEVICE=rxe1,rxe0 job listed -host a,b:2 bundled_adapter_scenes bounce 8 4

job leave -host a,b --transport verbs "${scene[@]}" leave
job middle -host a,b "${scene[@]}" bounce 65536 4
job large -host a,b "${scene[@]}" bounce 6000000 1
wait

ip link set rdma1 down
job late_port -host a,b --transport verbs "${brief[@]}" &
until grep -qs 'the job waits' late_port.err || [[ -s late_port.status ]]; do sleep 0.1; done
ip link set rdma1 up
wait
