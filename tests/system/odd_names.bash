# Names with every character that some shell treats specially.

ODD=$'a b\'c"d\\e!f$HOME`g`\n*?[h]{i,j};&|<>(#)~%s^=@\t\\\'\xc3\xa9\xff'

# Makes a prefix and a directory of that name, and `odd`, which runs one rank with it as an argument
# on the hosts that it is given. The rank prints "intact" if all three have reached it.
make_odd_job() {
    printf %s "$ODD" >name
    mkdir "$ODD" && cp -r "$STAGE/libexec" "$ODD"
    cat >check <<'END'
#!/bin/bash
name=$(<../name)
[[ $1 == "$name" && $PWD == */"$name" && $(readlink "/proc/$PPID/exe") == */"$name"/libexec/* ]] && echo intact
END
    cat >odd <<'END'
#!/bin/bash
name=$(<name)
exec pando run --remote-prefix "$PWD/$name" -wdir "$PWD/$name" "$@" "$PWD/check" "$name"
END
    chmod +x check odd
}
