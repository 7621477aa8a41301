#include "launcher/hosts/host_range.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/basics.h"
#include "common/placement.h"
#include "launcher/hosts/host_list.h"

enum { MAX_DIGITS = 18 };

struct span {
    unsigned long long first, last;
    int width;
};

struct expansion {
    host_range_fn *each;
    void *context;
    char name[HOST_MAX_NAME + 1];
};

static bool read_bound(const char **at, unsigned long long *bound)
{
    size_t digits = strspn(*at, "0123456789");
    *bound = strtoull(*at, NULL, 10);
    *at += digits;
    return digits > 0 && digits <= MAX_DIGITS;
}

/* From a '[' or ',' to the next ',' or ']'. */
static int read_span(const char **at, struct span *span, struct error *error)
{
    const char *start = ++*at;
    bool good = read_bound(at, &span->first);
    span->width = (int)(*at - start);
    span->last = span->first;
    if (good && **at == '-') {
        ++*at;
        good = read_bound(at, &span->last);
    }
    if (!good || (**at != ',' && **at != ']'))
        return error_set(error, "expected a range such as [1-4,7]");
    if (span->last < span->first)
        return error_set(error, "the range %llu-%llu runs backward", span->first, span->last);
    return 0;
}

static int check_size(const char *pattern, struct error *error)
{
    double names = 1;
    for (const char *at = strchr(pattern, '['); at; at = strchr(at, '[')) {
        double choices = 0;
        for (struct span span; *at != ']';) {
            if (read_span(&at, &span, error) < 0)
                return -1;
            choices += (double)(span.last - span.first + 1);
        }
        names *= choices;
    }
    if (names > PLACEMENT_MAX_NODES)
        return error_set(error, "the range names more than the limit of %d hosts",
                         PLACEMENT_MAX_NODES);
    return 0;
}

/* The depth is bounded, because each level adds to a name of bounded length. */
static int expand(struct expansion *expansion, size_t used, const char *at, struct error *error)
{
    size_t literal = strcspn(at, "[");
    if (used + literal > HOST_MAX_NAME)
        return error_set(error, "a host name is longer than the limit of %d bytes", HOST_MAX_NAME);
    memcpy(expansion->name + used, at, literal);
    used += literal;
    at += literal;
    expansion->name[used] = '\0';
    if (!*at)
        return expansion->each(expansion->context, expansion->name, error);

    const char *rest = strchrnul(at, ']') + 1;
    for (struct span span; *at != ']';) {
        if (read_span(&at, &span, error) < 0)
            return -1;
        for (unsigned long long number = span.first; number <= span.last; number++) {
            int digits = snprintf(expansion->name + used, sizeof expansion->name - used, "%0*llu",
                                  span.width, number);
            if (expand(expansion, used + (size_t)digits, rest, error) < 0)
                return -1;
        }
    }
    return 0;
}

int host_range_expand(const char *pattern, host_range_fn *each, void *context, struct error *error)
{
    struct expansion expansion = {.each = each, .context = context};
    return check_size(pattern, error) < 0 ? -1 : expand(&expansion, 0, pattern, error);
}
