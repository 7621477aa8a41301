#include <dlfcn.h>
#include <stdlib.h>

#include "binding/binder.h"
#include "common/install_paths.h"

const struct binder *binder_open(const char *from_here, struct error *error)
{
    char *path = install_path(from_here, error);
    if (!path)
        return NULL;
    void *module = dlopen(path, RTLD_LAZY | RTLD_LOCAL);
    const struct binder *binder = module ? dlsym(module, "pando_binder") : NULL;
    if (!binder)
        error_format(error, "cannot load the binding module: %s; --bind-to none does without",
                     dlerror());
    free(path);
    return binder;
}
