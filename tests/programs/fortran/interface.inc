! Follows a unit's `use` statements. It brings in the interface under test, and hides how the three
! differ in their declarations.
#if defined F08
    use mpi_f08
#elif defined USE_MPI
    use mpi
#endif
    implicit none
#ifdef MPIF_H
    include 'mpif.h'
#endif

#ifndef CHECK
#define CHECK(condition) call check(condition, __FILE__, __LINE__)
#define AINT integer(MPI_ADDRESS_KIND)
#ifdef F08
#define HANDLE(name) type(name)
#define VALUE_OF(handle) handle%MPI_VAL
#define STATUS(name) type(MPI_Status) :: name
#define STATUSES(name, n) type(MPI_Status) :: name(n)
#define FIELD(status, name) status%name
#define NTH(statuses, i) statuses(i)
#define FIELDS(statuses, name) statuses%name
#else
#define HANDLE(name) integer
#define VALUE_OF(handle) handle
#define STATUS(name) integer :: name(MPI_STATUS_SIZE)
#define STATUSES(name, n) integer :: name(MPI_STATUS_SIZE, n)
#define FIELD(status, name) status(name)
#define NTH(statuses, i) statuses(:, i)
#define FIELDS(statuses, name) statuses(name, :)
#endif
#endif
