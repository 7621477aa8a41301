#include "client/redirect/elf_file.h"

#include <fcntl.h>
#include <link.h>

#include "client/redirect/bare.h"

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

static void close_file(long fd)
{
    (void)bare_syscall(SYS_close, fd, 0, 0, 0, 0); /* it was only read */
}

/* Negative unless it is an ELF file of this word size. */
static long open_file(const char *path, ElfW(Ehdr) * file)
{
    long fd = bare_syscall(SYS_openat, AT_FDCWD, (long)path, O_RDONLY | O_CLOEXEC, 0, 0);
    if (fd < 0 ||
        (read_at(fd, file, sizeof *file, 0) && bare_after((char *)file->e_ident, ELFMAG) &&
         file->e_phentsize == sizeof(ElfW(Phdr))))
        return fd;
    close_file(fd);
    return -1;
}

static bool read_soname(long fd, const ElfW(Ehdr) * file, char *soname, size_t room)
{
    ElfW(Phdr) segment = {0};
    ElfW(Dyn) entry = {0};
    size_t strings = 0, offset = 0;
    if (!find_segment(fd, file, PT_DYNAMIC, 0, &segment))
        return false;
    for (size_t at = segment.p_offset; read_at(fd, &entry, sizeof entry, at) && entry.d_tag;
         at += sizeof entry) {
        strings = entry.d_tag == DT_STRTAB ? entry.d_un.d_ptr : strings;
        offset = entry.d_tag == DT_SONAME ? entry.d_un.d_val : offset;
    }
    return offset && find_segment(fd, file, PT_LOAD, strings + offset, &segment) &&
           bare_syscall(SYS_pread64, fd, (long)soname, (long)room,
                        (long)(strings + offset - segment.p_vaddr + segment.p_offset), 0) > 0;
}

bool elf_file_soname(const char *path, char *soname, size_t room)
{
    ElfW(Ehdr) file = {0};
    long fd = open_file(path, &file);
    if (fd < 0)
        return false;
    bool is_found = read_soname(fd, &file, soname, room);
    close_file(fd);
    return is_found;
}

size_t elf_file_tls_size(const char *path)
{
    ElfW(Ehdr) file = {0};
    ElfW(Phdr) segment = {0};
    long fd = open_file(path, &file);
    if (fd < 0)
        return 0;
    bool is_found = find_segment(fd, &file, PT_TLS, 0, &segment);
    close_file(fd);
    return is_found ? segment.p_memsz + segment.p_align : 0;
}
