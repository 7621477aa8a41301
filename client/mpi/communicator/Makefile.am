libmpicore_la_SOURCES += \
	client/mpi/core/attribute.c client/mpi/core/attribute.h client/mpi/core/comm.c \
	client/mpi/core/comm.h client/mpi/core/group.c client/mpi/core/group.h
