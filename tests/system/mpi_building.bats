# The compiler wrappers, and the build systems that look for an MPI. Debian's MPICH and Open MPI are
# on the default paths meanwhile.
load common

PROJECT=$TOP/tests/programs/project
HEADERS=$STAGE/include/pando/mpi
MPI=$STAGE/lib/pando/mpi

# Copies the installation to a directory of that name, and points MPI at it.
move_to() {
    mkdir "$1"
    cp -a "$STAGE"/{bin,include,lib,libexec,share} "$1"
    MPI=$PWD/$1/lib/pando/mpi
}

answers() {
    capture "$MPI/bin/$2" "${@:3}"
    printed "$1"
}

builds_with() {
    capture "$PROJECT/check" "$MPI" "$1"
    same "$status" 0
}

@test "the wrappers answer in MPICH's words and in Open MPI's" {
    local link="-L$MPI -Wl,-rpath,$MPI" name dashes
    answers "cc -I$HEADERS $link -lmpi" mpicc -show
    answers "cc -I$HEADERS -c x.c" mpicc -show -c x.c
    answers "cc -I$HEADERS" mpicc -compile-info
    answers "cc -I$HEADERS $link -lmpi" mpicc -link-info
    answers "-I$HEADERS" mpicc -show-compile-info
    answers "$link -lmpi" mpicc -show-link-info
    for name in mpicxx mpic++ mpiCC; do
        answers "c++ -I$HEADERS x.cc $link -lmpi" $name x.cc -showme
    done
    for name in mpifort mpif77 mpif90; do
        answers "fc -I$HEADERS $link -lmpifort -lmpi" $name -fc=fc -show
    done
    for dashes in - --; do
        answers "-I$HEADERS" mpicc ${dashes}showme:compile
        answers "$link -lmpi" mpicc ${dashes}showme:link
        answers "$HEADERS" mpicc ${dashes}showme:incdirs
        answers "$MPI" mpicc ${dashes}showme:libdirs
        answers 'mpifort mpi' mpifort ${dashes}showme:libs
        answers "$(pando --version | sed s/p/P/)" mpicc ${dashes}showme:version
    done
    capture "$MPI/bin/mpicc" -showme:colour
    failed 1 "'-showme:colour' is no query"
    capture "$MPI/bin/mpicc" --cray-print-opts=cflags
    same "$status $(<out)" '1 '
}

@test "a question to the compiler links nothing, and any input does" {
    same "$("$MPI/bin/mpicc" --version)" "$(cc --version)"
    "$MPI/bin/mpicc" -O2 -v
    "$MPI/bin/mpicc" -xc - <"$PROJECT/in_c.c"
    "$MPI/bin/mpicc" -c "$PROJECT/in_c.c" && ar cr libmain.a in_c.o && rm a.out
    "$MPI/bin/mpicc" -L. -lmain -Xlinker -E
    launch -n 1 ./a.out
    printed 'c 1 Pando'
}

@test "a variable or an option chooses the compiler, which may have several words" {
    PANDO_CC=' ccache  gcc' answers 'ccache gcc' mpicc -showme:command
    PANDO_CC='' PANDO_CXX=other answers cc mpicc -showme:command
    PANDO_CXX=other answers other mpicxx -showme:command
    PANDO_FC=other answers other mpifort -showme:command
    PANDO_CXX=other answers clang++ mpicxx -cxx=clang++ -showme:command
    ln -s "$(type -P echo)" 'my cc'
    answers "-I$HEADERS -c x.c" mpicc '-cc=./my cc' -c x.c
    PANDO_CC=$MPI/bin/mpicc answers "$(cc -dumpversion)" mpicc -dumpversion
    capture "$MPI/bin/mpicc" -cc=absent x.c
    failed 1 'cannot run absent .PANDO_CC names'
}

@test "mpicc_abi, -mpi-abi and pkg-config build for the standard ABI" {
    "$MPI/bin/mpicc_abi" -o named "$PROJECT/in_c.c"
    "$MPI/bin/mpicxx" -mpi-abi -o flagged "$PROJECT/in_cxx.cc"
    # shellcheck disable=SC2046 # it prints several words
    cc -o packaged "$PROJECT/in_c.c" $(PKG_CONFIG_PATH=$MPI/lib/pkgconfig pkg-config --cflags --libs mpi-abi)
    same "$(readelf -d named flagged packaged | grep -o '\[libmpi.*\]' | uniq -c | xargs)" '3 [libmpi_abi.so.1]'
    launch -n 1 ./named : -n 1 ./flagged : -n 1 ./packaged
    printed 'c 3 Pando' 'cxx 3 Pando' 'c 3 Pando'
    capture "$MPI/bin/mpifort" -mpi-abi x.f90
    failed 1 'the standard ABI is only for C and C\+\+'
}

@test "what -show prints is a shell's command, wherever the installation has been moved" {
    move_to 'a "b", $c'
    eval "$("$MPI/bin/mpicc" -show -o 'my program' "$PROJECT/in_c.c")"
    [[ $(ldd 'my program') == *"$MPI/libmpi.so.12"* ]]
    capture "$MPI/bin/mpirun" -n 1 './my program'
    printed 'c 1 Pando'
    same "$(find "$MPI" -xtype l -o -lname '/*')" ''
}

@test "mpifort says when Pando has no Fortran" {
    move_to moved
    rm moved/include/pando/mpi/*.mod
    capture "$MPI/bin/mpifort" -showme:compile
    failed 1 'this Pando was built without Fortran'
}

@test "the module can be linked into a site's own, and unloads without a trace" {
    mkdir -p site/mpi && ln -s "$MPI/share/modulefiles/mpi/pando" site/mpi
    export MODULEPATH=$PWD/site
    local before=$PATH
    eval "$(modulecmd bash load mpi/pando)"
    same "$MPI_HOME $(command -v mpicc) $(pkg-config --variable=pcfiledir mpi-fort)" \
        "$MPI $MPI/bin/mpicc $MPI/lib/pkgconfig"
    eval "$(modulecmd bash unload mpi/pando)"
    same "$PATH ${MPI_HOME-unset}" "$before unset"
}

@test "CMake finds C, C++ and Fortran's three interfaces through MPI_HOME" {
    move_to 'with blank'
    builds_with cmake
}

@test "Meson finds all three languages through the module" {
    move_to 'with blank'
    builds_with meson
}

@test "Meson finds them through the wrappers too" {
    PKG_CONFIG=false builds_with meson
}

@test "Autoconf finds all three languages through the module" {
    builds_with autoconf
}
