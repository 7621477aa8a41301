libmpicore_la_SOURCES += \
	client/mpi/file/access.c client/mpi/file/access.h \
	client/mpi/file/aggregator.c client/mpi/file/aggregator.h \
	client/mpi/file/agreement.c client/mpi/file/agreement.h \
	client/mpi/file/arbiter.c client/mpi/file/arbiter.h \
	client/mpi/file/chunk.c client/mpi/file/chunk.h \
	client/mpi/file/control.c \
	client/mpi/file/datarep.c client/mpi/file/datarep.h \
	client/mpi/file/exchange.c client/mpi/file/exchange.h \
	client/mpi/file/file.h \
	client/mpi/file/forms.c \
	client/mpi/file/hints.c client/mpi/file/hints.h \
	client/mpi/file/mount.c client/mpi/file/mount.h \
	client/mpi/file/open.c \
	client/mpi/file/operation.c client/mpi/file/operation.h \
	client/mpi/file/payload.c client/mpi/file/payload.h \
	client/mpi/file/pieces.c client/mpi/file/pieces.h \
	client/mpi/file/pointers.c \
	client/mpi/file/state.h \
	client/mpi/file/storage.c client/mpi/file/storage.h \
	client/mpi/file/view.c client/mpi/file/view.h
c_binding_sources += client/mpi/api/c/datarep.c client/mpi/api/c/datarep.h
mpi_tables += client/mpi/api/table/file.table
