/* A window's hints. Those that it knows are kept if their values are well formed. Most only promise
 * what the program will not do, and change nothing here. */
#include "client/mpi/window/internal.h"

enum syntax { BOOLEAN, NUMBER, ORDERINGS, OPS, MEMORY_KINDS, FIXED };

static const struct hint {
    char key[32];
    char preset[16]; /* empty if it has none */
    enum syntax syntax;
} known[] = {
    {"no_locks", "false", BOOLEAN},
    {"accumulate_ordering", "rar,raw,war,waw", ORDERINGS},
    {"accumulate_ops", "same_op_no_op", OPS},
    {"mpi_accumulate_granularity", "0", NUMBER},
    {"same_size", "false", BOOLEAN},
    {"same_disp_unit", "false", BOOLEAN},
    {"alloc_shared_noncontig", "false", BOOLEAN},
    {"mpi_memory_alloc_kinds", "mpi,system", FIXED},
    {"mpi_assert_memory_alloc_kinds", "", MEMORY_KINDS},
};

/* Both are lists with commas. */
static bool is_among(const char *item, size_t length, const char *choices)
{
    for (const char *at = choices;; at++) {
        size_t own = strcspn(at, ",");
        if (own == length && !memcmp(at, item, length))
            return true;
        if (!*(at += own))
            return false;
    }
}

static bool are_among(const char *items, const char *choices)
{
    for (const char *at = items;; at++) {
        size_t length = strcspn(at, ",");
        if (!is_among(at, length, choices))
            return false;
        if (!*(at += length))
            return true;
    }
}

static bool is_well_formed(enum syntax syntax, const char *value)
{
    switch (syntax) {
    case BOOLEAN:
        return is_among(value, strlen(value), "true,false");
    case NUMBER:
        return *value && !value[strspn(value, "0123456789")];
    case ORDERINGS:
        return text_is(value, "none") || are_among(value, "rar,raw,war,waw");
    case OPS:
        return is_among(value, strlen(value), "same_op,same_op_no_op");
    case MEMORY_KINDS:
        return are_among(value, "system,mpi,mpi:alloc_mem,mpi:win_allocate,"
                                "mpi:win_allocate_shared");
    default:
        return false;
    }
}

struct info *hints_create(struct error *error)
{
    struct info *hints = info_create(error);
    for (size_t i = 0; hints && i < COUNT_OF(known); i++)
        if (*known[i].preset && info_set(hints, known[i].key, known[i].preset, error) < 0) {
            object_drop(hints);
            return NULL;
        }
    return hints;
}

int win_set_hints(struct win *win, const struct info *info, struct error *error)
{
    for (const struct hint *hint = known; hint < known + COUNT_OF(known); hint++) {
        const char *value = info_get(info, hint->key);
        if (!value || !is_well_formed(hint->syntax, value))
            continue;
        /* Memory that has been spread out stays so. */
        if (win->flavor == WIN_FLAVOR_SHARED && win->segment.is_spread &&
            text_is(hint->key, "alloc_shared_noncontig"))
            continue;
        if (info_set(win->hints, hint->key, value, error) < 0)
            return -1;
    }
    return 0;
}
