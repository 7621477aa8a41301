#!/bin/bash
# On the head of tests/rigs/cluster, during a job of one rank: waits until the jobs that it spawned
# are gone, and prints the descriptors, the files in /dev/shm and the bytes of heap that Pando holds.
# The last comes from heap_gauge.c.

pids() {
    pgrep -x "$1"
}

end=$((SECONDS + 30))
until (($(pids "${1:0:15}" | wc -l) == 1 && $(pids pando-pmix | wc -l) <= 1)); do
    ((SECONDS < end)) || exit 1
    sleep 0.05
done
# A round trip through every daemon, after which each has dropped the jobs that are over.
pando ping -c 2 >/dev/null

for pid in $(pids 'pando|pandod|pando-pmix'); do
    descriptors=("/proc/$pid/fd/"*)
    ((held += ${#descriptors[@]}))
    ((heap += 10#$(sed -zn 's/^HEAP_IN_USE=//p' "/proc/$pid/environ" | tr -d '\0')))
done
for host in n1 n2; do
    ((files += $(find "/proc/$(<"$CLUSTER/$host.pid")/root/dev/shm" -mindepth 1 -maxdepth 1 | wc -l)))
done
echo "$held $files $heap"
