#include "client/redirect/family.h"

#include <fcntl.h>
#include <link.h>

#include "client/redirect/bare.h"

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

static bool read_at(long fd, void *place, size_t size, size_t offset)
{
    return bare_syscall(SYS_pread64, fd, (long)place, (long)size, (long)offset, 0) == (long)size;
}

/* The segment of this type that holds the address. Any will do for 0. */
static bool find_segment(long fd, const ElfW(Ehdr) * file, unsigned type, size_t address,
                         ElfW(Phdr) * segment)
{
    for (size_t i = 0; i < file->e_phnum; i++) {
        if (!read_at(fd, segment, sizeof *segment, file->e_phoff + i * sizeof *segment))
            return false;
        if (segment->p_type == type && (!address || address - segment->p_vaddr < segment->p_filesz))
            return true;
    }
    return false;
}

static enum bundled instead_of_file(long fd)
{
    ElfW(Ehdr) file = {0};
    ElfW(Phdr) segment = {0};
    ElfW(Dyn) entry = {0};
    size_t strings = 0, soname = 0;
    if (!read_at(fd, &file, sizeof file, 0) || !bare_after((char *)file.e_ident, ELFMAG) ||
        file.e_phentsize != sizeof segment || !find_segment(fd, &file, PT_DYNAMIC, 0, &segment))
        return BUNDLED_NONE;
    for (size_t at = segment.p_offset; read_at(fd, &entry, sizeof entry, at) && entry.d_tag;
         at += sizeof entry) {
        strings = entry.d_tag == DT_STRTAB ? entry.d_un.d_ptr : strings;
        soname = entry.d_tag == DT_SONAME ? entry.d_un.d_val : soname;
    }
    char name[LONGEST_SONAME + 1] = "";
    if (!soname || !find_segment(fd, &file, PT_LOAD, strings + soname, &segment) ||
        bare_syscall(SYS_pread64, fd, (long)name, LONGEST_SONAME,
                     (long)(strings + soname - segment.p_vaddr + segment.p_offset), 0) < 0)
        return BUNDLED_NONE;
    return look_up(replaced, name);
}

enum bundled bundled_instead_of(const char *name)
{
    const char *base = bare_basename(name);
    /* The loader tries many paths for each library, and only some are worth opening. */
    if (base == name || !bare_starts_with_any(base, "libmpi libfmpich"))
        return look_up(replaced, name);
    long fd = bare_syscall(SYS_openat, AT_FDCWD, (long)name, O_RDONLY | O_CLOEXEC, 0, 0);
    if (fd < 0)
        return BUNDLED_NONE;
    enum bundled bundled = instead_of_file(fd);
    (void)bare_syscall(SYS_close, fd, 0, 0, 0, 0); /* it was only read */
    return bundled;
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
