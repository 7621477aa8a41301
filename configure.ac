AC_PREREQ([2.69])
AC_INIT([Pando], [0.2.0], [], [pando])
AC_CONFIG_SRCDIR([pm/daemon.c])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([build-aux/m4])
AM_INIT_AUTOMAKE([1.15 foreign subdir-objects -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
AM_PROG_AR
LT_INIT([disable-static])
AC_CHECK_FUNC([statx], [], [AC_MSG_ERROR([Pando needs Linux with glibc 2.28 or later])])
AC_SEARCH_LIBS([dlopen], [dl])

PKG_CHECK_MODULES([EVENT], [libevent_core >= 2.1.8])
PKG_CHECK_MODULES([SODIUM], [libsodium >= 1.0.14])
PKG_CHECK_MODULES([JANSSON], [jansson >= 2.11])
PKG_CHECK_MODULES([HWLOC], [hwloc >= 2.0])
PKG_CHECK_MODULES([MSGPACK], [msgpack-c], [], [PKG_CHECK_MODULES([MSGPACK], [msgpack >= 2.1])])
AC_CHECK_DECL([HASH_VALUE], [], [AC_MSG_ERROR([Pando needs uthash 2.0 or later, from uthash-dev or uthash-devel])],
              [#include <uthash.h>])

# Every daemon would pay to load these, and every host would need them.
AC_ARG_ENABLE([static-dependencies], [AS_HELP_STRING([--disable-static-dependencies],
              [link the shared libevent, libsodium, msgpack-c and Jansson even if there are static ones])])
DEPENDENCY_LIBS="$EVENT_LIBS $SODIUM_LIBS $MSGPACK_LIBS"
linkage=shared
AS_IF([test "$enable_static_dependencies" != no], [
    AC_MSG_CHECKING([for static libevent, libsodium and msgpack-c])
    shared_libs=$LIBS
    LIBS="$(echo " $DEPENDENCY_LIBS" | $SED 's/ -l\(\(event\|sodium\|msgpack\)[[^ ]]*\)/ -l:lib\1.a/g') $LIBS"
    AC_LINK_IFELSE([AC_LANG_PROGRAM([int event_base_new(void), sodium_init(void), msgpack_unpack(void);],
                                    [return event_base_new() + sodium_init() + msgpack_unpack();])],
                   [DEPENDENCY_LIBS=$LIBS linkage=static; AC_MSG_RESULT([yes])], [AC_MSG_RESULT([no])])
    LIBS=$shared_libs
    AC_CHECK_LIB([:libjansson.a], [json_object],
                 [JANSSON_LIBS=$(echo "$JANSSON_LIBS" | $SED 's/-ljansson/-l:libjansson.a/')], [], [$JANSSON_LIBS])])
AC_SUBST([DEPENDENCY_LIBS])

AC_ARG_WITH([rdma], [AS_HELP_STRING([--without-rdma], [leave out the verbs transport])])
rdma_core='librdmacm libibverbs >= 1.5.23' # the last number is rdma-core's own
AS_IF([test "$with_rdma" = yes], [PKG_CHECK_MODULES([RDMA], [$rdma_core])],
      [test "$with_rdma" != no],
      [PKG_CHECK_MODULES([RDMA], [$rdma_core], [with_rdma=yes], [with_rdma=missing])])
AM_CONDITIONAL([WITH_RDMA], [test "$with_rdma" = yes])
AC_ARG_WITH([ofi], [AS_HELP_STRING([--without-ofi], [leave out the libfabric transport])])
AS_IF([test "$with_ofi" = yes], [PKG_CHECK_MODULES([OFI], [libfabric >= 1.11])],
      [test "$with_ofi" != no],
      [PKG_CHECK_MODULES([OFI], [libfabric >= 1.11], [with_ofi=yes], [with_ofi=missing])])
AM_CONDITIONAL([WITH_OFI], [test "$with_ofi" = yes])
AC_ARG_WITH([pmix], [AS_HELP_STRING([--without-pmix], [leave out the PMIx server, and so Open MPI])])
AS_IF([test "$with_pmix" = yes], [PKG_CHECK_MODULES([PMIX], [pmix >= 3.2])],
      [test "$with_pmix" != no],
      [PKG_CHECK_MODULES([PMIX], [pmix >= 3.2], [with_pmix=yes], [with_pmix=missing])])
# Debian 11's pmix.pc names /usr, though the files are in a folder of their own.
AS_IF([test "$with_pmix" = yes && test -z "$PMIX_CFLAGS"],
      [pmix_home=$($PKG_CONFIG --variable=libdir pmix)/pmix2
       AS_IF([test ! -f "$($PKG_CONFIG --variable=includedir pmix)/pmix_server.h" &&
              test -f "$pmix_home/include/pmix_server.h"],
             [PMIX_CFLAGS=-I$pmix_home/include PMIX_LIBS="-L$pmix_home/lib $PMIX_LIBS"])])
AM_CONDITIONAL([WITH_PMIX], [test "$with_pmix" = yes])

# Not AC_PROG_FC, which would bring Fortran into libtool: the modules are compiled to no object.
AC_ARG_VAR([FC], [the gfortran that compiles the modules mpi and mpi_f08])
AC_ARG_ENABLE([fortran], [AS_HELP_STRING([--disable-fortran], [leave out the modules mpi and mpi_f08])])
AC_CHECK_TOOLS([FC], [gfortran], [gfortran])
have_fortran=no
AS_IF([test "$enable_fortran" != no], [
    AC_MSG_CHECKING([whether $FC is gfortran 8 or later])
    printf '%s\n' '#if !defined __GFORTRAN__ || __GNUC__ < 8' '#error' '#endif' end >conftest.F90
    AS_IF([$FC -fsyntax-only conftest.F90 >&AS_MESSAGE_LOG_FD 2>&1], [have_fortran=yes])
    rm -f conftest.F90
    AC_MSG_RESULT([$have_fortran])
    AS_IF([test "$enable_fortran $have_fortran" = "yes no"],
          [AC_MSG_ERROR([--enable-fortran needs gfortran 8 or later; set FC to it])])])
AM_CONDITIONAL([HAVE_FORTRAN], [test "$have_fortran" = yes])

PKG_CHECK_MODULES([CMOCKA], [cmocka], [have_cmocka=yes], [have_cmocka=no])
AM_CONDITIONAL([HAVE_CMOCKA], [test "$have_cmocka" = yes])
AM_CONDITIONAL([CAN_RUN_PANDO], [test "$cross_compiling" != yes])

# Callbacks have parameters that they do not use, and tables have rows that end early.
WARNINGS="-Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla"
WARNINGS="$WARNINGS -Wno-unused-parameter -Wno-missing-field-initializers -Wno-format-truncation"
AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat warnings as errors])])
AS_IF([test "$enable_werror" = yes], [WARNINGS="$WARNINGS -Werror"])
AC_SUBST([WARNINGS])

AC_ARG_ENABLE([sanitizers], [AS_HELP_STRING([--enable-sanitizers], [build with ASan and UBSan])])
AS_IF([test "$enable_sanitizers" = yes],
      [SANITIZERS="-fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer"])
AC_SUBST([SANITIZERS])

AC_CONFIG_FILES([Makefile client/pmi/pando-pmi.pc client/pmi2/pando-pmi2.pc])
AC_OUTPUT

found= left_out=
version_of() { $PKG_CONFIG --modversion "$@" 2>/dev/null | $SED 1q; }
# part NAME HAVE CHOICE DETAIL NEEDS COST
part() {
    AS_IF([test "$2" = yes], [AS_VAR_APPEND([found], ["$as_nl  $1: $4"])],
          [test "$3" = no], [AS_VAR_APPEND([left_out], ["$as_nl  $1, as asked.$as_nl      $6"])],
          [AS_VAR_APPEND([left_out], ["$as_nl  $1, for want of $5.$as_nl      $6"])])
}
part 'Libraries' yes '' "libevent $(version_of libevent_core), libsodium $(version_of libsodium), dnl
msgpack-c $({ version_of msgpack-c; version_of msgpack; } | $SED 1q) ($linkage)"
part 'JSON' yes '' "Jansson $(version_of jansson)"
part 'Binding' yes '' "hwloc $(version_of hwloc)"
part 'Kinds of core' "$($PKG_CONFIG --atleast-version=2.4 hwloc && echo yes)" '' 'through hwloc' 'hwloc 2.4 or later' \
    '--cpu-kind is refused.'
part 'The PMIx server' "$with_pmix" "$with_pmix" "OpenPMIx $(version_of pmix)" 'OpenPMIx 3.2 or later' \
    'Programs of Open MPI start only with --mpi bundled.'
part 'The verbs transport' "$with_rdma" "$with_rdma" "libibverbs $(version_of libibverbs)" 'rdma-core 23 or later' \
    'The bundled MPI does not use InfiniBand, RoCE or iWARP through verbs.'
part 'The libfabric transport' "$with_ofi" "$with_ofi" "libfabric $(version_of libfabric)" 'libfabric 1.11 or later' \
    'The bundled MPI does not use EFA, Slingshot or Omni-Path through libfabric.'
part 'Fortran modules' "$have_fortran" "$enable_fortran" "$FC $($FC -dumpfullversion 2>/dev/null)" 'gfortran 8 or later' \
    'mpifort does not work. Fortran binaries still run.'
part 'Manual pages' "$(test "$cross_compiling" = yes || echo yes)" '' 'from --help' 'a pando that runs on this machine' \
    'A cross build installs only the manual in Markdown.'
part 'Unit tests' "$have_cmocka" '' "cmocka $(version_of cmocka)" cmocka '"make check" does nothing.'
cat <<END

$PACKAGE_STRING for $host, to be installed in $prefix

Found:$found

Left out:${left_out:- nothing}
END
