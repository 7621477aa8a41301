libmpicore_la_SOURCES += \
	client/mpi/collective/algorithm.c client/mpi/collective/algorithm.h \
	client/mpi/collective/allgather.c client/mpi/collective/alltoall.c \
	client/mpi/collective/board.c client/mpi/collective/board.h \
	client/mpi/collective/calls.c client/mpi/collective/calls.h \
	client/mpi/collective/chain.c client/mpi/collective/collective.h \
	client/mpi/collective/direct.h client/mpi/collective/direct_moves.c \
	client/mpi/collective/direct_reduce.c client/mpi/collective/engine.c \
	client/mpi/collective/fold.c client/mpi/collective/fold.h \
	client/mpi/collective/reduce.c client/mpi/collective/rooted.c \
	client/mpi/collective/schedule.c client/mpi/collective/schedule.h \
	client/mpi/collective/stream_copy.h \
	client/mpi/collective/tally.h client/mpi/collective/team.c \
	client/mpi/collective/team.h client/mpi/collective/thresholds.h
mpi_tables += client/mpi/api/table/collective.table
