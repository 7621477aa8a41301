# What the tests of `pando check --network` share. Their machine may be busy, so only gross faults count.
export GROSS=--slower-by=100000

# The rows that name a problem, as "CHECK HOSTS;" each.
problems() {
    sed -nE 's/^\*\*\*  (.{13})  ([^ ]+) .*/\1 \2;/p' out | xargs
}

has_row() {
    grep -Eq "^$1" out || { echo "no row matches: $1" && return 1; }
}
