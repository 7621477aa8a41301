# Starts as many one-rank jobs as there are cores, all at once and as two users if it is root, with the
# options given. When all are running it prints each one's CPUs, and then the CPUs that are claimed.
set -eu
place=$(mktemp -d /dev/shm/pando-test.XXXXXX)
trap 'rm -rf "$place"' EXIT
cp -r "$STAGE"/{bin,libexec} "$place" && chmod -R a+rwX "$place" && cd "$place"
cores=$(lscpu --parse=core,socket | grep -v '^#' | sort -u | wc -l)
mkfifo -m 666 start stop
exec 7<>start 8<>stop

for ((job = 0; job < cores; job++)); do
    as=()
    ((EUID != 0 || job % 2 == 0)) || as=(setpriv --reuid 65534 --regid 65534 --clear-groups)
    { read -r _ <start && "${as[@]}" bin/pando run --private --stdin none "$@" sh -c \
        'awk "/^Cpus_allowed_list/ { print \$2 }" /proc/self/status; read -r _ <stop' >"cpus.$job"; } 7>&- 8>&- &
done
printf '\n%.0s' $(seq "$cores") >&7
until [[ $(cat cpus.* 2>/dev/null | wc -l) == "$cores" ]]; do sleep 0.05; done
sort -n cpus.* | xargs
sed -n 's/.* @pando-cpu-//p' /proc/net/unix | sort -n | xargs
printf '\n%.0s' $(seq "$cores") >&8
wait
