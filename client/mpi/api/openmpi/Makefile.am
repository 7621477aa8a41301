# The bundled MPI with Open MPI's ABI. Its header is for the tests, and is not installed.
abis += openmpi
abi_inputs += client/mpi/api/openmpi/mpi.h.in client/mpi/api/openmpi/extensions.table
openmpilibdir = $(mpilibdir)/openmpi
openmpilib_LTLIBRARIES = openmpi/libmpi.la

# Open MPI 4.1 has the persistent collectives as extensions.
persistent_collectives = \
	Allgather Allgatherv Allreduce Alltoall Alltoallv Alltoallw Barrier Bcast Exscan Gather \
	Gatherv Neighbor_allgather Neighbor_allgatherv Neighbor_alltoall Neighbor_alltoallv \
	Neighbor_alltoallw Reduce Reduce_scatter Reduce_scatter_block Scan Scatter Scatterv
mpix_alias = -Wl,--defsym=MPIX_$(1)_init=PMPI_$(1)_init,--defsym=PMPIX_$(1)_init=PMPI_$(1)_init

openmpi_libmpi_la_SOURCES = $(c_binding_sources) client/mpi/api/openmpi/abi.c \
	client/mpi/api/openmpi/abi.h client/mpi/api/openmpi/objects.c \
	client/mpi/api/c/closures.c client/mpi/api/openmpi/cxx.c client/mpi/api/openmpi/cxx_keys.c \
	client/mpi/api/openmpi/extensions.c client/mpi/api/openmpi/extensions.h
openmpi_libmpi_la_CPPFLAGS = $(call abi_cppflags,openmpi)
openmpi_libmpi_la_LIBADD = $(call abi_bindings,openmpi) $(core_libraries)
openmpi_libmpi_la_DEPENDENCIES = $(openmpi_libmpi_la_LIBADD) client/mpi/api/openmpi/libmpi.map
openmpi_libmpi_la_LDFLAGS = $(AM_LDFLAGS) -version-info 40:0:0 \
	-Wl,--version-script=$(srcdir)/client/mpi/api/openmpi/libmpi.map \
	$(foreach name,$(persistent_collectives),$(call mpix_alias,$(name)))
EXTRA_openmpi_libmpi_la_SOURCES = client/mpi/api/openmpi/libmpi.map
