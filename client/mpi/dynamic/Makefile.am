libmpicore_la_SOURCES += \
	client/mpi/dynamic/connect.c client/mpi/dynamic/dynamic.h client/mpi/dynamic/internal.h \
	client/mpi/dynamic/join.c client/mpi/dynamic/names.c client/mpi/dynamic/port.c \
	client/mpi/dynamic/spawn.c client/mpi/dynamic/state.c \
	client/pmi/singleton.c client/pmi/singleton.h client/pmi/spawn.c
mpi_tables += client/mpi/api/table/processes.table
