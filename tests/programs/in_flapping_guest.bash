# The jobs of recovery.bats, which all run in one boot. Each leaves NAME.out, NAME.err and NAME.status.
export PANDO_COUNTERS=1 PANDO_RDMA_RETRY_COUNT=3 PANDO_RDMA_TIMEOUT=16

two=(on_two_devices rxe)

begin() {
    name=$1
    shift
    rm -f stop busy computing
    : >flowing
    { timeout -k 5 "${DEADLINE:-120}" pando run --launcher local --host-timeout 120 --transport verbs -host a,b "$@" \
        >"$name.out" 2>"$name.err" </dev/null; echo $? >"$name.status"; } &
}

await() {
    until "$@" || [[ -s $name.status ]]; do sleep 0.1; done
}

has_flowed() {
    [[ $(wc -l <flowing) -ge $1 ]]
}

flow_on() {
    await has_flowed $(($(wc -l <flowing) + 2))
}

finish() {
    touch stop
    wait
}

drop_packets() {
    nft 'add table inet cut; add chain inet cut in { type filter hook input priority 0; }; add rule inet cut in udp dport 4791' "$@" drop
}

begin flap "${two[@]}" bundled_flow 0
for _ in 1 2; do
    flow_on
    ip link set rdma1 down
    await grep -q 'went down' flap.err
    sleep 1.5 # the outage itself
    ip link set rdma1 up
done
flow_on
finish

begin window "${two[@]}" bundled_rma_scenes flow
flow_on
ip link set rdma1 down
await grep -q 'went down' window.err
sleep 1.5
ip link set rdma1 up
flow_on
finish

begin silent --on-demand-threshold 0 "${two[@]}" bundled_flow 0
flow_on
drop_packets
await grep -q 'still trying' silent.err
nft delete table inet cut
flow_on
finish

# The link breaks while the peer computes, and the peer goes on computing for three times the limit.
PANDO_LINK_TIMEOUT=3 begin busy "${two[@]}" bundled_flow 0
flow_on
touch busy
await test -s computing
ip link set rdma1 down
await grep -q 'went down' busy.err
ip link set rdma1 up
sleep 9
rm busy
flow_on
finish

begin dead_peer --keep-going "${two[@]}" sh -c 'echo $$ >pid.$PMI_RANK; exec bundled_flow 0'
flow_on
kill -KILL "$(<pid.1)"
wait

PANDO_LINK_TIMEOUT=2 begin stays_silent "${two[@]}" bundled_flow 0
flow_on
drop_packets
wait
nft delete table inet cut

# As where a switch has a smaller MTU: the connection manager's packets pass.
drop_packets meta length gt 800
PANDO_LINK_TIMEOUT=2 begin too_large "${two[@]}" bundled_flow 0
wait
nft delete table inet cut

PANDO_LINK_TIMEOUT=2 begin stays_down "${two[@]}" bundled_flow 0
flow_on
ip link set rdma1 down
wait
