/* `--mpi bundled`, as an LD_AUDIT module. The loader shows it each name that it is asked for and
 * each path that it tries, whatever DT_RPATH says. Where that is an MPI, it gets the bundled one of
 * that ABI instead, which lies beside this module. A program that loads no MPI is not changed. */
#include <limits.h>
#include <link.h>

#include "client/redirect/family.h"

#define OWN_NAME "/redirect-audit.so"

/* The loader's interface has nowhere else to keep these. */
static char path[PATH_MAX];
static size_t folder_length;

/* Takes this module's folder from a list of paths. */
static void find_folder(const char *list)
{
    for (const char *start = list, *at = list; *at; at++) {
        size_t length = (size_t)(at - start) + 1;
        if (text_after(at, OWN_NAME) && length + sizeof(struct library) <= sizeof path) {
            for (folder_length = 0; folder_length < length; folder_length++)
                path[folder_length] = start[folder_length];
            return;
        }
        start = *at == ':' ? at + 1 : start;
    }
}

__attribute__((constructor)) static void read_environment(int argc, char **argv, char **entries)
{
    for (; *entries; entries++) {
        const char *list = text_after(*entries, "LD_AUDIT=");
        if (list)
            find_folder(list);
    }
}

/* What this module uses is the same in every version. */
unsigned la_version(unsigned version)
{
    return folder_length ? version : 0;
}

char *la_objsearch(const char *name, uintptr_t *cookie, unsigned flag)
{
    const struct library *library = library_named(name);
    if (!library)
        return (char *)name;
    for (size_t i = 0; i < sizeof library->bundled; i++)
        path[folder_length + i] = library->bundled[i];
    return path;
}
