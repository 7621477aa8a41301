# Hosts that lack Pando, or have another version.
load common
load deploy

@test "hosts get the daemon over noisy logins at any depth, once, and again if it is damaged" {
    in_bare_cluster --hosts 3 <<'END'
uninstall n1 n2
echo 'PATH=/nowhere; echo Welcome; printf "quota: 91%% used"; echo mail >&2' >>"$CLUSTER/home/.bashrc"
pando run -host n1,n2,n3 --fanout 1 sh -c 'echo $(uname -n) $(readlink /proc/$PPID/exe | grep -c ^/tmp/pando-cache-0/) ${LD_LIBRARY_PATH-none}'
pando run -host n1,n2,n3 -v true 2>log
echo $(grep -c 'sends the daemon' log) $(grep -c 'logs in to n1' log) $(grep -c 'logs in to n3' log)
on n1 sh -c 'printf x | dd of=$(echo /tmp/pando-cache-0/pando/*/libexec/pando/pandod) bs=1 seek=999 conv=notrunc status=none'
pando run -host n1 echo mended
on n1 sh -c 'stat -c %a /tmp/pando-cache-0; ls -A /tmp/pando-cache-0/pando | wc -l'
END
    deployed_and_printed 2 'n1 1 none' 'n2 1 none' 'n3 0 none' '0 2 1' mended 700 1
}

@test "a host with another protocol or release gets the daemon too, also from several jobs at once" {
    local version
    version=$(pando --version | grep -Eo '[0-9]+(\.[0-9]+)+')
    mkdir protocol release
    printf '#!/bin/sh\nhead -c 1 >/dev/null\necho "%s" >&2; exit 1\n' \
        'pando: this daemon speaks protocol 4, but its starter speaks protocol 99; install the same Pando on every host' >protocol/pandod
    LC_ALL=C sed "s/${version//./\\.}\\x00/${version//[0-9]/9}\\x00/g" "$STAGE/libexec/pando/pandod" >release/pandod
    chmod +x ./*/pandod
    in_bare_cluster --quick-login --hosts 3 <<'END'
on n1 mount --bind "$PWD/protocol" "$STAGE/libexec/pando"
on n2 mount --bind "$PWD/release" "$STAGE/libexec/pando"
pando run -host n1,n2 sh -c 'readlink /proc/$PPID/exe | cut -d / -f 3'
for job in 1 2 3; do pando run -host n3 --remote-prefix /none --cache "/tmp/it's mine" uname -n 2>>notices & done
wait
on n3 ls -A "/tmp/it's mine/pando-cache-0/pando" | wc -l
grep -v 'has copied itself' notices >&2 || true
END
    deployed_and_printed 1 pando-cache-0 pando-cache-0 n3 n3 n3 1
}

@test "the daemon's own libraries go with it, and reach neither logins nor ranks" {
    mkdir -p prefix/{lib/pando/mpi,extra} && cp -a "$STAGE"/{bin,libexec} prefix
    echo 'int extra;' | cc -x c -shared -fPIC -o prefix/extra/libextra.so -
    patchelf --add-needed libextra.so prefix/libexec/pando/pandod
    patchelf --set-rpath "$PWD/prefix/extra" prefix/libexec/pando/pandod
    printf '#!/bin/sh\necho "${LD_LIBRARY_PATH-none}" >>"%s/paths"\nexec ssh "$@"\n' "$PWD" >login && chmod +x login
    in_bare_cluster --quick-login --hosts 2 <<'END'
for host in n1 n2; do on $host mount -t tmpfs tmpfs "$PWD/prefix"; done
prefix/bin/pando run -host n1,n2 --fanout 1 --launcher-exec ./login sh -c \
    'echo ${LD_LIBRARY_PATH-none} $(grep -c -m 1 carried/libextra.so /proc/$PPID/maps)'
prefix/bin/pando cache -host n2 | grep -c 'Pando itself'
END
    deployed_and_printed 1 'none 1' 'none 1' 1
    same "$(xargs <paths)" 'none none none none'
}

@test "the root deploys for a parent that cannot log in, and the link may run over that login" {
    in_bare_cluster --hosts 2 <<'END'
uninstall n1 n2
on n1 mount --bind /bin/false /usr/bin/ssh
on n1 nft 'table inet wall { chain input { type filter hook input priority 0; tcp dport != 22 tcp flags syn reject with tcp reset; }; }'
pando run -host n1,n2 --fanout 1 wireup all
END
    deployed_and_printed 1 'ok 2'
}

@test "a booted tree deploys, check tells of it, and a cleared copy goes with its last daemon" {
    in_bare_cluster --quick-login --hosts 3 <<'END'
uninstall n2 n3
pando boot -host n1,n2,n3 --fanout 1
pando run bundled_hello | cut -c -4
pando cache -host n2 | grep -c 'Pando itself$'
pando cache -host n2 clear | grep -c 'goes with its last daemon'
pando run -host n2,n3 bundled_hello | cut -c -4
pando halt
eventually none_runs 'pandod|pando-keeper'
echo $(on n2 ls -A /tmp/pando-cache-0/pando | wc -l) $(on n3 ls -A /tmp/pando-cache-0/pando | wc -l)
pando check -host n2,n3 --network --remote-prefix /none --slower-by 1000000 >report
grep -Ec '^ok +version +n\[2-3\] .*a copy|^ok +data ' report
END
    deployed_and_printed 1 'ok 3' 1 1 'ok 2' '0 1' 2
}

@test "a host that can take no copy is named with the cause and the remedy, and keeps nothing" {
    cat >old.c <<'END'
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>
__attribute__((constructor)) static void refuse(void)
{
    if (strcmp(program_invocation_short_name, "pandod") == 0)
        _exit(0 < dprintf(2, "%s: libc.so.6: version `GLIBC_2.99' not found\n", program_invocation_name));
}
END
    cc -D_GNU_SOURCE -shared -fPIC -o old.so old.c
    cat >login <<END
#!/bin/sh
case \$1 in
n1) exec ssh n1 "exec linux32 \$3" ;;
n2) exec ssh n2 "LD_PRELOAD=$PWD/old.so exec \$3" ;;
*) exec ssh "\$@" ;;
esac
END
    chmod +x login
    in_bare_cluster --quick-login --hosts 7 <<'END'
uninstall n1 n2 n3 n4 n5 n6 n7
for host in n3 n7; do on $host mount -o remount,noexec /tmp; on $host mount -t tmpfs tmpfs /var/tmp; done
for folder in /var/tmp /dev/shm; do on n3 mount -o remount,noexec $folder; done
on n4 mount -o remount,size=256k /tmp
on n5 mount --bind /dev/null "$(command -v sha256sum)"
on n6 mkdir -m 755 /tmp/pando-cache-0
pando check -host 'n[1-5],n7' --launcher-exec ./login >report || echo $?
on n7 ls /var/tmp
for host in n2 n3 n4; do on $host find /tmp/pando-cache-0 -mindepth 2; done
pando run -host n7,n6 --fanout 1 --cache /tmp true 2>&1 | grep -c 'allows no execution'
pando run -host n6 --cache /tmp true
END
    same "$(xargs <out)" '1 pando-cache-0 1'
    failed 1 "cannot start a daemon on n6: it lacks Pando .*: /tmp/pando-cache-0 is not this user's alone; name another directory with --cache"
    problem() { grep -A 1 -E "^\*\*\* +version +$1" report | grep -Eq "^ +remedy: $2" || { cat report && false; }; }
    problem "n1 .*its processor is .*, not $(uname -m)" 'build Pando there'
    problem 'n2 .*its glibc [0-9.]* is too old' 'build Pando there'
    problem 'n3 .*/tmp/pando-cache-0 allows no execution, /var/tmp.*/dev/shm' 'name another directory'
    problem 'n4 .*No space left on device' 'make room'
    problem 'n5 .*no sha256sum' 'install coreutils'
    grep -Eq '^ok +version +n7 ' report
}

@test "a transfer that is cut off or garbled leaves no file" {
    cat >login <<'END'
#!/bin/sh
[ "$3" = /bin/sh ] || exec ssh "$@"
eval "$FILTER" | ssh "$@"
END
    chmod +x login
    in_bare_cluster --quick-login --hosts 1 <<'END'
uninstall n1
for filter in 'dd bs=4k count=40 status=none' "stdbuf -o0 tr '\\377' '\\376'"; do
    FILTER=$filter pando run -host n1 --launcher-exec ./login true 2>&1 | grep -c 'has not arrived intact'
    on n1 find /tmp/pando-cache-0 -mindepth 2
done
END
    printed 1 1
}

@test "a slow transfer may outlast the host's timeout" {
    cat >login <<'END'
#!/bin/bash
[[ $3 == /bin/sh ]] || exec ssh "$@"
exec ssh "$@" < <(for ((part = 0; part < 12; part++)); do dd bs=64k count=1 status=none && sleep 0.3; done; exec cat)
END
    chmod +x login
    in_bare_cluster --quick-login --hosts 1 <<<'uninstall n1; pando run -host n1 --host-timeout 3 --launcher-exec ./login uname -n'
    deployed_and_printed 1 n1
}

@test "deployed hosts fetch what binding, timing, the bundled MPI and libpmi need" {
    in_bare_cluster --quick-login --hosts 2 <<'END'
uninstall n1 n2
hide n1 "$(library_of "$STAGE/libexec/pando/binding.so" libhwloc)"
pando run -host n1:2 --bind-to hwthread --oversubscribe grep -c 'Cpus_allowed_list:.[0-9]*$' /proc/self/status
pando run -host n1,n2 --fanout 1 --timing bundled_hello 2>timing | cut -c -4
grep -c '^MPI_Init ' timing
pando run -host n1,n2 env bundled_hello | cut -c -4
pando run -host n1,n2 sh -c 'cd / && bundled_hello' | cut -c -4
printf '#!/bin/sh\nprogram=wireup\nexec $program all\n' >wrapper && chmod +x wrapper
pando run -host n1,n2 ./wrapper
for program in hello ompi_hello; do pando run -host n1,n2 --mpi bundled $program | cut -c -4; done
END
    deployed_and_printed 1 1 1 'ok 2' 1 'ok 2' 'ok 2' 'ok 2' 'ok 2' 'ok 2' || { cat timing && false; }
}

@test "MPICH and Open MPI run on deployed hosts, and spawn onto a dormant one" {
    in_bare_cluster --quick-login --hosts 3 <<'END'
uninstall n1 n2 n3
pando run -host n1,n2,n3:2 -n 1 -env HEIRLOOM kept ompi_dynamic spawn | cut -d : -f 1
pando run -host n1,n2 -env LD_PRELOAD "$STAGE/programs/mpich_finalize.so" hello | cut -c -4
library=$(library_of "$STAGE/programs/pmix_client" libpmix)
mkdir own && cp "$library" own && hide n1 "$library"
pando run -host n1,n2 -env LD_LIBRARY_PATH "$PWD/own" ompi_hello | cut -c -4
END
    deployed_and_printed 1 'ok 2' 'ok 2' 'child 0 of program 0 on n2' 'child '{1,2}' of program 1 on n3'
}

@test "under Slurm a second step deploys, for a job and a booted tree, and a refusal is named" {
    cat >job <<'END'
set -e
pando run --fanout 1 bundled_hello | cut -c -4
pando run -v -host n2,n3 true 2>&1 | grep -c 'sends the daemon' || true
on n3 rm -r /tmp/pando-cache-0
pando boot --fanout 1 && pando run -host n3 uname -n && pando halt
on n3 mount -t tmpfs -o noexec tmpfs /mnt
pando run --fanout 1 --cache /mnt/a true 2>&1 | grep -c '^pando: cannot start a daemon on n3.*allows no execution'
on n3 mount -t tmpfs -o size=64k tmpfs /mnt
pando boot --keep-going --cache /mnt/b 2>&1 | grep -c '^pando: cannot start a daemon on n3.*No space left'
pando run -host n2 uname -n && pando halt
END
    in_bare_cluster --quick-login --hosts 3 <<'END'
uninstall n2 n3
on n2 mount -t tmpfs tmpfs /mnt
mount --bind /bin/false /usr/bin/ssh
export -f on
"$TOP/tests/rigs/slurm" salloc -Q -N 3 bash job
END
    deployed_and_printed 2 'ok 3' 0 n3 1 1 n2
}

@test "LSF's tool deploys, and PBS's leave that to ssh or name the remedy" {
    in_bare_cluster --quick-login --hosts 2 <<'END'
uninstall n1 n2
"$TOP/tests/rigs/stand-in" lsf pando run --launcher lsf -host n1 uname -n
"$TOP/tests/rigs/stand-in" pbs bash -c 'pando run -host n2 uname -n
    pando run --launcher pbs -host n2 true 2>&1 | grep -c "install it there or give --launcher ssh"'
END
    deployed_and_printed 2 n1 n2 1
}
