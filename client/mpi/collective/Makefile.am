libmpicore_la_SOURCES += \
	client/mpi/collective/algorithm.c client/mpi/collective/algorithm.h \
	client/mpi/collective/allgather.c client/mpi/collective/alltoall.c \
	client/mpi/collective/calls.c client/mpi/collective/calls.h \
	client/mpi/collective/collective.h client/mpi/collective/engine.c \
	client/mpi/collective/reduce.c client/mpi/collective/rooted.c \
	client/mpi/collective/schedule.c client/mpi/collective/schedule.h \
	client/mpi/collective/tally.h
mpi_tables += client/mpi/api/table/collective.table
