/* Debian's MPICH is libmpich.so.12. This library has that name and only leads to libmpi.so.12, so a
 * process that is given both has one copy of MPI. */
typedef int nothing_but_a_name;
