/* The loader binds a function at its first call, so a missing one would end the job hours in. */
#include "client/mpi/core/imports.h"

#include <dlfcn.h>

#include "client/redirect/needs.h"

struct check {
    const struct link_map *program;
    struct sentence sentence;
};

/* Here no other thread can change the list of objects. */
static int check_all(struct dl_phdr_info *first, size_t size, void *context)
{
    struct check *check = context;
    return needs_check(check->program, &check->sentence) == NEEDS_MET ? 1 : -1;
}

int imports_check(struct error *error)
{
    struct check check;
    void *program = dlopen(NULL, RTLD_LAZY);
    if (!program || dlinfo(program, RTLD_DI_LINKMAP, &check.program) < 0)
        return error_set(error, "cannot list the program's libraries: %s", dlerror());
    (void)dlclose(program); /* it stays in any case */
    return dl_iterate_phdr(check_all, &check) < 0 ? error_set(error, "%s", check.sentence.text) : 0;
}
