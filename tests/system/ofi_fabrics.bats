# How libfabric's provider and device are chosen, what keeps jobs apart there, and links that fail.
load common
load chapters
load ofi

devices() {
    sed -nE 's/^pando-counters rank=([0-9]+) .* device=([^ ]*).*/\1 \2/p' err | sort -n | cut -d ' ' -f 2 | xargs
}

# For scripts in the cluster: makes this host's sysfs show a device of efa, hfi1 or cxi.
show_device() {
    mount -t tmpfs none /sys/class
    if [[ $1 == cxi ]]; then
        mkdir -p /sys/class/cxi/cxi0
    else
        mkdir -p /sys/class/infiniband/fake0/device
        ln -s "../../bus/pci/drivers/$1" /sys/class/infiniband/fake0/device/driver
    fi
}

@test "senders that outrun a receiver wait for room, for more frames than a sequence counts" {
    chapter_passes 3 posing_as efa -host a,b,c bundled_pattern flood
    chapter_passes 1200 posing_as cxi -host a,b bundled_flow 1200
}

@test "a host's ranks take its devices in turn, or those that are named" {
    export PANDO_COUNTERS=1
    posing_as efa -host a:3,b bundled_pattern ring
    same "$status $(devices)" '0 rdmap0s6-rdm rdmap0s7-rdm rdmap0s6-rdm rdmap0s6-rdm'
    PANDO_RDMA_DEVICE=rdmap0s7 posing_as efa -host a,b bundled_pattern ring
    same "$status $(devices)" '0 rdmap0s7-rdm rdmap0s7-rdm'
    PANDO_RDMA_DEVICE=absent0 posing_as efa -host a,b bundled_pattern ring
    failed 1 'rank . on .: MPI_Init: --transport ofi: libfabric .* has no provider with a usable device named absent0'
}

@test "on Slingshot each host uses its own services, and not those of the launch host" {
    in_cluster --hosts 2 <<END
echo 'export SLINGSHOT_VNIS=77,78 SLINGSHOT_DEVICES=cxi1,cxi3 SLINGSHOT_SVC_IDS=11,13' >>"\$CLUSTER/home/.bashrc"
export SLINGSHOT_VNIS=5 SLINGSHOT_DEVICES=cxi0 SLINGSHOT_SVC_IDS=1 SLINGSHOT_TCS=0x0a
pando run -host n1,n2 sh -c 'echo \$SLINGSHOT_VNIS \$SLINGSHOT_TCS'
PANDO_COUNTERS=1 pando run -host n1 sh -c 'exec pando run --launcher local -host a:2,b --transport ofi -x $POSING -x POSE_AS=cxi bundled_pattern ring 2>err.\$PMI_RANK'
END
    same "$status $(xargs <out)" '0 77,78 77,78 ok 3'
    cp err.0 err
    same "$(devices)" 'cxi1 cxi3 cxi1'
    SLINGSHOT_VNIS=5 SLINGSHOT_DEVICES=cxi0,cxi1 SLINGSHOT_SVC_IDS=10 PANDO_RDMA_DEVICE=cxi1 \
        launch -n 1 env "$POSING" POSE_AS=cxi PANDO_TRANSPORT=ofi bundled_process_scenes serve work
    failed 1 '.*--transport ofi: item 2 of SLINGSHOT_SVC_IDS: expected a whole number'
}

@test "on Omni-Path a job shares its key with those that it spawns, and with no other" {
    posing_as opx -host a,b:2 -n 1 bundled_process_scenes spawn bundled_process_scenes child
    printed '1 of 3 on Pando' '2 of 3 on Pando'
    launch -host a,b printenv FI_OPX_UUID
    mv out first
    launch -host a,b printenv FI_OPX_UUID
    same "$(sort -u first | wc -l) $(sort -u first out | wc -l)" '1 2'
    posing_as opx -host a,b sh -c 'FI_OPX_UUID=$PMI_RANK exec bundled_pattern ring'
    failed 1 '.*cannot reach rank . on .: it has another libfabric provider, FI_OPX_UUID or SLINGSHOT_VNIS$'
}

@test "auto takes libfabric where sysfs shows its hardware, and otherwise never loads it" {
    in_cluster --hosts 1 <<END
$(declare -f show_device)
run() { PANDO_COUNTERS=1 pando run --launcher local -host a,b,c -x $POSING "\${@:2}" bundled_pattern ring 2>"\$1"; }
LD_DEBUG=files LD_DEBUG_OUTPUT=loaded run none
show_device efa && run efa -x POSE_AS=efa
run absent
PANDO_LINK_TIMEOUT=0.5 run mute -x POSE_AS=efa -x POSE_MUTE_AFTER=0
show_device cxi && run cxi -x POSE_AS=cxi
show_device hfi1 && run opx -x POSE_AS=opx
END
    same "$status $(sort -u out)" '0 ok 3'
    same "$(cat loaded.* | grep -c 'calling init: .*libmpi') $(cat loaded.* | grep -c libfabric)" '3 0'
    local name
    for name in efa cxi opx; do
        same "$(grep -c " provider=$name " $name) $(counter tcp_sent $name) $(grep -c '^pando: ' $name)" '3 0 0'
    done
    cp absent err
    failed 0 '.*cannot use EFA: libfabric .* has no efa, cxi or opx provider .*; using TCP instead'
    grep -q '^pando: .*cannot reach rank . on .: over efa device rdmap0s6-rdm: it does not answer; using TCP instead' mute
    same "$(counter tcp_sent absent) $(counter tcp_sent mute) $(counter ofi_sent mute)" '4 4 0'
}

@test "a link that fails or falls silent ends the job with host, rank and cause" {
    POSE_FAIL_AFTER=50 posing_as efa -host a,b bundled_pattern stream
    failed 1 'rank . on .: MPI_Sendrecv: lost the connection to rank . on .: over efa device .*: No route to host'
    POSE_MUTE_AFTER=50 PANDO_LINK_TIMEOUT=0.5 posing_as opx -host a,b bundled_pattern stream
    failed 1 'rank . on .: MPI_Sendrecv: lost the connection to rank . on .: over opx .*PANDO_LINK_TIMEOUT.*that rank is alive'
    POSE_LOSS=1 PANDO_LINK_TIMEOUT=0.5 posing_as cxi -host a,b bundled_pattern stream
    failed 1 'rank . on .: MPI_Sendrecv: lost the connection to rank . on .: over cxi .*: the provider has lost a packet'
}

# In hundredths of a second.
cpu_time_of() {
    awk '{ print $14 + $15 }' "/proc/$1/stat"
}

@test "a peer that computes is no fault, and the rank that waits for it leaves its core free" {
    local how before
    for how in FI_PROVIDER=tcp POSE_AS=opx; do
        rm -f stop computing flowing
        touch busy
        PANDO_LINK_TIMEOUT=0.5 begin --transport ofi -host a,b -x "$POSING" -x $how \
            sh -c 'echo $$ >pid.$PMI_RANK; PANDO_OWN_CORE=1 exec bundled_flow 0'
        eventually has_lines 1 computing
        before=$(cpu_time_of "$(<pid.0)")
        sleep 1.5
        (($(cpu_time_of "$(<pid.0)") - before < 15))
        rm busy && touch stop
        finish
        same "$status $(<err)" '0 '
    done
}

@test "a death in one job ends the job that is connected to it" {
    export FI_PROVIDER=tcp PANDO_TRANSPORT=ofi
    OUT=served begin -host a,b bundled_process_scenes serve wait
    eventually test -e port
    mv err server.err && touch go
    launch -host c,d bundled_process_scenes call die
    failed 137 'rank 1 on d was killed by SIGKILL'
    finish
    mv server.err err
    failed 1 'rank . on [ab]: .*rank . of another job on [cd]: over tcp'
}

@test "an Omni-Path device is chosen by its name in sysfs" {
    PANDO_RDMA_DEVICE=hfi1_1 PANDO_COUNTERS=1 posing_as opx -host a,b bundled_pattern ring
    same "$status $(counter device)" '0 ib1'
}
