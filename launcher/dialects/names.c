#include "launcher/dialects/names.h"

struct bytes names_next(const char **list)
{
    struct bytes item = {*list, strcspn(*list, ",")};
    *list += item.size;
    *list += strspn(*list, ", ");
    return item;
}

struct bytes names_without_dashes(struct bytes name)
{
    size_t dashes = MIN(strspn(name.data, "-"), MIN(name.size, 2));
    return (struct bytes){name.data + dashes, name.size - dashes};
}

static bool is_same(struct bytes typed, struct bytes known)
{
    if (typed.size != known.size)
        return false;
    for (size_t i = 0; i < typed.size; i++)
        if (typed.data[i] != known.data[i] && (typed.data[i] != '_' || known.data[i] != '-'))
            return false;
    return true;
}

bool names_include(const char *list, struct bytes name)
{
    name = names_without_dashes(name);
    while (*list)
        if (is_same(name, names_without_dashes(names_next(&list))))
            return true;
    return false;
}
