# The man pages and bash completion, as they are installed.
load common

# Prints what Tab offers at the end of this command line.
offers() {
    bash -c '. "$1"; COMP_LINE=$2; read -ra COMP_WORDS <<<"${2//:/ : }."; COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
        COMP_WORDS[-1]=${COMP_WORDS[-1]%.}
        _pando pando "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[*]}"' - \
        "$STAGE/share/bash-completion/completions/pando" "$1"
}

@test "every command has a page that formats without warnings, and has each of its options" {
    local command option
    groff -man -ww -z "$STAGE/share/man/man1/pando.1" 2>warnings
    for command in $(offers 'pando ' | sed 's/--[a-z]*//g'); do
        groff -man -ww -Tascii -P-cbou -rHY=0 "$STAGE/share/man/man1/pando-$command.1" >page 2>>warnings
        grep -Eq "^ +pando-$command - [a-z]" page
        for option in $(pando "$command" --help | grep -oE '^  -[-a-zA-Z]+'); do
            grep -Eq -- "^ +$option\b" page
        done
        echo "$command" >>commands
    done
    same "$(<warnings) $(wc -l <commands)" ' 14'
}

@test "the man pages name every setting of the bundled MPI, and the variables of the commands" {
    local name
    for name in $(grep -o '^| `PANDO_[A-Z_]*' "$TOP/docs/mpi.md" | tr -d '|`') \
        PANDO_{TREE,TMPDIR,CACHE,CACHE_LIMIT,STAGE,CC,CXX,FC}; do
        grep -qw "$name" "$STAGE"/share/man/man1/pando{,-run}.1 || { echo "no $name" && false; }
    done
}

@test "every option in a command's help is completed" {
    local command option offered
    for command in $(offers 'pando ' | sed 's/--[a-z]*//g'); do
        offered=" $(offers "pando $command -") "
        for option in $(pando "$command" --help | grep -oE '^  -[-a-zA-Z]+[=:]?'); do
            [[ $offered == *" $option "* ]] || { echo "no $command $option" && false; }
        done
    done
    same "$(offers 'pando boot --a') $(offers 'pando halt --d') $(offers 'pando run --wa')" \
        '--add --add-host --add-hostfile --drain --wait'
    same "$(offers 'pando cache -host a c')" clear
}

@test "the whole manual is installed, and its links lead somewhere" {
    diff -r "$TOP/docs" "$STAGE/share/doc/pando/docs"
    python3 - "$STAGE/share/doc/pando" <<'END'
import pathlib, re, sys
for page in pathlib.Path(sys.argv[1]).rglob("*.md"):
    for name, anchor in re.findall(r"\]\((?!LICENSE)([\w./]*)#?([\w-]*)\)", page.read_text()):
        headings = re.findall(r"(?m)^#+ (.*)", (page.parent / (name or page.name)).read_text())
        assert not anchor or anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings], (page, anchor)
END
}

@test "commands, options and their values are completed, but not a program's own arguments" {
    mkdir work && touch worse
    same "$(offers 'pando st') $(offers 'pando l') $(offers 'pando log --s')" 'status log --steps'
    same "$(offers 'pando run -host a:2 -env A B --timi')" '--timing --timing-json'
    same "$(offers 'pando run --launcher s')" 'sge slurm ssh'
    same "$(offers 'pando run -perhost 2 --bynode --ntasks-per-n')" --ntasks-per-node
    same "$(offers 'pando run -wdir wor')" work
    same "$(offers 'pando run -n 4 wireup-w')" wireup-wire
    same "$(offers 'pando bench --ru') $(offers 'pando bench --fan')" '--runs --fanout'
    same "$(offers 'pando run -n 4 ./app --timi')" ''
}
