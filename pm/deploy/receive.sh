#!/bin/sh
# Becomes the daemon on a host that lacks it. exchange.h has the dialogue. Before this text come:
#
#   "$@"            the directories that may hold the cache
#   pando_cache     the cache's name, less the user's number
#   pando_prefix    the deployment, within the cache
#   pando_files     a line for each of its files: SHA-256, size and name
#   pando_daemon    the daemon's name among those
#   pando_carried   its folder of libraries
#   pando_size      of all files together
#   pando_machine   the sender's processor, and pando_glibc its C library
# shellcheck disable=SC2154,SC2030,SC2031 # and each_file sets variables for the command that it runs

say() {
    printf '\n\001pando %s %s %s\n' "$1" "${SLURMD_NODENAME:--}" "$2" >&3
}

# srun stops feeding all its tasks if one leaves much unread.
refuse() {
    say refuses "$(printf '%.600s' "$1" | tr '\n' ' '); $2"
    [ "$step" ] || { read -r step && [ "$step" = files ] && head -c "$pando_size" >/dev/null; }
    exit 1
}

each_file() {
    printf '%s\n' "$pando_files" | {
        offset=1
        while read -r sum size name; do
            "$@" || exit
            offset=$((offset + size))
        done
    }
}

is_sound() {
    [ -f "$1/$name" ] && [ "$(sha256sum <"$1/$name")" = "$sum  -" ]
}

runs() {
    LD_LIBRARY_PATH=$1/$pando_carried "$1/$pando_daemon" --trial </dev/null 2>&1
}

is_private() {
    mkdir "$base" "$top" 2>/dev/null
    case $(stat -c '%u %A' "$top" 2>/dev/null) in
    "$user drwx--"[-S]---) return 0 ;;
    '') fault="$top cannot be made" && return 1 ;;
    esac
    fault="$top is not this user's alone"
    return 1
}

allows_execution() {
    fault="$top is full or read-only"
    mkdir -p "${prefix%/*}" && draft=$(mktemp -d "${prefix%/*}/.XXXXXXXX") || return
    if echo '#!/bin/sh' >"$draft/trial" && chmod u+x "$draft/trial"; then
        fault="$top allows no execution"
        "$draft/trial" </dev/null && return
    fi
    rm -rf "$draft"
    return 1
} 2>/dev/null

# Sets `answer` and `prefix`.
choose_place() {
    faults=
    for base; do
        top=$base/$pando_cache$user
        prefix=$top/$pando_prefix
        fault="$top has a colon in its name"
        if [ "$top" = "${top#*:}" ] && is_private; then
            answer=has
            each_file is_sound "$prefix" && runs "$prefix" >/dev/null && return
            answer=wants
            allows_execution && return
        fi
        faults="$faults${faults:+, }$fault"
    done
    refuse "no directory can hold it: $faults" 'name another directory with --cache'
}

cut_out() {
    mkdir -p "$draft/${name%/*}" &&
        tail -c "+$offset" </proc/self/fd/4 | head -c "$size" >"$draft/$name" &&
        chmod u+x "$draft/$name"
}

# A sound file stays, as another host may be running it over NFS.
publish() {
    mkdir -p "$prefix/${name%/*}" "$prefix/$pando_carried" || return
    ln "$draft/$name" "$prefix/$name" 2>/dev/null || is_sound "$prefix" ||
        mv -f "$draft/$name" "$prefix/$name"
}

refuse_for_room() {
    refuse "it cannot be written to $top: ${words##*: }" \
        'make room there, or name another directory with --cache'
}

# The files come as one, since `head` may read ahead. That has no name, so no kill leaves it behind.
receive() {
    words=$(head -c "$pando_size" | { cat 2>&1 >&4 || ! cat >/dev/null; }) || refuse_for_room
    draft=$(mktemp -d "${prefix%/*}/.XXXXXXXX" 2>&1) || { words=$draft draft= && refuse_for_room; }
    words=$(each_file cut_out 2>&1) || refuse_for_room
    each_file is_sound "$draft" ||
        refuse 'it has not arrived intact' 'see that the login passes its input on unchanged'
    words=$(runs "$draft") || case $words in
    *GLIBC_*)
        refuse "its $(getconf GNU_LIBC_VERSION) is too old for a Pando from glibc $pando_glibc" \
            "$install_it"
        ;;
    *) refuse "it does not run: ${words##*"$draft"/}" "$install_it" ;;
    esac
    words=$(each_file publish 2>&1) || refuse_for_room
}

# Prints "new" or "old", and the prefix.
deploy() {
    PATH=/usr/bin:/bin:$PATH
    export LC_ALL=C
    umask 077
    step=
    install_it='build Pando there, and install it at the same path or give --remote-prefix'
    for tool in sha256sum head tail mktemp stat; do
        command -v "$tool" >/dev/null || refuse "it has no $tool" 'install coreutils or Pando there'
    done
    [ "$(uname -m)" = "$pando_machine" ] ||
        refuse "its processor is $(uname -m), not $pando_machine" "$install_it"
    user=$(id -u) draft=
    trap '[ -z "$draft" ] || rm -rf "$draft"' EXIT
    trap 'exit 1' HUP INT TERM PIPE XFSZ
    choose_place "$@"
    if [ "$answer" = wants ]; then
        exec 4>>"$draft/trial" && : >"$draft/trial" && rm -rf "$draft"
    fi
    say "$answer"
    read -r step || exit
    case $answer.$step in
    wants.files) receive && say ready new && printf new ;;
    has.files) head -c "$pando_size" >/dev/null && say ready old && printf old ;;
    has.none) printf old ;;
    *) exit 1 ;;
    esac || exit
    printf '%s' "$prefix"
}

{ pando_prefix=$(deploy "$@") || exit; } 3>&1
pando_age=${pando_prefix%%/*} pando_prefix=/${pando_prefix#*/}
export LD_LIBRARY_PATH="$pando_prefix/$pando_carried${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
exec "$pando_prefix/$pando_daemon" --deployed "$pando_age"
