# The bundled MPI with the standard ABI of MPI 5.0.
abis += standard
abi_inputs += client/mpi/api/standard/mpi.h.in client/mpi/api/standard/extensions.table
mpilib_LTLIBRARIES += libmpi_abi.la
mpiabiincludedir = $(mpiincludedir)/abi
mpiabiinclude_HEADERS = client/mpi/api/generated/standard/mpi.h

libmpi_abi_la_SOURCES = $(c_binding_sources) \
	client/mpi/api/standard/abi.c client/mpi/api/standard/abi.h
libmpi_abi_la_CPPFLAGS = $(call abi_cppflags,standard)
libmpi_abi_la_LIBADD = $(call abi_bindings,standard) $(core_libraries)
libmpi_abi_la_DEPENDENCIES = $(libmpi_abi_la_LIBADD) client/mpi/api/standard/libmpi_abi.map
libmpi_abi_la_LDFLAGS = $(AM_LDFLAGS) -version-info 1:0:0 \
	-Wl,--version-script=$(srcdir)/client/mpi/api/standard/libmpi_abi.map
EXTRA_libmpi_abi_la_SOURCES = client/mpi/api/standard/libmpi_abi.map
