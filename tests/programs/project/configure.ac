AC_INIT([languages], [1])
m4_foreach([language], [[C], [C++], [Fortran 77], [Fortran]],
           [AC_LANG(language) AX_MPI([], [AC_MSG_ERROR([no MPI for ]language)])])
AC_CONFIG_FILES([Makefile])
AC_OUTPUT
