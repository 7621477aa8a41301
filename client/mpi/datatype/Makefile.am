libmpicore_la_SOURCES += \
	client/mpi/datatype/cursor.h client/mpi/datatype/data.h client/mpi/datatype/datatype.h \
	client/mpi/datatype/external32.h client/mpi/datatype/op.h client/mpi/datatype/predefined.h
