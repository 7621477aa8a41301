#include "common/host_range.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#include "common/basics.h"
#include "common/containers.h"
#include "common/placement.h"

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

int host_range_count(const char *pattern, struct error *error)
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
    return (int)names;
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
    return host_range_count(pattern, error) < 0 ? -1 : expand(&expansion, 0, pattern, error);
}

char *host_range_next(char **list)
{
    char *pattern = *list, *end = pattern;
    for (bool in_range = false; *end && (in_range || *end != ','); end++)
        in_range = *end == '[' || (in_range && *end != ']');
    *list = *end ? end + 1 : end;
    *end = '\0';
    return pattern;
}

struct names {
    char **list;
    size_t count;
};

static int keep_name(void *context, const char *name, struct error *error)
{
    struct names *names = context;
    names->list = mem_grow(names->list, names->count, sizeof *names->list);
    names->list[names->count++] = name ? mem_string(name) : NULL;
    if (name && names->count > PLACEMENT_MAX_NODES)
        return error_set(error, "the list names more than the limit of %d hosts",
                         PLACEMENT_MAX_NODES);
    return 0;
}

char **host_range_list(const char *list, size_t *count, struct error *error)
{
    struct names names = {0};
    char *copy = mem_string(list);
    int result = 0;
    for (char *rest = copy; *(rest += strspn(rest, ",")) && result == 0;)
        result = host_range_expand(host_range_next(&rest), keep_name, &names, error);
    free(copy);
    *count = names.count;
    keep_name(&names, NULL, error);
    if (result == 0)
        return names.list;
    mem_free_strings(names.list);
    return NULL;
}

/* A name cut around the number that its first label ends with. */
struct numbered_name {
    const char *name, *suffix;
    int prefix, width; /* the width is 0 if there is no such number */
    unsigned long long number;
};

static struct numbered_name cut_name(const char *name, bool for_slurm)
{
    const char *end = strchrnul(name, for_slurm ? '\0' : '.'), *start = end;
    while (start > name && end - start < MAX_DIGITS && isdigit((unsigned char)start[-1]))
        start--;
    return (struct numbered_name){name, end, (int)(start - name), (int)(end - start),
                                  strtoull(start, NULL, 10)};
}

static bool are_alike(struct numbered_name one, struct numbered_name other)
{
    return one.width && other.width && one.prefix == other.prefix &&
           strncmp(one.name, other.name, (size_t)one.prefix) == 0 &&
           text_is(one.suffix, other.suffix);
}

/* Writes the numbers of the names that are like the first, and returns how many those are. */
static size_t write_spans(FILE *out, const char *const *names, size_t count, bool for_slurm)
{
    struct numbered_name model = cut_name(names[0], for_slurm), first, next;
    size_t done = 0;
    while (done < count && are_alike(model, first = cut_name(names[done], for_slurm))) {
        fprintf(out, "%s%0*llu", done++ ? "," : "", first.width, first.number);
        unsigned long long last = first.number;
        for (; done < count && are_alike(model, next = cut_name(names[done], for_slurm)) &&
               next.number == last + 1 &&
               next.width == snprintf(NULL, 0, "%0*llu", first.width, next.number);
             done++)
            last++;
        if (last > first.number)
            fprintf(out, "-%0*llu", first.width, last);
    }
    return done;
}

char *host_range_compress(const char *const *names, size_t count, bool for_slurm)
{
    char *text;
    FILE *out = mem_stream_open(&text, &(size_t){0});
    for (size_t i = 0; i < count;) {
        struct numbered_name first = cut_name(names[i], for_slurm);
        fputs(i ? "," : "", out);
        if (i + 1 == count || !are_alike(first, cut_name(names[i + 1], for_slurm))) {
            fputs(names[i++], out);
            continue;
        }
        fprintf(out, "%.*s[", first.prefix, first.name);
        i += write_spans(out, names + i, count - i, for_slurm);
        fprintf(out, "]%s", first.suffix);
    }
    mem_stream_close(out);
    return text;
}

/* Of an IPv4 address, or of a name up to its domain. IPv6 has too many spellings to tell apart. */
uint32_t host_name_digest(const char *name)
{
    char stem[HOST_MAX_NAME] = "";
    bool is_ipv4 = !name[strspn(name, "0123456789.")];
    size_t length = 0;
    for (const char *at = strchr(name, ':') ? "" : name; *at && length < sizeof stem; at++) {
        if (*at != '.')
            stem[length++] = (char)tolower((unsigned char)*at);
        else if (!is_ipv4)
            break;
    }
    uint32_t digest;
    HASH_VALUE(stem, length, digest);
    return digest;
}

static size_t length_without_final_dot(const char *name)
{
    size_t length = strlen(name);
    return length - (length > 1 && name[length - 1] == '.');
}

enum host_name_match host_name_match(const char *one, const char *other)
{
    struct in6_addr addresses[2];
    if (inet_pton(AF_INET6, one, &addresses[0]) == 1 &&
        inet_pton(AF_INET6, other, &addresses[1]) == 1)
        return IN6_ARE_ADDR_EQUAL(&addresses[0], &addresses[1]) ? HOST_NAMES_ARE_EQUAL
                                                                : HOST_NAMES_DIFFER;
    size_t length = length_without_final_dot(one), other_length = length_without_final_dot(other),
           common = MIN(length, other_length);
    if (strncasecmp(one, other, common) != 0)
        return HOST_NAMES_DIFFER;
    if (length == other_length)
        return HOST_NAMES_ARE_EQUAL;
    return strcspn(length > other_length ? one : other, ".") == common
               ? HOST_NAME_IS_SHORT_FOR_OTHER
               : HOST_NAMES_DIFFER;
}
