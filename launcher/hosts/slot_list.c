#include "launcher/hosts/slot_list.h"

#include <ctype.h>

#include "common/wire/rank_cpus.h"

struct range {
    unsigned long first, last;
};

static bool skip_one_of(const char **at, const char *characters)
{
    *at += strspn(*at, " \t");
    bool is_there = **at && strchr(characters, **at);
    *at += is_there;
    return is_there;
}

static bool read_number(const char **at, unsigned long *number)
{
    char *end;
    *at += strspn(*at, " \t");
    if (!isdigit((unsigned char)**at))
        return false;
    *number = strtoul(*at, &end, 10);
    *at = end;
    return *number < CPU_SPAN_ALL;
}

static bool read_range(const char **at, struct range *range)
{
    *range = (struct range){0, CPU_SPAN_ALL};
    if (skip_one_of(at, "*"))
        return true;
    if (!read_number(at, &range->first))
        return false;
    range->last = range->first;
    return !skip_one_of(at, "-") || (read_number(at, &range->last) && range->last >= range->first);
}

static void write_range(struct range range, char end, FILE *out)
{
    if (range.first == range.last)
        fprintf(out, "%lu%c", range.first, end);
    else
        fprintf(out, "%lu-%lu%c", range.first, range.last, end);
}

/* As far as the next semicolon. */
static bool convert_group(const char **at, FILE *out)
{
    bool has_package = false, lists_packages = false;
    struct range package = {0}, range;
    do {
        lists_packages |= skip_one_of(at, "sS");
        if (!read_range(at, &range))
            return false;
        if (skip_one_of(at, ":")) {
            package = range;
            has_package = true;
            lists_packages = false;
            (void)skip_one_of(at, "cC");
            if (!read_range(at, &range))
                return false;
        } else if (lists_packages) {
            package = range;
            has_package = true;
            range = (struct range){0, CPU_SPAN_ALL};
        }
        if (has_package)
            write_range(package, ':', out);
        write_range(range, ',', out);
    } while (skip_one_of(at, ","));
    return true;
}

int slot_list_convert(const char *text, FILE *out, bool *is_physical, struct error *error)
{
    const char *at = text;
    bool is_good;
    *is_physical = skip_one_of(&at, "pP");
    do
        is_good = convert_group(&at, out);
    while (is_good && skip_one_of(&at, ";"));
    if (!is_good || *at)
        return error_set(error, "'%s' is no list of cores; expected such as 3, 0-2,5, 1:0-2 or 0:*",
                         error_excerpt(text).text);
    return 0;
}
