/* A line is a comma-separated list of hosts, each `[user@]name[:slots]`, and then one of:
 *
 *   key=value ...          Open MPI, Hydra and MPD
 *   slots [host slots]...  LSF
 *   slots queue [range]    Grid Engine
 */
#include "launcher/hosts/host_line.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

#include "common/basics.h"
#include "common/host_range.h"
#include "common/memory.h"
#include "common/number.h"

#define BLANKS " \t\v\f"
#define ALPHANUMERIC "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"

struct addition {
    struct host_list *list;
    struct host_entry entry;
};

static bool is_ipv6(const char *text, size_t length)
{
    char address[INET6_ADDRSTRLEN] = "";
    struct in6_addr unused;
    length = MIN(length, strcspn(text, "%"));
    return length < sizeof address &&
           inet_pton(AF_INET6, memcpy(address, text, length), &unused) == 1;
}

/* These end up as arguments of ssh, where a leading dash would be an option. */
static int check_word(const char *word, const char *allowed, const char *kind, struct error *error)
{
    if (!*word || *word == '-' || *word == '.' || word[strspn(word, allowed)])
        return error_set(error, "'%s' is not a %s name", error_excerpt(word).text, kind);
    return 0;
}

static int set_user(struct host_entry *entry, const char *user, struct error *error)
{
    if (entry->user && !text_is(entry->user, user))
        return error_set(error, "two users are given");
    entry->user = user;
    return check_word(user, ALPHANUMERIC "._-$", "user", error);
}

static int set_count(uint32_t *count, const char *text, struct error *error)
{
    int64_t number;
    if (number_parse(text, 1, HOST_MAX_SLOTS, &number, error) < 0)
        return error_prefix(error, "bad slot count");
    if (*count && *count != number)
        return error_set(error, "two slot counts are given, %u and %s", *count, text);
    *count = (uint32_t)number;
    return 0;
}

static bool is_one_of(const char *key, const char *const *keys)
{
    for (; *keys; keys++)
        if (strcasecmp(key, *keys) == 0)
            return true;
    return false;
}

#define IS_ONE_OF(key, ...) is_one_of(key, (const char *const[]){__VA_ARGS__, NULL})

static int set_attribute(struct host_entry *entry, char *word, struct error *error)
{
    char *value = word;
    const char *key = strsep(&value, "=");
    if (!value)
        return error_set(error, "expected key=value after the host, not '%s'; hosts go one a line",
                         error_excerpt(key).text);
    if (IS_ONE_OF(key, "slots", "slot", "cpu", "cpus", "count", "ncpus"))
        return set_count(&entry->slots, value, error);
    if (IS_ONE_OF(key, "max-slots", "max_slots", "slots-max", "slots_max"))
        return set_count(&entry->max_slots, value, error);
    if (IS_ONE_OF(key, "user", "username"))
        return set_user(entry, value, error);
    if (IS_ONE_OF(key, "binding"))
        entry->binding = value;
    if (IS_ONE_OF(key, "ifhn", "binding"))
        return 0;
    if (!IS_ONE_OF(key, "port"))
        return error_set(error, "'%s' is no setting; expected slots, max-slots, user or port",
                         error_excerpt(key).text);
    int64_t port;
    if (number_parse(value, 1, UINT16_MAX, &port, error) < 0)
        return error_prefix(error, "bad port");
    entry->port = (uint16_t)port;
    return 0;
}

static int add_name(void *context, const char *name, struct error *error)
{
    struct addition *addition = context;
    const char *allowed = is_ipv6(name, strlen(name)) ? ALPHANUMERIC "._-:%" : ALPHANUMERIC "._-";
    if (check_word(name, allowed, "host", error) < 0)
        return -1;
    if (number_is_digits(name))
        return error_set(error, "'%s' is a number, not a host; slots are written host:%s",
                         error_excerpt(name).text, error_excerpt(name).text);
    addition->entry.name = name;
    return host_list_add(addition->list, &addition->entry, error);
}

/* Ends the name, and returns what follows its colon, or NULL. */
static char *split_off_slots(char **name)
{
    char *text = *name, *close = strchr(text, ']');
    if (*text == '[' && close && is_ipv6(text + 1, (size_t)(close - text - 1)) &&
        (!close[1] || close[1] == ':')) {
        *name = text + 1;
        *close = '\0';
        return close[1] ? close + 2 : NULL;
    }
    if (is_ipv6(text, strlen(text)))
        return NULL;
    strsep(&text, ":");
    return text;
}

static bool is_adapter(const char *name)
{
    static const char *const families[] = {"mlx", "mthca", "qib",   "hfi", "ipath", "cxgb",
                                           "nes", "bnxt",  "irdma", "rxe", "siw",   "roce"};
    for (size_t i = 0; i < COUNT_OF(families); i++)
        if (text_starts(name, families[i]))
            return true;
    return false;
}

static int add_from_base(struct host_list *list, const struct host *host, uint32_t slots,
                         struct error *error)
{
    return host_list_add_part(list, host, slots ? slots : host->slots, error);
}

/* Open MPI's +e and +e:N, where `wanted` is 0 for the first. */
static int add_empty_hosts(struct host_list *list, uint32_t wanted, struct error *error)
{
    uint32_t added = 0, unused;
    for (uint32_t i = 0; i < list->base->count && (!wanted || added < wanted); i++) {
        const struct host *host = &list->base->hosts[i];
        if (host_list_find_host(list, host, &unused) ||
            (list->taken && host_list_find_host(list->taken, host, &unused)))
            continue;
        if (add_from_base(list, host, 0, error) < 0)
            return -1;
        added++;
    }
    if (added < MAX(wanted, 1))
        return error_set(error, "+e needs %u of the hosts that are not named yet, and finds %u",
                         MAX(wanted, 1), added);
    return 0;
}

static int add_relative(struct host_list *list, const char *name, uint32_t count,
                        struct error *error)
{
    int64_t index;
    if (!list->base)
        return error_set(error,
                         "'%s' is relative, which works in -host beside a host file, an "
                         "allocation or a booted tree",
                         error_excerpt(name).text);
    if (strcasecmp(name, "+e") == 0)
        return add_empty_hosts(list, count, error);
    if (strncasecmp(name, "+n", 2) != 0 ||
        number_parse(name + 2, 0, (int64_t)list->base->count - 1, &index, error) < 0)
        return error_set(error, "expected +n0 to +n%u, +e or +e:N, not '%s'", list->base->count - 1,
                         error_excerpt(name).text);
    return add_from_base(list, &list->base->hosts[index], count, error);
}

/* Slurm's host files have `name*N` for so many entries. */
static int add_repeated(struct host_list *list, char *name, struct host_entry entry,
                        struct error *error)
{
    char *factor = name;
    uint32_t times = 0;
    strsep(&factor, "*");
    if (factor && set_count(&times, factor, error) < 0)
        return -1;
    for (uint32_t i = 0; i < MAX(times, 1); i++)
        if (host_range_expand(name, add_name, &(struct addition){list, entry}, error) < 0)
            return -1;
    return 0;
}

static int add_host(struct host_list *list, char *name, struct host_entry entry,
                    struct error *error)
{
    if (strchr(name, '='))
        return error_set(error, "expected a host name before '%s'", error_excerpt(name).text);
    if (strchr(name, '@') && set_user(&entry, strsep(&name, "@"), error) < 0)
        return -1;
    char *rest = split_off_slots(&name);
    /* mpirun_rsh's adapter, after the count, says nothing to a launcher. */
    const char *slots = strsep(&rest, ":");
    if (rest && !is_adapter(rest))
        return error_set(error, "expected one slot count after the host; commas separate hosts, "
                                "and an ssh port is port=N");
    if (slots && *slots && set_count(&entry.slots, slots, error) < 0)
        return -1;
    return *name == '+' ? add_relative(list, name, entry.slots, error)
                        : add_repeated(list, name, entry, error);
}

static int check_entry_count(uint64_t entries, struct error *error)
{
    if (entries > HOST_MAX_MENTIONS)
        return error_set(error, "there are more than the limit of %d entries", HOST_MAX_MENTIONS);
    return 0;
}

/* Other faults are found when the ranges are expanded. */
static uint64_t count_entries(const char *hosts)
{
    struct error unused;
    uint64_t entries = 0;
    char *copy = mem_string(hosts);
    for (char *rest = copy; *rest;) {
        const char *pattern = host_range_next(&rest);
        int names = *pattern ? host_range_count(pattern, &unused) : 0;
        entries += (uint64_t)MAX(names, 0);
    }
    free(copy);
    return entries;
}

static int add_hosts(struct host_list *list, char *hosts, struct host_entry entry,
                     struct error *error)
{
    if (check_entry_count(list->mentions + count_entries(hosts), error) < 0)
        return -1;
    while (*hosts) {
        char *pattern = host_range_next(&hosts);
        if (*pattern && add_host(list, pattern, entry, error) < 0)
            return -1;
    }
    return 0;
}

/* Grid Engine writes `all.q`, or `queue@host` with the line's own host. */
static bool has_queue(char **words, size_t count)
{
    if (count < 3 || !number_is_digits(words[1]))
        return false;
    const char *end = strchrnul(words[2], '@');
    size_t label = strcspn(words[0], ".");
    return (end - words[2] > 2 && strncasecmp(end - 2, ".q", 2) == 0) ||
           (*end && strcspn(end + 1, ".") == label && strncasecmp(end + 1, words[0], label) == 0);
}

static bool is_pairs(char **words, size_t count)
{
    for (size_t i = 1; i < count; i += 2)
        if (!number_is_digits(words[i]))
            return false;
    return count % 2 == 0 && !has_queue(words, count);
}

static int add_words(struct host_list *list, char **words, size_t count, struct error *error)
{
    struct host_entry entry = {0};
    if (is_pairs(words, count)) {
        for (size_t i = 0; i < count; i += 2) {
            entry.slots = 0;
            if (set_count(&entry.slots, words[i + 1], error) < 0 ||
                add_hosts(list, words[i], entry, error) < 0)
                return -1;
        }
        return 0;
    }
    bool has_count = count > 1 && number_is_digits(words[1]);
    if (has_count && set_count(&entry.slots, words[1], error) < 0)
        return -1;
    for (size_t i = 1 + has_count; i < count && !has_queue(words, count); i++)
        if (set_attribute(&entry, words[i], error) < 0)
            return -1;
    if (entry.binding && !list->file)
        return error_set(error, "binding= is for host files; give --binding");
    return add_hosts(list, words[0], entry, error);
}

/* People write `slots = 4`, `n1 : 4` and `n1, n2`. */
static void drop_idle_blanks(char *line)
{
    char *kept = line;
    for (char *at = line; *at;) {
        size_t blanks = strspn(at, BLANKS);
        if (!blanks) {
            *kept++ = *at++;
            continue;
        }
        at += blanks;
        bool joins_last = kept == line || kept[-1] == '=' || kept[-1] == ',';
        if (!joins_last && *at && !strchr("=,:", *at))
            *kept++ = ' ';
    }
    *kept = '\0';
}

/* An entry has two words at most, where a line has several. */
static int check_word_count(const char *line, struct error *error)
{
    size_t count = 0;
    for (const char *at = line; *at; at++)
        count += !isblank((unsigned char)*at) && (at == line || isblank((unsigned char)at[-1]));
    return check_entry_count((count + 1) / 2, error);
}

int host_line_parse(struct host_list *list, const char *line, struct error *error)
{
    if (check_word_count(line, error) < 0)
        return -1;
    char *text = mem_string(line), *rest = text, **words = NULL;
    size_t count = 0;
    drop_idle_blanks(text);
    while (rest && *rest) {
        words = mem_grow(words, count, sizeof *words);
        words[count++] = strsep(&rest, " ");
    }
    int result = count ? add_words(list, words, count, error) : 0;
    free(words);
    free(text);
    return result;
}
