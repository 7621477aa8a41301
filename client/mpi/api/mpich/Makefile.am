# The bundled MPI with MPICH's ABI.
abis += mpich
abi_inputs += client/mpi/api/mpich/mpi.h.in client/mpi/api/mpich/extensions.table
mpilib_LTLIBRARIES += libmpi.la libmpich.la
mpiinclude_HEADERS = client/mpi/api/generated/mpich/mpi.h

libmpi_la_SOURCES = $(c_binding_sources) client/mpi/api/mpich/abi.c client/mpi/api/mpich/abi.h \
	client/mpi/api/c/closures.c client/mpi/api/c/closures.h \
	client/mpi/api/mpich/cxx.c client/mpi/api/mpich/cxx.h
libmpi_la_CPPFLAGS = $(call abi_cppflags,mpich)
libmpi_la_LIBADD = $(call abi_bindings,mpich) $(core_libraries)
libmpi_la_DEPENDENCIES = $(libmpi_la_LIBADD) client/mpi/api/mpich/libmpi.map
libmpi_la_LDFLAGS = $(AM_LDFLAGS) -version-info 12:0:0 \
	-Wl,--version-script=$(srcdir)/client/mpi/api/mpich/libmpi.map
EXTRA_libmpi_la_SOURCES = client/mpi/api/mpich/libmpi.map

libmpich_la_SOURCES = client/mpi/api/mpich/libmpich.c
libmpich_la_DEPENDENCIES = libmpi.la
libmpich_la_LDFLAGS = -version-info 12:0:0 -Xcompiler -nostdlib -Wl,-z,noseparate-code,-z,norelro \
	-Wl,--no-as-needed,.libs/libmpi.so,-rpath,'$$ORIGIN'

pando_ring_CPPFLAGS = $(call abi_cppflags,mpich)
