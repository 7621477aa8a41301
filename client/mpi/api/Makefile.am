# The bindings are generated before anything is compiled. A release ships them, so it needs no Python.
generator = client/mpi/api/generate client/mpi/api/c/callbacks.h.in \
	client/mpi/api/generator/__init__.py \
	client/mpi/api/generator/c_arguments.py \
	client/mpi/api/generator/c_binding.py \
	client/mpi/api/generator/c_header.py \
	client/mpi/api/generator/fortran_signature.py client/mpi/api/fortran/differences.table \
	client/mpi/api/generator/fortran_header.py \
	client/mpi/api/generator/fortran_module.py \
	client/mpi/api/generator/fortran_binding.py client/mpi/api/generator/fortran_vendor.py \
	client/mpi/api/generator/kinds.py \
	client/mpi/api/generator/table.py
generated = client/mpi/api/generated

# Each ABI adds its name to `abis`, and what it gives the generator to `abi_inputs`.
abis =
abi_inputs =
# These take an ABI's name.
abi_cppflags = $(AM_CPPFLAGS) -I$(srcdir)/client/mpi/api/$(1) -I$(generated)/$(1) \
	-I$(srcdir)/$(generated)/$(1)
abi_bindings = $(patsubst %.table,$(generated)/$(1)/%.lo,\
	$(notdir $(mpi_tables) $(filter client/mpi/api/$(1)/%.table,$(abi_inputs))))
core_libraries = libmpicore.la libchannel.la libpmiclient.la libbase.la
# The generated objects of all libraries.
bindings = $(foreach abi,$(abis),$(call abi_bindings,$(abi)))

include client/mpi/api/mpich/Makefile.am
include client/mpi/api/openmpi/Makefile.am
include client/mpi/api/standard/Makefile.am
include client/mpi/api/fortran/Makefile.am

stamps = $(abis:%=$(generated)/%/stamp)
BUILT_SOURCES = $(stamps)
$(stamps): $(generator) $(mpi_tables) $(abi_inputs)
	$(AM_V_GEN)$(srcdir)/client/mpi/api/generate $(notdir $(@D)) $(@D)
	@touch $@
# Tracking the variables of so much generated code would double its time to compile.
binding_cflags = $(if $(filter -g,$(CFLAGS)),-g1) $(if $(SANITIZERS),-O0)
$(generated)/%.lo: $(generated)/%.c
	@$(MKDIR_P) $(@D)
	$(AM_V_CC)$(LTCOMPILE) $(call abi_cppflags,$(notdir $(@D))) $(binding_cflags) \
		-MT $@ -MMD -MP -MF $(@:.lo=.d) -c -o $@ $<
-include $(bindings:.lo=.d)

generated_sources = $(bindings:.lo=.c) $(abis:%=$(generated)/%/mpi.h) $(stamps)
dist_noinst_DATA = $(generator) $(mpi_tables) $(abi_inputs) $(generated_sources)
CLEANFILES = $(bindings) $(bindings:.lo=.d) $(bindings:.lo=.o) $(generated)/*/.libs/*.o
MAINTAINERCLEANFILES = $(generated_sources)

include client/mpi/api/mpich/modules.am

.PHONY: bundled-mpi
bundled-mpi: $(BUILT_SOURCES)
	$(MAKE) libmpi.la
