# The Fortran libraries. They are written in C, so they need no Fortran compiler.
abi_inputs += client/mpi/api/openmpi/objects.c
fortran_bindings = $(generated)/$(1)/fortran.lo $(generated)/$(1)/fortran_modules.lo
bindings += $(call fortran_bindings,mpich) $(call fortran_bindings,openmpi)

fortran_sources = \
	client/mpi/api/fortran/callbacks.c client/mpi/api/fortran/callbacks.h \
	client/mpi/api/fortran/frame.c client/mpi/api/fortran/frame.h \
	client/mpi/api/fortran/modules.h client/mpi/api/fortran/section.h
fortran_map = client/mpi/api/fortran/libmpifort.map
# A program calls few of the C library's functions, so they are bound lazily. That library is named
# by its file, since libtool would link again at installation, with an absolute run path.
fortran_ldflags = -Wl,-z,lazy,-z,relro,-z,noseparate-code,-rpath,'$$ORIGIN' \
	-Wl,--version-script=$(srcdir)/$(fortran_map)

mpilib_LTLIBRARIES += libmpifort.la
libmpi_la_SOURCES += client/mpi/api/fortran/describe.c client/mpi/api/fortran/private.c \
	client/mpi/api/fortran/private.h
libmpifort_la_SOURCES = $(fortran_sources) client/mpi/api/fortran/section.c \
	client/mpi/api/mpich/fortran_abi.c client/mpi/api/mpich/fortran_abi.h
libmpifort_la_CPPFLAGS = $(call abi_cppflags,mpich)
libmpifort_la_LIBADD = $(call fortran_bindings,mpich)
libmpifort_la_DEPENDENCIES = $(libmpifort_la_LIBADD) libmpi.la $(fortran_map)
libmpifort_la_LDFLAGS = $(fortran_ldflags) -version-info 12:0:0 -Wl,--no-as-needed,.libs/libmpi.so
EXTRA_libmpifort_la_SOURCES = $(fortran_map)

openmpilib_LTLIBRARIES += openmpi/libmpi_mpifh.la
openmpi_libmpi_la_SOURCES += client/mpi/api/fortran/private.c
openmpi_libmpi_mpifh_la_SOURCES = $(fortran_sources) client/mpi/api/openmpi/fortran_abi.h
openmpi_libmpi_mpifh_la_CPPFLAGS = $(call abi_cppflags,openmpi)
openmpi_libmpi_mpifh_la_LIBADD = $(call fortran_bindings,openmpi)
openmpi_libmpi_mpifh_la_DEPENDENCIES = $(openmpi_libmpi_mpifh_la_LIBADD) openmpi/libmpi.la \
	$(fortran_map)
openmpi_libmpi_mpifh_la_LDFLAGS = $(fortran_ldflags) -version-info 40:0:0 \
	-Wl,--no-as-needed,openmpi/.libs/libmpi.so
