# The bundled MPI: its core here, and a library around that for each ABI.
noinst_LTLIBRARIES += libmpicore.la
libmpicore_la_SOURCES = \
	client/mpi/api/abi_info.c client/mpi/api/abi_info.h \
	client/mpi/api/handles.h client/mpi/api/library.c client/mpi/api/library.h \
	client/mpi/core/environment.c client/mpi/core/environment.h \
	client/mpi/core/errhandler.c client/mpi/core/errhandler.h \
	client/mpi/core/errors.c client/mpi/core/errors.h \
	client/mpi/core/imports.c client/mpi/core/imports.h \
	client/mpi/core/info.c client/mpi/core/info.h \
	client/mpi/core/object.c client/mpi/core/object.h \
	client/mpi/core/registry.c client/mpi/core/registry.h \
	client/mpi/core/session.c client/mpi/core/session.h \
	client/mpi/core/world.c client/mpi/core/world.h
c_binding_sources = \
	client/mpi/api/c/arguments.c client/mpi/api/c/arguments.h client/mpi/api/c/binding.h \
	client/mpi/api/c/errors.c client/mpi/api/c/errors.h client/mpi/api/c/predefined.h
mpi_tables = \
	client/mpi/api/table/conversions.table client/mpi/api/table/environment.table \
	client/mpi/api/table/errors.table client/mpi/api/table/info.table \
	client/mpi/api/table/abi.table client/mpi/api/table/sessions.table
mpilib_LTLIBRARIES =

include client/redirect/Makefile.am
include client/mpi/datatype/Makefile.am
include client/mpi/p2p/Makefile.am
include client/mpi/collective/Makefile.am
include client/mpi/communicator/Makefile.am
include client/mpi/dynamic/Makefile.am
include client/mpi/window/Makefile.am
include client/mpi/file/Makefile.am
include client/mpi/tool/Makefile.am

include client/mpi/api/Makefile.am
