libmpicore_la_SOURCES += \
	client/mpi/core/progress.c client/mpi/core/progress.h \
	client/mpi/core/request.c client/mpi/core/request.h \
	client/mpi/core/status.h \
	client/mpi/core/thread.c client/mpi/core/thread.h \
	client/mpi/p2p/p2p.h
