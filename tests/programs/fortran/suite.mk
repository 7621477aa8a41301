# Builds the Fortran suite in the current folder, for one interface of one MPI:
#
#   make -f suite.mk MPIFC=mpif90.mpich MPICC=mpicc.mpich INTERFACE=mpif|mpi|mpi_f08
#
# `./suite [CHAPTER...]` then runs on two ranks or more, and prints "ok" and their number.

here := $(dir $(lastword $(MAKEFILE_LIST)))
vpath %.F90 $(here)
vpath %.c $(here)
chapters := messages requests collectives datatypes communicators topologies strings attributes \
	callbacks windows files processes languages sections modern

# The sources test STANDARD (31 for MPI 3.1), and MPICH or OMPI, which are major versions.
features := $(shell $(MPICC) -E -dM -include mpi.h -x c /dev/null | awk '{ value[$$2] = $$3 } END { \
	print "-DSTANDARD=" value["MPI_VERSION"] value["MPI_SUBVERSION"], \
	"-DMPICH=" int(value["MPICH_NUMVERSION"] / 10000000), "-DOMPI=" value["OMPI_MAJOR_VERSION"] + 0 }')
# They also step round what the declarations of MPICH 4 lack.
flags_mpif := -DMPIF_H -fallow-argument-mismatch -w
flags_mpi := -DUSE_MPI -w
flags_mpi_f08 := -DF08
FFLAGS := -O0 -g -ffree-line-length-none -I$(here) $(features) $(flags_$(INTERFACE))

suite: suite.o checks.o $(chapters:=.o) c_side.o libsentinels.so
	$(MPIFC) $(LDFLAGS) -o $@ $(filter %.o,$^) -L. -lsentinels -Wl,-rpath,'$$ORIGIN'
libsentinels.so: sentinels.F90 $(here)interface.inc
	$(MPIFC) $(FFLAGS) -shared -fPIC -o $@ $<
%.o: %.F90 $(here)interface.inc
	$(MPIFC) $(FFLAGS) -c $<
%.o: %.c
	$(MPICC) -g -c $<
$(chapters:=.o): checks.o
suite.o: $(chapters:=.o)
