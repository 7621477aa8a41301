# The bundled MPI.
mpilib_LTLIBRARIES = libmpi.la libmpich.la
mpiinclude_HEADERS = client/mpi/mpi.h
libmpi_la_SOURCES = \
	client/mpi/subset/bindings/attributes.c client/mpi/subset/bindings/collectives.c \
	client/mpi/subset/bindings/communicators.c client/mpi/subset/bindings/completion.c \
	client/mpi/subset/bindings/environment.c client/mpi/subset/bindings/errors.c client/mpi/subset/bindings/groups.c \
	client/mpi/subset/bindings/internal.h client/mpi/subset/bindings/objects.c \
	client/mpi/subset/bindings/operations.c client/mpi/subset/bindings/packing.c \
	client/mpi/subset/bindings/point_to_point.c client/mpi/subset/bindings/predefined_types.c \
	client/mpi/subset/bindings/reductions.c client/mpi/subset/bindings/requests.c client/mpi/subset/bindings/status.c \
	client/mpi/subset/bindings/topology.c client/mpi/subset/bindings/type_constructors.c \
	client/mpi/subset/bindings/types.c client/mpi/subset/collective/all.c client/mpi/subset/collective/collective.h \
	client/mpi/subset/collective/reduce.c client/mpi/subset/collective/rooted.c client/mpi/subset/collective/round.c \
	client/mpi/subset/collective/round.h client/mpi/subset/collective/split.c client/mpi/subset/core/data.c \
	client/mpi/subset/core/data.h client/mpi/subset/core/datatype.c client/mpi/subset/core/datatype.h \
	client/mpi/subset/core/grid.c client/mpi/subset/core/grid.h client/mpi/subset/core/group.c \
	client/mpi/subset/core/group.h client/mpi/subset/core/reduction.c client/mpi/subset/core/reduction.h \
	client/mpi/subset/core/send_buffer.c client/mpi/subset/core/send_buffer.h client/mpi/subset/core/subset.c \
	client/mpi/subset/core/subset.h client/mpi/subset/core/world.c client/mpi/subset/core/world.h
libmpi_la_LIBADD = libchannel.la libpmiclient.la libbase.la
libmpi_la_LDFLAGS = $(AM_LDFLAGS) -version-info 12:0:0 \
	-Wl,--version-script=$(srcdir)/client/mpi/libmpi.map

libmpich_la_SOURCES = client/mpi/libmpich.c
libmpich_la_DEPENDENCIES = libmpi.la
libmpich_la_LDFLAGS = -version-info 12:0:0 -Xcompiler -nostdlib -Wl,-z,noseparate-code,-z,norelro \
	-Wl,--no-as-needed,.libs/libmpi.so,-rpath,'$$ORIGIN'

noinst_LTLIBRARIES += libmpicore.la
libmpicore_la_SOURCES = \
	client/mpi/core/errhandler.h client/mpi/core/errors.h client/mpi/core/info.h \
	client/mpi/core/object.h client/mpi/core/session.h client/mpi/core/world.h
c_binding_sources = client/mpi/api/c/binding.h
mpi_tables =

include client/mpi/datatype/Makefile.am
include client/mpi/p2p/Makefile.am
include client/mpi/collective/Makefile.am
include client/mpi/communicator/Makefile.am
include client/mpi/dynamic/Makefile.am
include client/mpi/window/Makefile.am
include client/mpi/file/Makefile.am
include client/mpi/tool/Makefile.am
