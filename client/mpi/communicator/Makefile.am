libmpicore_la_SOURCES += \
	client/mpi/core/attribute.c client/mpi/core/attribute.h client/mpi/core/comm.c \
	client/mpi/core/comm.h client/mpi/core/group.c client/mpi/core/group.h \
	client/mpi/communicator/cartesian.c client/mpi/communicator/communicator.c \
	client/mpi/communicator/communicator.h client/mpi/communicator/create.c \
	client/mpi/communicator/dims.c client/mpi/communicator/dist_graph.c \
	client/mpi/communicator/graph.c client/mpi/communicator/groups.c \
	client/mpi/communicator/groups.h client/mpi/communicator/hardware.c \
	client/mpi/communicator/hardware.h client/mpi/communicator/intercomm.c \
	client/mpi/communicator/internal.h client/mpi/communicator/introduce.c \
	client/mpi/communicator/split.c \
	client/mpi/communicator/split_type.c client/mpi/communicator/topology.c \
	client/mpi/communicator/topology.h
c_binding_sources += client/mpi/api/c/attributes.c client/mpi/api/c/attributes.h
mpi_tables += \
	client/mpi/api/table/attributes.table client/mpi/api/table/communicators.table \
	client/mpi/api/table/groups.table client/mpi/api/table/topologies.table
