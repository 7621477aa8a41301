# Builds the programs that the system tests, the benchmarks and the demo run as ranks. They are built
# as a user's would be, against the installation in STAGE:
#
#   make -f tests/programs/programs.mk STAGE=DIR [TARGET...]

top := $(abspath $(dir $(lastword $(MAKEFILE_LIST)))/../..)
out := $(STAGE)/programs
CFLAGS := -O2 -g -Wall -Wextra -Wno-unused-parameter $(SANITIZERS)
MPICC := mpicc.mpich
# Built twice: mpi_NAME with MPICH, and bundled_NAME with `pando cc`.
portable := point_to_point collectives traffic pattern all_collectives datatypes objects errors flow
CHAPTERS ?= $(basename $(notdir $(wildcard $(top)/tests/programs/mpi/*.c)))
chapter_headers := $(top)/tests/programs/check.h $(wildcard $(top)/tests/programs/mpi/*.h)
flags_of = $(shell PKG_CONFIG_PATH=$(STAGE)/lib/pkgconfig pkg-config --cflags --libs $(1))
pmi = $(call flags_of,pando-pmi)

all: $(addprefix $(out)/,wireup wireup-wire pmi_client hello mpi_fault mpi_world wire.bash census.bash)
all: $(foreach name,$(portable),$(out)/mpi_$(name) $(out)/bundled_$(name))
all: $(CHAPTERS:%=$(out)/bundled_%)
all: $(out)/bundled_hello $(out)/bundled_world $(out)/bundled_fault $(out)/bundled_hang $(out)/pmi_keys $(out)/pmi_overwrite $(out)/fortran_hello $(out)/ompi_fortran_hello $(out)/libhello.so $(out)/heap_gauge.so $(out)/mpich_finalize.so
all: $(addprefix $(out)/,pmi2_client slurm_pmi2_client pmix_client pmix_requests mpi_dynamic ompi_dynamic ompi_fault ompi_world ompi_hello ompi_hang)
all: $(addprefix $(out)/,ompi_near ompi_psets no_tcp_diag.so)
all: $(out)/faulty_host.so $(out)/failing_call.so $(out)/posing_fabric.so
all: $(addprefix $(out)/,mpi_mixed ompi_mixed standard_mixed standard_abi)
all: $(addprefix $(out)/,adapter.so bundled_adapter_scenes on_two_devices)
all: $(addprefix $(out)/,stray lacking.so old_kernel pmi_quitter)
all: $(out)/bundled_deadlock

$(out):
	mkdir -p $@
$(out)/wireup: $(top)/examples/wireup.c | $(out)
	$(CC) $(CFLAGS) -o $@ $< $(pmi)
$(out)/wireup-wire: $(top)/examples/wireup.c $(top)/bench/pmi-wire.c | $(out)
	$(CC) -O2 -I$(STAGE)/include/pando -o $@ $^
$(out)/spawn-floor: $(top)/bench/spawn-floor.c | $(out)
	$(CC) -O2 -D_GNU_SOURCE -o $@ $<
$(out)/pmi_%: $(top)/tests/programs/pmi_%.c $(top)/tests/programs/check.h | $(out)
	$(CC) $(CFLAGS) -o $@ $< $(pmi)
$(out)/old_kernel: $(top)/tests/programs/old_kernel.c | $(out)
	$(CC) -O2 -o $@ $<
$(out)/stray: $(top)/tests/programs/stray.c $(top)/tests/programs/check.h | $(out)
	$(CC) -O2 -o $@ $<
$(out)/hello: $(top)/examples/hello.c | $(out)
	$(MPICC) -O2 -o $@ $<
$(out)/mpi_%: $(top)/tests/programs/mpi_%.c $(top)/tests/programs/check.h | $(out)
	$(MPICC) -O2 -g -Wall -Wextra -Wno-stringop-overflow -o $@ $<
$(out)/%.bash: $(top)/tests/programs/%.bash | $(out)
	cp $< $@
$(out)/on_two_devices: $(top)/tests/programs/on_two_devices | $(out)
	cp $< $@
$(out)/bundled_hello: $(top)/examples/hello.c | $(out)
	$(STAGE)/bin/pando cc $(CFLAGS) -o $@ $<
$(out)/bundled_%: $(top)/tests/programs/mpi_%.c $(top)/tests/programs/check.h | $(out)
	$(STAGE)/bin/pando cc $(CFLAGS) -o $@ $<
$(out)/bundled_%: $(top)/tests/programs/mpi/%.c $(chapter_headers) | $(out)
	$(STAGE)/bin/pando cc $(CFLAGS) -O1 -pthread -o $@ $< -lm
$(out)/standard_%: $(top)/tests/programs/mpi_%.c $(top)/tests/programs/check.h | $(out)
	$(STAGE)/lib/pando/mpi/bin/mpicc_abi $(CFLAGS) -o $@ $<
$(out)/standard_%: $(top)/tests/programs/mpi/%.c $(chapter_headers) | $(out)
	$(STAGE)/lib/pando/mpi/bin/mpicc_abi $(CFLAGS) -O1 -pthread -o $@ $< -lm
$(out)/ompi_hello: $(top)/examples/hello.c | $(out)
	mpicc.openmpi -O2 -o $@ $<
$(out)/ompi_%: $(top)/tests/programs/mpi_%.c $(top)/tests/programs/check.h | $(out)
	mpicc.openmpi -O2 -g -Wall -Wextra -o $@ $<
$(out)/pmi2_client: $(top)/tests/programs/pmi2_client.c | $(out)
	$(CC) $(CFLAGS) -o $@ $< $(call flags_of,pando-pmi2)
$(out)/slurm_pmi2_client: $(top)/tests/programs/pmi2_client.c | $(out)
	$(CC) -O2 -I/usr/include/slurm -o $@ $< -lpmi2
$(out)/pmix_%: $(top)/tests/programs/pmix_%.c | $(out)
	$(CC) -O2 -D_GNU_SOURCE -o $@ $< $(call flags_of,pmix)
$(out)/%.so: $(top)/tests/programs/%.c | $(out)
	$(CC) -O2 -D_GNU_SOURCE -shared -fPIC -o $@ $<
$(out)/posing_fabric.so: $(wildcard $(top)/tests/programs/posing_fabric/* $(top)/client/channel/ofi/*.h) | $(out)
	$(CC) -O1 -g -Wall -D_GNU_SOURCE -I$(top) -shared -fPIC -o $@ $(filter %.c,$^)
$(out)/fortran_hello: $(top)/tests/programs/hello.f90 | $(out)
	mpif90.mpich -o $@ $<
$(out)/ompi_fortran_hello: $(top)/tests/programs/hello.f90 | $(out)
	mpif90.openmpi -o $@ $<
$(out)/mpich_finalize.so: $(top)/tests/programs/mpich_finalize.c | $(out)
	$(MPICC) -O2 -shared -fPIC -o $@ $<
$(out)/libhello.so: $(top)/examples/hello.c | $(out)
	$(MPICC) -O2 -shared -fPIC -o $@ $<
