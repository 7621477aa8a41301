# What the checks in this folder share. Each keeps its work in build/NAME, so a second run is quick.
top=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
# shellcheck disable=SC2034 # the checks read it
jobs=${JOBS:-$(nproc)}
unset MAKEFLAGS MAKELEVEL

# Shows the command's output only if it fails.
quietly() {
    "$@" >log 2>&1 || { tail -n 60 log >&2 && exit 1; }
}

# Brings ./source up to date with the checkout. Files that are the same keep their times.
copy_source() {
    local file
    while IFS= read -rd '' file; do
        [[ ! -e $top/$file ]] || cmp -s "$top/$file" "source/$file" || (cd "$top" && cp --parents "$file" "$OLDPWD/source")
    done < <(mkdir -p source && git -C "$top" ls-files -z --cached --others --exclude-standard)
}

# passes NAME LINE COMMAND...: the command must succeed, and print a line that begins so.
passes() {
    quietly timeout 600 "${@:3}" </dev/null
    grep -q "^$2" log || { cat log >&2 && exit 1; }
    echo "ok - $1"
}
