#include "client/redirect/family.h"

#include <fcntl.h>

#include "client/redirect/bare.h"
#include "client/redirect/elf_file.h"

enum { LONGEST_SONAME = 47 };

/* No pointers, so that the loader has nothing to relocate. */
struct row {
    char name[LONGEST_SONAME];
    unsigned char bundled;
};

static const struct row replaced[] = {
    {"libmpi.so.12", BUNDLED_MPICH},
    {"libmpich.so.12", BUNDLED_MPICH},
    {"libmpifort.so.12", BUNDLED_MPICH_FORTRAN},
    {"libmpichfort.so.12", BUNDLED_MPICH_FORTRAN},
    {"libmpi_abi.so.1", BUNDLED_STANDARD},
    {"libmpi.so.40", BUNDLED_OPEN_MPI},
    {"libmpi_mpifh.so.40", BUNDLED_OPEN_MPI_FORTRAN},
    {"libmpi_mpifh-gfortran.so.40", BUNDLED_OPEN_MPI_FORTRAN},
    {"libmpi_usempif08.so.40", BUNDLED_OPEN_MPI_FORTRAN},
    {"libmpi_usempif08-gfortran.so.40", BUNDLED_OPEN_MPI_FORTRAN},
    {"libmpi_usempi_ignore_tkr.so.40", BUNDLED_OPEN_MPI_FORTRAN},
    {"libmpi_usempi_ignore_tkr-gfortran.so.40", BUNDLED_OPEN_MPI_FORTRAN},
    {"", BUNDLED_NONE},
};

/* A program that does not use the C++ classes calls nothing in MPICH's library of them. */
static const struct row stand_ins[] = {
    {"libmpicxx.so.12", BUNDLED_MPICH},         {"libmpichcxx.so.12", BUNDLED_MPICH},
    {"libmpi_cxx.so.40", BUNDLED_OPEN_MPI_CXX}, {"libmpich.so", BUNDLED_MPICH},
    {"libmpi_abi.so", BUNDLED_STANDARD},        {"", BUNDLED_NONE},
};

const char *bundled_file(enum bundled bundled)
{
    static const char files[][LONGEST_BUNDLED_FILE + 1] = {
        [BUNDLED_MPICH] = "libmpi.so.12",
        [BUNDLED_OPEN_MPI] = "openmpi/libmpi.so.40",
        [BUNDLED_STANDARD] = "libmpi_abi.so.1",
        [BUNDLED_MPICH_FORTRAN] = "libmpifort.so.12",
        [BUNDLED_OPEN_MPI_FORTRAN] = "openmpi/libmpi_mpifh.so.40",
        [BUNDLED_OPEN_MPI_CXX] = "cxx-stand-in.so",
    };
    return files[bundled];
}

const char *bundled_abi_name(enum bundled abi)
{
    return abi == BUNDLED_MPICH      ? "MPICH's"
           : abi == BUNDLED_OPEN_MPI ? "Open MPI's"
                                     : "the standard one";
}

static enum bundled look_up(const struct row *row, const char *name)
{
    if (!bare_after(name, "libmpi"))
        return BUNDLED_NONE;
    while (*row->name && !bare_same(name, row->name))
        row++;
    return row->bundled;
}

enum bundled bundled_instead_of(const char *name)
{
    const char *base = bare_basename(name);
    if (base == name)
        return look_up(replaced, name);
    char soname[LONGEST_SONAME + 1] = "";
    /* The loader tries many paths for each library, and only some are worth opening. */
    bool is_read = bare_starts_with_any(base, "libmpi libfmpich") &&
                   elf_file_soname(name, soname, LONGEST_SONAME);
    return is_read ? look_up(replaced, soname) : BUNDLED_NONE;
}

enum bundled bundled_in_absence_of(const char *name)
{
    const char *base = bare_basename(name);
    enum bundled bundled = look_up(replaced, base);
    if (bundled == BUNDLED_NONE)
        bundled = look_up(stand_ins, base);
    bool is_there = bundled != BUNDLED_NONE &&
                    bare_syscall(SYS_faccessat, AT_FDCWD, (long)name, F_OK, 0, 0) == 0;
    return is_there ? BUNDLED_NONE : bundled;
}

enum bundled bundled_instead_of_unused(const char *name, const char *needed_by)
{
    if (!bare_starts_with_any(name, "libopen-pal.so libhwloc.so libucp.so libucs.so libfabric.so"))
        return BUNDLED_NONE;
    enum bundled stand_in = look_up(stand_ins, bare_basename(needed_by));
    return stand_in == BUNDLED_OPEN_MPI_CXX ? BUNDLED_OPEN_MPI : stand_in;
}

bool is_foreign_mpi(const char *soname)
{
    return bare_starts_with_any(soname,
                                "libmpi.so. libmpich.so. libmpi_abi.so. libmpi_cray "
                                "libmpi_gnu libmpi_intel libmpi_nvidia libmpi_ibm.so libmpich_") &&
           look_up(replaced, soname) == BUNDLED_NONE;
}
