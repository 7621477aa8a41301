#include "pm/deploy/deployed.h"

#include <stdlib.h>

#include "common/install_paths.h"
#include "common/memory.h"
#include "pm/cache/cache.h"

int deployed_enter(struct error *error)
{
    char *prefix = install_prefix(error);
    int hold = prefix ? cache_hold_deployment(prefix, error) : -1;
    free(prefix);
    return hold;
}

void deployed_leave(int hold)
{
    struct error unused;
    char *prefix = install_prefix(&unused);
    if (prefix)
        cache_leave_deployment(hold, prefix);
    free(prefix);
    fd_close(&hold);
}

char **deployed_login_environment(void)
{
    static const char search[] = "LD_LIBRARY_PATH=";
    size_t count = 0;
    while (environ[count])
        count++;
    char **entries = mem_array(count + 1, sizeof *entries), **next = entries;
    for (char **entry = environ; *entry; entry++) {
        const char *colon = strchr(*entry, ':');
        if (!text_starts(*entry, search))
            *next++ = mem_string(*entry);
        else if (colon)
            *next++ = mem_format("%s%s", search, colon + 1);
    }
    return entries;
}
