# What programs on their own MPI get from the daemon: the topology, a fair share of the processors,
# and word of when to yield.
load common

TOPOLOGY='. "$WIRE"; ask "cmd=get key=PMI_hwloc_xmlfile"; file=${reply#*value=}'
IDLING='echo "$PANDO_OWN_CORE ${MPIR_CVAR_CH4_PROGRESS_THROTTLE:--} ${I_MPI_WAIT_MODE:--} ${OMPI_MCA_mpi_yield_when_idle:--}"'

@test "a host's ranks get one topology, which hwloc reads and none can change" {
    launch -host a:3,b:2 -v bash -c "$TOPOLOGY"'; (: >"$file") 2>/dev/null || cp "$file" xml.$PMI_RANK'
    same "$status $(grep -c 'has discovered the topology' err)" '0 2'
    cmp xml.0 xml.2
    grep -q '<topology version="2' xml.4
    [[ -z $(ls /sys/bus/pci/devices) ]] || grep -q 'type="PCIDev"' xml.4
    launch --dry-run --report-bindings --topology xml.4 -n 1
    same "$status" 0
}

@test "the topology is the one that the job's own settings describe, also on a booted tree" {
    capture pando boot
    launch -n 2 -env HWLOC_SYNTHETIC 'package:3 pu:2' bash -c "$TOPOLOGY"'; grep -c "type=\"Package" "$file"'
    printed 3 3
    capture pando halt
    eventually nothing_is_left
}

@test "there is no discovery for a job that does not ask, a host's only rank, or one with another /proc" {
    launch -n 2 -v true
    same "$status $(grep -c topology err)" '0 0'
    launch -host a,b bash -c "$TOPOLOGY"'; echo "$reply"'
    printed 'cmd=get_result rc=-1 msg=not_found' 'cmd=get_result rc=-1 msg=not_found'
    in_cluster --hosts 0 <<<"pando run -n 2 unshare --pid --fork --mount-proc env WIRE=$WIRE bash -c '$TOPOLOGY; echo \$reply'"
    printed 'cmd=get_result rc=-1 msg=not_found' 'cmd=get_result rc=-1 msg=not_found'
}

@test "a discovery that hangs holds up no other request, and ends with the job" {
    mkfifo stuck
    launch -n 2 --bind-to none -env HWLOC_XMLFILE "$PWD/stuck" bash -c '. "$WIRE"
        ((PMI_RANK)) || ask "cmd=get key=PMI_hwloc_xmlfile"
        until pgrep -P $PPID -x pando-topology >/dev/null; do sleep 0.02; done
        ask cmd=get_appnum; echo "$reply"; exit 3'
    failed 3 'rank 1 .* exited with status 3'
    same "$(<out)" 'cmd=appnum rc=0 appnum=0'
}

@test "ranks that outnumber the cores are told to yield, unless the user has spoken" {
    local many=$(($(nproc) + 1))
    launch -n 1 --bind-to none sh -c "$IDLING"
    printed '1 - - -'
    launch -n $many sh -c "$IDLING"
    same "$status $(sort -u out)" '0 0 1 1 1'
    MPICH_CH4_PROGRESS_THROTTLE=0 I_MPI_WAIT_MODE=0 launch -n $many --mca mpi_yield_when_idle 0 \
        -genv PANDO_OWN_CORE 1 sh -c "$IDLING"
    same "$status $(sort -u out)" '0 1 - 0 0'
}

@test "ranks are told to sleep under the quota of a cgroup above their own" {
    needs_root 'make a cgroup'
    local top group file=cpu.cfs_quota_us quota=150000
    top=$(findmnt -nt cgroup -O cpu -o TARGET | head -n 1)
    [[ -n $top ]] || { top=$(findmnt -nt cgroup2 -o TARGET | head -n 1) file=cpu.max; }
    group=$top/pando-test-$$
    "${as_root[@]}" mkdir -p "$group/inner" || skip 'cgroups cannot be made here'
    if "${as_root[@]}" tee "$group/$file" <<<$quota; then
        capture bash -c '"${@:3}" tee "$1/inner/cgroup.procs" <<<$$ >/dev/null &&
            exec pando run --private -n 2 --bind-to none sh -c "$2"' - "$group" \
            "$IDLING"'; echo $MPIR_CVAR_ENABLE_HEAVY_YIELD' "${as_root[@]}" </dev/null
    fi
    eventually "${as_root[@]}" rmdir "$group/inner" "$group"
    [[ -e out ]] || skip 'there is no cpu controller here'
    printed '0 1 1 1' '0 1 1 1' 1 1
}

@test "on a busy machine each rank has a session, unless the user is nice" {
    (($(nice) == 0)) || skip 'the tests are run with nice'
    local many=$(($(nproc) + 1)) spinners=() script='ps -o sid= -p $$'
    for _ in 1 2 3; do
        timeout "$DEADLINE" sh -c 'echo >>spinning; while :; do :; done' 3>&- &
        spinners+=($!)
    done
    eventually has_lines 3 spinning
    launch -n $many sh -c "$script"
    kill "${spinners[@]}"
    same "$status $(sort -u out | wc -l)" "0 $many"
    capture nice pando run -n 2 sh -c "$script" </dev/null
    same "$status $(sort -u out | wc -l)" '0 1'
}
