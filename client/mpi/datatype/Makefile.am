libmpicore_la_SOURCES += \
	client/mpi/datatype/array.c client/mpi/datatype/array.h client/mpi/datatype/combiners.c \
	client/mpi/datatype/constructors.c client/mpi/datatype/constructors.h client/mpi/datatype/contents.c \
	client/mpi/datatype/contents.h client/mpi/datatype/cursor.c client/mpi/datatype/cursor.h \
	client/mpi/datatype/data.c client/mpi/datatype/data.h client/mpi/datatype/datarep.c \
	client/mpi/datatype/datatype.h client/mpi/datatype/external32.c client/mpi/datatype/external32.h \
	client/mpi/datatype/floats.h client/mpi/datatype/kernels.c client/mpi/datatype/kernels.h \
	client/mpi/datatype/numbers.h client/mpi/datatype/vector_loops.h \
	client/mpi/datatype/vectors.c client/mpi/datatype/vectors.h client/mpi/datatype/vectors_avx2.c \
	client/mpi/datatype/layout.c client/mpi/datatype/layout.h client/mpi/datatype/op.c client/mpi/datatype/op.h \
	client/mpi/datatype/packing.c client/mpi/datatype/packing.h client/mpi/datatype/parameterized.c \
	client/mpi/datatype/parameterized.h client/mpi/datatype/predefined.c client/mpi/datatype/predefined.h
c_binding_sources += client/mpi/api/c/datatypes.c client/mpi/api/c/datatypes.h
mpi_tables += client/mpi/api/table/datatypes.table client/mpi/api/table/operations.table
