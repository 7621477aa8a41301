# The checks that keep the source in shape.
load common

# Edits a copy of the source, and runs the check of the wire format on that.
check_format_after() {
    rm -rf copy && mkdir copy && cp -r "$TOP"/{common,kvs,launcher,pm} copy
    sed -i "$2" "copy/$1"
    ! cmp -s "$TOP/$1" "copy/$1" || { echo "the edit changed nothing: $2" && return 1; }
    capture "$TOP/tests/wire-format" copy
}

asks_for_a_new_version() {
    check_format_after "$@"
    same "$status $(grep -c 'raise PROTOCOL_VERSION' err)" '1 1'
}

@test "the wire format is that of PROTOCOL_VERSION" {
    capture "$TOP/tests/wire-format"
    same "$status $(<err)" '0 '
}

@test "a changed field, number or enum asks for a new version, and a changed comment does not" {
    asks_for_a_new_version kvs/messages.h '/codec_u32(codec, &self->end)/d'
    asks_for_a_new_version common/wire/protocol.h 's/MSG_KEEP = 4/MSG_KEEP = 31/'
    asks_for_a_new_version common/wire/findings.h '/^ *ACTIVITY_NO_ANSWER,/{h;d}; /^ *ACTIVITY_LOST,/G'
    check_format_after common/wire/protocol.h 's/MSG_KEEP = 4/MSG_KEEP/'
    same "$status $(grep -c 'MSG_KEEP needs a number' err)" '1 1'
    check_format_after kvs/messages.h 's/at the root/there/'
    same "$status" 0
}

@test "a circle of includes is found, also through a subfolder or a parent's own files" {
    mkdir -p a/x/deep a/y b
    echo '#include "a/y/y.h"' >a/x/x.h
    echo '#include "b/b.h"' >a/y/y.h
    echo '#include "x/x.h"' >a/main.c
    touch a/a.h a/x/deep/deep.h b/b.h
    capture "$TOP/scripts/include-circles" a/main.c a/x/x.h a/y/y.h
    same "$status $(<err)" '0 '
    local header
    for header in a/x/deep/deep.h a/a.h; do
        echo "#include \"$header\"" >a/y/y.c
        capture "$TOP/scripts/include-circles" a/main.c a/x/x.h a/y/y.[ch]
        same "$status $(grep -c "a/y/y.c includes $header\|a/x/x.h includes a/y/y.h" err)" '1 2'
    done
}
