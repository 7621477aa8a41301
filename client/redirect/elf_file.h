/* Reads a little of a shared library's file. */
#ifndef PANDO_CLIENT_REDIRECT_ELF_FILE_H
#define PANDO_CLIENT_REDIRECT_ELF_FILE_H

#include <stdbool.h>
#include <stddef.h>

/* Takes `room` bytes, which may go past its end. False if there is no such file or no soname. */
bool elf_file_soname(const char *path, char *soname, size_t room);
/* With the most that aligning it may add. 0 if it has none, or cannot be read. */
size_t elf_file_tls_size(const char *path);

#endif
