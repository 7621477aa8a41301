#include "client/redirect/family.h"

#include <fcntl.h>
#include <link.h>
#include <stdbool.h>
#include <sys/syscall.h>
#include <unistd.h>

long raw_syscall(long number, long first, long second, long third, long fourth)
{
#if defined(__x86_64__)
    register long r10 __asm__("r10") = fourth;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(first), "S"(second), "d"(third), "r"(r10)
                     : "rcx", "r11", "memory");
    return number;
#else
    return syscall(number, first, second, third, fourth);
#endif
}

const char *text_after(const char *text, const char *prefix)
{
    for (; *prefix; prefix++, text++)
        if (*prefix != *text)
            return NULL;
    return text;
}

static const struct library *library_of_soname(const char *soname)
{
    static const struct library known[] = {
        {"libmpi.so.12", FAMILY_MPICH, "libmpi.so.12"},
        {"libmpich.so.12", FAMILY_MPICH, "libmpi.so.12"},
        {"libmpifort.so.12", FAMILY_MPICH, "libmpifort.so.12"},
        {"libmpichfort.so.12", FAMILY_MPICH, "libmpifort.so.12"},
        {"libmpi_abi.so.1", FAMILY_STANDARD, "libmpi_abi.so.1"},
        {"libmpi.so.40", FAMILY_OPEN_MPI, "openmpi/libmpi.so.40"},
        {"libmpi_mpifh.so.40", FAMILY_OPEN_MPI, "openmpi/libmpi_mpifh.so.40"},
        {"libmpi_mpifh-gfortran.so.40", FAMILY_OPEN_MPI, "openmpi/libmpi_mpifh.so.40"},
        {"libmpi_usempif08.so.40", FAMILY_OPEN_MPI, "openmpi/libmpi_mpifh.so.40"},
        {"libmpi_usempif08-gfortran.so.40", FAMILY_OPEN_MPI, "openmpi/libmpi_mpifh.so.40"},
        {"libmpi_usempi_ignore_tkr.so.40", FAMILY_OPEN_MPI, "openmpi/libmpi_mpifh.so.40"},
        {"libmpi_usempi_ignore_tkr-gfortran.so.40", FAMILY_OPEN_MPI, "openmpi/libmpi_mpifh.so.40"},
    };
    for (size_t i = 0; i < sizeof known / sizeof *known; i++) {
        const char *rest = text_after(soname, known[i].soname);
        if (rest && !*rest)
            return &known[i];
    }
    return NULL;
}

static bool read_at(long fd, void *place, size_t size, size_t offset)
{
    return raw_syscall(SYS_pread64, fd, (long)place, (long)size, (long)offset) == (long)size;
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

static const struct library *library_of_file(long fd)
{
    ElfW(Ehdr) file = {0};
    ElfW(Phdr) segment = {0};
    ElfW(Dyn) entry = {0};
    size_t strings = 0, soname = 0;
    if (!read_at(fd, &file, sizeof file, 0) || !text_after((char *)file.e_ident, ELFMAG) ||
        file.e_phentsize != sizeof segment || !find_segment(fd, &file, PT_DYNAMIC, 0, &segment))
        return NULL;
    for (size_t at = segment.p_offset; read_at(fd, &entry, sizeof entry, at) && entry.d_tag;
         at += sizeof entry) {
        strings = entry.d_tag == DT_STRTAB ? entry.d_un.d_ptr : strings;
        soname = entry.d_tag == DT_SONAME ? entry.d_un.d_val : soname;
    }
    char name[LONGEST_SONAME + 1] = "";
    if (!soname || !find_segment(fd, &file, PT_LOAD, strings + soname, &segment) ||
        raw_syscall(SYS_pread64, fd, (long)name, LONGEST_SONAME,
                    (long)(strings + soname - segment.p_vaddr + segment.p_offset)) < 0)
        return NULL;
    return library_of_soname(name);
}

const struct library *library_named(const char *name)
{
    const char *base = name;
    for (const char *at = name; *at; at++)
        base = *at == '/' ? at + 1 : base;
    if (base == name)
        return library_of_soname(name);
    /* The loader tries many paths for each library, and only these are worth opening. */
    if (!text_after(base, "libmpi"))
        return NULL;
    long fd = raw_syscall(SYS_openat, AT_FDCWD, (long)name, O_RDONLY | O_CLOEXEC, 0);
    if (fd < 0)
        return NULL;
    const struct library *library = library_of_file(fd);
    (void)raw_syscall(SYS_close, fd, 0, 0, 0); /* it was only read */
    return library;
}
