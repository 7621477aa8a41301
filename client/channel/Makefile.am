# The channel of the bundled MPI. engine/ uses the transports, and both use this folder's headers.
noinst_LTLIBRARIES += libchannel.la
libchannel_la_SOURCES = \
	client/channel/channel.h client/channel/process.h client/channel/transfer.h \
	client/channel/transport.h \
	client/channel/engine/active.c client/channel/engine/channel.c \
	client/channel/engine/contact.c client/channel/engine/contact.h \
	client/channel/engine/foreign.c client/channel/engine/goodbye.c \
	client/channel/engine/internal.h client/channel/engine/memory.c \
	client/channel/engine/matching.c client/channel/engine/matching.h \
	client/channel/engine/queue_table.c client/channel/engine/queue_table.h \
	client/channel/engine/network.c client/channel/engine/outbox.c \
	client/channel/engine/note.c \
	client/channel/engine/peers.c client/channel/engine/progress.c \
	client/channel/engine/flow.c client/channel/engine/rendezvous.c client/channel/engine/segments.c \
	client/channel/engine/protocol.c client/channel/engine/recovery.c client/channel/engine/counter_wait.c \
	client/channel/ip.c client/channel/ip.h \
	client/channel/port_description.h client/channel/tcp/describe.c client/channel/engine/inspect.c \
	client/channel/settings.c client/channel/settings.h \
	client/channel/shm/cells.c client/channel/shm/cells.h \
	client/channel/shm/doorbell.c client/channel/shm/doorbell.h \
	client/channel/shm/inbox.c client/channel/shm/inbox.h \
	client/channel/shm/internal.h client/channel/shm/single_copy.c \
	client/channel/shm/shm.c client/channel/shm/shm.h \
	client/channel/tcp/dial.c client/channel/tcp/internal.h client/channel/tcp/listen.c \
	client/channel/tcp/stream.c \
	client/channel/tcp/tcp.c client/channel/tcp/tcp.h \
	client/channel/counters.h client/channel/engine/counters.c \
	client/channel/ofi/ofi.h client/channel/verbs/verbs.h

if WITH_RDMA
mpilib_LTLIBRARIES += channel-verbs.la
channel_verbs_la_SOURCES = \
	client/channel/verbs/connect.c client/channel/verbs/internal.h client/channel/verbs/memory.c \
	client/channel/verbs/port.c client/channel/verbs/queues.c client/channel/verbs/verbs.c \
	client/channel/verbs/faults.c client/channel/verbs/retransmit.c client/channel/verbs/retransmit.h \
	client/channel/verbs/access.c client/channel/verbs/complete.c client/channel/verbs/send.c \
	client/channel/port_choice.c client/channel/port_choice.h \
	client/channel/verbs/queue_pair.c client/channel/verbs/receives.c
channel_verbs_la_LIBADD = client/channel/ip.lo libbase.la $(RDMA_LIBS)
channel_verbs_la_LDFLAGS = $(AM_LDFLAGS) -module -avoid-version \
	-export-symbols-regex '^pando_verbs_open$$'
endif

if WITH_OFI
mpilib_LTLIBRARIES += channel-ofi.la
channel_ofi_la_SOURCES = \
	client/channel/ofi/access.c client/channel/ofi/faults.c client/channel/ofi/frames.c \
	client/channel/ofi/internal.h client/channel/ofi/isolation.c client/channel/ofi/links.c \
	client/channel/ofi/memory.c client/channel/ofi/ofi.c client/channel/ofi/progress.c \
	client/channel/ofi/provider.c client/channel/ofi/stream.c client/channel/port_choice.c
channel_ofi_la_CFLAGS = $(AM_CFLAGS) $(OFI_CFLAGS)
channel_ofi_la_LIBADD = client/channel/ip.lo libbase.la $(OFI_LIBS)
channel_ofi_la_LDFLAGS = $(AM_LDFLAGS) -module -avoid-version \
	-export-symbols-regex '^pando_ofi_open$$'
endif
