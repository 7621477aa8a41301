libmpicore_la_SOURCES += \
	client/mpi/core/wait.c client/mpi/core/wait.h \
	client/mpi/core/progress.c client/mpi/core/progress.h \
	client/mpi/core/request.c client/mpi/core/request.h \
	client/mpi/core/status.h \
	client/mpi/core/thread.c client/mpi/core/thread.h \
	client/mpi/p2p/blocking.c \
	client/mpi/p2p/completion.c client/mpi/p2p/completion.h \
	client/mpi/p2p/generalized.c client/mpi/p2p/generalized.h \
	client/mpi/p2p/isendrecv.c \
	client/mpi/p2p/message.h \
	client/mpi/p2p/nonblocking.c \
	client/mpi/p2p/operation.c client/mpi/p2p/operation.h \
	client/mpi/p2p/p2p.h \
	client/mpi/p2p/partitioned.h \
	client/mpi/p2p/pool.c client/mpi/p2p/pool.h \
	client/mpi/p2p/precv.c \
	client/mpi/p2p/probe.c \
	client/mpi/p2p/psend.c \
	client/mpi/p2p/send_buffer.c client/mpi/p2p/send_buffer.h \
	client/mpi/p2p/stream.c client/mpi/p2p/stream.h
c_binding_sources += client/mpi/api/c/generalized.c client/mpi/api/c/generalized.h
mpi_tables += client/mpi/api/table/p2p.table client/mpi/api/table/request.table
