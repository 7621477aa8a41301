/* The shared libraries that a program loads. These calls block. */
#ifndef PANDO_PM_PROCESS_LIBRARIES_H
#define PANDO_PM_PROCESS_LIBRARIES_H

#include <stdbool.h>

#include "common/error.h"

bool is_elf_file(const char *path);

/* Their paths as the loader finds them, less glibc's own and those that it does not find. A script
 * or a static program has none. `search` and `audit` may be NULL, and stand for LD_LIBRARY_PATH and
 * LD_AUDIT. Free it with mem_free_strings. */
char **libraries_of(const char *program, const char *search, const char *audit,
                    struct error *error);

/* Whether it lies among the distribution's, where a name stands for an ABI. */
bool library_is_of_system(const char *path);
/* Whether the loader finds it with no search path of the program's own. */
bool library_is_on_default_path(const char *path);

#endif
