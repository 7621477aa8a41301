# The bundled MPI.
mpilib_LTLIBRARIES = libmpi.la libmpich.la
mpiinclude_HEADERS = client/mpi/api/mpich/generated/mpi.h
libmpi_la_SOURCES = $(c_binding_sources) client/mpi/api/mpich/abi.c client/mpi/api/mpich/abi.h
libmpi_la_CPPFLAGS = $(mpich_cppflags)
libmpi_la_LIBADD = $(mpich_bindings) libmpicore.la libchannel.la libpmiclient.la libbase.la
libmpi_la_DEPENDENCIES = $(libmpi_la_LIBADD) client/mpi/libmpi.map
libmpi_la_LDFLAGS = $(AM_LDFLAGS) -version-info 12:0:0 \
	-Wl,--version-script=$(srcdir)/client/mpi/libmpi.map

libmpich_la_SOURCES = client/mpi/libmpich.c
libmpich_la_DEPENDENCIES = libmpi.la
libmpich_la_LDFLAGS = -version-info 12:0:0 -Xcompiler -nostdlib -Wl,-z,noseparate-code,-z,norelro \
	-Wl,--no-as-needed,.libs/libmpi.so,-rpath,'$$ORIGIN'

noinst_LTLIBRARIES += libmpicore.la
libmpicore_la_SOURCES = \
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
	client/mpi/api/c/errors.c client/mpi/api/c/errors.h
mpi_tables = \
	client/mpi/api/table/conversions.table client/mpi/api/table/environment.table \
	client/mpi/api/table/errors.table client/mpi/api/table/info.table \
	client/mpi/api/table/extensions.table client/mpi/api/table/sessions.table

include client/redirect/Makefile.am
include client/mpi/datatype/Makefile.am
include client/mpi/p2p/Makefile.am
include client/mpi/collective/Makefile.am
include client/mpi/communicator/Makefile.am
include client/mpi/dynamic/Makefile.am
include client/mpi/window/Makefile.am
include client/mpi/file/Makefile.am
include client/mpi/tool/Makefile.am

# The bindings are generated before anything is compiled. A release ships them, so it needs no Python.
generator = client/mpi/api/generate client/mpi/api/generator/__init__.py \
	client/mpi/api/generator/c_arguments.py client/mpi/api/generator/c_binding.py \
	client/mpi/api/generator/c_header.py client/mpi/api/generator/kinds.py \
	client/mpi/api/generator/table.py
mpich_generated = client/mpi/api/mpich/generated
mpich_bindings = $(mpi_tables:client/mpi/api/table/%.table=$(mpich_generated)/%.lo)
mpich_cppflags = $(AM_CPPFLAGS) -I$(srcdir)/client/mpi/api/mpich -I$(mpich_generated) \
	-I$(srcdir)/$(mpich_generated)
pando_ring_CPPFLAGS = $(mpich_cppflags)
BUILT_SOURCES = $(mpich_generated)/stamp

$(mpich_generated)/stamp: $(generator) client/mpi/api/mpich/mpi.h.in $(mpi_tables)
	$(AM_V_GEN)$(srcdir)/client/mpi/api/generate mpich $(mpich_generated) $(mpi_tables:%=$(srcdir)/%)
	@touch $@
$(mpich_generated)/%.lo: $(mpich_generated)/%.c
	@$(MKDIR_P) $(mpich_generated)
	$(AM_V_CC)$(LTCOMPILE) $(mpich_cppflags) -MT $@ -MMD -MP -MF $(@:.lo=.d) -c -o $@ $<
-include $(mpich_bindings:.lo=.d)
CLEANFILES = $(mpich_bindings:.lo=.d) $(mpich_bindings) $(mpich_bindings:.lo=.o) \
	$(mpich_generated)/.libs/*.o

dist_noinst_DATA = client/mpi/api/mpich/mpi.h.in $(generator) \
	$(mpi_tables) $(mpich_bindings:.lo=.c) $(mpich_generated)/stamp
MAINTAINERCLEANFILES = $(mpich_bindings:.lo=.c) $(mpich_generated)/mpi.h $(mpich_generated)/stamp

.PHONY: bundled-mpi
bundled-mpi: $(BUILT_SOURCES)
	$(MAKE) libmpi.la
