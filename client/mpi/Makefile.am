# The bundled MPI.
mpilib_LTLIBRARIES = libmpi.la libmpich.la
mpiinclude_HEADERS = client/mpi/mpi.h
libmpi_la_SOURCES = \
	client/mpi/subset/bindings/attributes.c client/mpi/subset/bindings/collectives.c \
	client/mpi/subset/bindings/communicators.c client/mpi/subset/bindings/completion.c \
	client/mpi/subset/bindings/environment.c client/mpi/subset/bindings/errors.c client/mpi/subset/bindings/groups.c \
	client/mpi/subset/bindings/internal.h client/mpi/subset/bindings/objects.c \
	client/mpi/subset/bindings/operations.c client/mpi/subset/bindings/packing.c \
	client/mpi/subset/bindings/point_to_point.c client/mpi/subset/bindings/predefined_types.c \
	client/mpi/subset/bindings/reductions.c client/mpi/subset/bindings/requests.c client/mpi/subset/bindings/status.c \
	client/mpi/subset/bindings/topology.c client/mpi/subset/bindings/type_constructors.c \
	client/mpi/subset/bindings/types.c client/mpi/subset/collective/all.c client/mpi/subset/collective/collective.h \
	client/mpi/subset/collective/reduce.c client/mpi/subset/collective/rooted.c client/mpi/subset/collective/round.c \
	client/mpi/subset/collective/round.h client/mpi/subset/collective/split.c client/mpi/subset/core/data.c \
	client/mpi/subset/core/data.h client/mpi/subset/core/datatype.c client/mpi/subset/core/datatype.h \
	client/mpi/subset/core/grid.c client/mpi/subset/core/grid.h client/mpi/subset/core/group.c \
	client/mpi/subset/core/group.h client/mpi/subset/core/reduction.c client/mpi/subset/core/reduction.h \
	client/mpi/subset/core/send_buffer.c client/mpi/subset/core/send_buffer.h client/mpi/subset/core/subset.c \
	client/mpi/subset/core/subset.h client/mpi/subset/core/world.c client/mpi/subset/core/world.h
libmpi_la_LIBADD = libchannel.la libpmiclient.la libbase.la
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

nextdir = $(mpilibdir)/next
next_LTLIBRARIES = client/mpi/libmpi.la
client_mpi_libmpi_la_SOURCES = $(c_binding_sources) client/mpi/api/mpich/abi.c client/mpi/api/mpich/abi.h
client_mpi_libmpi_la_CPPFLAGS = $(mpich_cppflags)
client_mpi_libmpi_la_LIBADD = $(mpich_bindings) libmpicore.la libchannel.la libpmiclient.la libbase.la
client_mpi_libmpi_la_DEPENDENCIES = $(client_mpi_libmpi_la_LIBADD)
client_mpi_libmpi_la_LDFLAGS = -version-info 12:0:0 -Wl,--version-script=$(srcdir)/client/mpi/libmpi.map
