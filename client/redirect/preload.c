/* `--mpi bundled` before glibc 2.35, where an LD_AUDIT module slows every call between libraries.
 * There the bundled MPI is preloaded, which satisfies any need for its soname. This module, which
 * is preloaded too, serves a program that opens MPICH by another name. */
#include <dlfcn.h>
#include <stdbool.h>

#include "client/redirect/family.h"

static bool is_mpich(const char *name)
{
    static const char unversioned[][16] = {"libmpi.so", "libmpich.so"};
    for (size_t i = 0; i < sizeof unversioned / sizeof *unversioned; i++) {
        const char *rest = text_after(name, unversioned[i]);
        if (rest && !*rest)
            return true;
    }
    const struct library *library = library_named(name);
    return library && text_after(library->bundled, "libmpi.so.12");
}

/* It must end in a jump: the loader takes the search path from whoever it returns to. */
#ifndef __clang__
__attribute__((optimize("O2")))
#endif
void *
dlopen(const char *file, int mode)
{
    void *(*real)(const char *, int) = (void *(*)(const char *, int))dlsym(RTLD_NEXT, "dlopen");
    return real(file && is_mpich(file) ? "libmpi.so.12" : file, mode);
}
