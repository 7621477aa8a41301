# The bundled MPI and its channel.
noinst_LTLIBRARIES += libchannel.la
libchannel_la_SOURCES = \
	client/channel/channel.c client/channel/channel.h \
	client/channel/internal.h client/channel/network.c client/channel/outbox.c \
	client/channel/peers.c client/channel/progress.c client/channel/protocol.c \
	client/channel/recovery.c client/channel/transport.h \
	client/channel/ip.c client/channel/ip.h \
	client/channel/settings.c client/channel/settings.h \
	client/channel/shm/inbox.c client/channel/shm/inbox.h \
	client/channel/shm/shm.c client/channel/shm/shm.h \
	client/channel/tcp/dial.c client/channel/tcp/internal.h client/channel/tcp/listen.c \
	client/channel/tcp/stream.c \
	client/channel/tcp/tcp.c client/channel/tcp/tcp.h \
	client/channel/verbs/verbs.h

mpilib_LTLIBRARIES = libmpi.la libmpich.la
mpiinclude_HEADERS = client/mpi/mpi.h
libmpi_la_SOURCES = \
	client/mpi/bindings/attributes.c client/mpi/bindings/collectives.c \
	client/mpi/bindings/communicators.c client/mpi/bindings/completion.c \
	client/mpi/bindings/environment.c client/mpi/bindings/errors.c client/mpi/bindings/groups.c \
	client/mpi/bindings/internal.h client/mpi/bindings/objects.c \
	client/mpi/bindings/operations.c client/mpi/bindings/packing.c \
	client/mpi/bindings/point_to_point.c client/mpi/bindings/predefined_types.c \
	client/mpi/bindings/reductions.c client/mpi/bindings/requests.c client/mpi/bindings/status.c \
	client/mpi/bindings/topology.c client/mpi/bindings/type_constructors.c \
	client/mpi/bindings/types.c client/mpi/collective/all.c client/mpi/collective/collective.h \
	client/mpi/collective/reduce.c client/mpi/collective/rooted.c client/mpi/collective/round.c \
	client/mpi/collective/round.h client/mpi/collective/split.c client/mpi/core/data.c \
	client/mpi/core/data.h client/mpi/core/datatype.c client/mpi/core/datatype.h \
	client/mpi/core/grid.c client/mpi/core/grid.h client/mpi/core/group.c \
	client/mpi/core/group.h client/mpi/core/reduction.c client/mpi/core/reduction.h \
	client/mpi/core/send_buffer.c client/mpi/core/send_buffer.h client/mpi/core/subset.c \
	client/mpi/core/subset.h client/mpi/core/world.c client/mpi/core/world.h
libmpi_la_LIBADD = libchannel.la libpmiclient.la libbase.la
libmpi_la_LDFLAGS = $(AM_LDFLAGS) -version-info 12:0:0 \
	-Wl,--version-script=$(srcdir)/client/mpi/libmpi.map

libmpich_la_SOURCES = client/mpi/libmpich.c
libmpich_la_DEPENDENCIES = libmpi.la
libmpich_la_LDFLAGS = -version-info 12:0:0 -Xcompiler -nostdlib -Wl,-z,noseparate-code,-z,norelro \
	-Wl,--no-as-needed,.libs/libmpi.so,-rpath,'$$ORIGIN'

if WITH_RDMA
mpilib_LTLIBRARIES += channel-verbs.la
channel_verbs_la_SOURCES = \
	client/channel/verbs/connect.c client/channel/verbs/internal.h client/channel/verbs/memory.c \
	client/channel/verbs/port.c client/channel/verbs/queues.c client/channel/verbs/verbs.c \
	client/channel/verbs/faults.c client/channel/verbs/letters.c client/channel/verbs/letters.h \
	client/channel/verbs/reads.c client/channel/verbs/work.c
channel_verbs_la_LIBADD = client/channel/ip.lo libbase.la $(RDMA_LIBS)
channel_verbs_la_LDFLAGS = $(AM_LDFLAGS) -module -avoid-version \
	-export-symbols-regex '^pando_verbs_open$$'
endif
