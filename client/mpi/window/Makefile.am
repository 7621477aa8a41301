libmpicore_la_SOURCES += \
	client/mpi/window/access.c client/mpi/window/active.c client/mpi/window/direct.c \
	client/mpi/window/epoch.c client/mpi/window/hints.c client/mpi/window/internal.h \
	client/mpi/window/lock.c client/mpi/window/memory.c client/mpi/window/message.h \
	client/mpi/window/operation.c client/mpi/window/passive.c client/mpi/window/segment.c \
	client/mpi/window/serve.c client/mpi/window/stripes.c client/mpi/window/target.c \
	client/mpi/window/window.c client/mpi/window/window.h
mpi_tables += client/mpi/api/table/window.table
