libmpicore_la_SOURCES += \
	client/mpi/tool/category.c client/mpi/tool/category.h \
	client/mpi/tool/cvar.c client/mpi/tool/cvar.h \
	client/mpi/tool/event.c client/mpi/tool/event.h \
	client/mpi/tool/pvar.c client/mpi/tool/pvar.h \
	client/mpi/tool/tool.c client/mpi/tool/tool.h
c_binding_sources += client/mpi/api/c/tool.c client/mpi/api/c/tool.h
mpi_tables += client/mpi/api/table/tool.table
