libmpicore_la_SOURCES +=
libmpicore_la_SOURCES += client/mpi/collective/collective.h
