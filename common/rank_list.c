#include "common/rank_list.h"

#include <ctype.h>
#include <stdlib.h>

#include "common/basics.h"

static bool take_number(const char **text, unsigned long long *number)
{
    char *end;
    if (!isdigit((unsigned char)**text))
        return false;
    *number = strtoull(*text, &end, 10);
    *text = end;
    return true;
}

/* Advances past it and its comma. */
static bool take_range(const char **list, unsigned long long *first, unsigned long long *last)
{
    if (!take_number(list, first))
        return false;
    *last = *first;
    if (**list == '-' && (++*list, !take_number(list, last)))
        return false;
    return *first <= *last && (!**list || (*(*list)++ == ',' && **list));
}

int rank_list_check(const char *list, uint32_t size, struct error *error)
{
    unsigned long long first, last;
    for (const char *at = list; *at;) {
        if (!take_range(&at, &first, &last))
            return error_set(error, "'%s' is no list of ranks such as 0,4-7",
                             error_excerpt(list).text);
        if (last >= size)
            return error_set(error, "'%s' goes beyond the last rank, which is %u",
                             error_excerpt(list).text, size - 1);
    }
    return 0;
}

bool rank_list_has(const char *list, uint32_t rank)
{
    for (unsigned long long first, last; take_range(&list, &first, &last);)
        if (first <= rank && rank <= last)
            return true;
    return false;
}
