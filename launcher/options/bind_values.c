#include "launcher/options/bind_values.h"

#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

#include "binding/binder.h"
#include "common/memory.h"
#include "common/number.h"

enum { MAX_MAP_SIZE = 1 << 20 };

bool bind_word_is(const char *word, const char *choices)
{
    for (size_t size; word && *choices; choices += size + (choices[size] == '|')) {
        size = strcspn(choices, "|");
        if (strncasecmp(word, choices, size) == 0 && !word[size])
            return true;
    }
    return false;
}

char *bind_word_after(char *word, const char *prefix)
{
    return word && strncasecmp(word, prefix, strlen(prefix)) == 0 ? word + strlen(prefix) : NULL;
}

int bind_refuse(const char *expected, const char *word, struct error *error)
{
    return error_set(error, "expected %s, not '%s'", expected,
                     error_excerpt(word ? word : "").text);
}

int bind_parse_count(const char *text, uint32_t *count, struct error *error)
{
    int64_t number;
    if (number_parse(text ? text : "", 1, INT32_MAX, &number, error) < 0)
        return -1;
    *count = (uint32_t)number;
    return 0;
}

char *bind_keep(struct bind_options *options, char *text)
{
    options->made.items = mem_grow(options->made.items, options->made.count, sizeof text);
    return options->made.items[options->made.count++] = text;
}

char *bind_obey(struct bind_options *options, const struct bind_variables *variables,
                const char *name)
{
    const char *value = variables->get(variables, name, false);
    if (!value)
        return NULL;
    if (variables->origins)
        origins_note(variables->origins, "binding", value, name);
    return bind_keep(options, mem_string(value));
}

bool bind_is_mapped(const struct bind_request *request)
{
    return request->bind_to || request->map_by || request->needs_those_cpus ||
           bind_text_is_given(request->cpu_map);
}

void bind_by_number(struct bind_request *request)
{
    request->bind_to = BIND_HWTHREAD;
    request->counts_hwthreads = true;
    request->domains = (struct domain_request){ORDER_RANGE, LAYOUT_PLATFORM};
}

static bool is_hexadecimal(const char *text)
{
    return *text && !text[strspn(text, "0123456789abcdefABCDEF")];
}

static int write_mask(FILE *map, char *text, struct error *error)
{
    const char *digits = bind_word_after(text, "0x") ? text + 2 : text;
    size_t length = strlen(digits), zeros = strspn(digits, "0");
    if (!is_hexadecimal(digits) || zeros == length || length - zeros > MASK_BITS / 4)
        return bind_refuse("a mask such as 0xf0, with some bit set", text, error);
    const char *separator = "";
    for (size_t bit = 0; bit < 4 * (length - zeros); bit++) {
        int digit = tolower((unsigned char)digits[length - 1 - bit / 4]);
        if ((digit <= '9' ? digit - '0' : digit - 'a' + 10) >> bit % 4 & 1) {
            fprintf(map, "%s%zu", separator, bit);
            separator = ",";
        }
    }
    return 0;
}

static int write_number(FILE *map, char *text, struct error *error)
{
    const char *digits = bind_word_after(text, "0x");
    bool is_number = digits ? is_hexadecimal(digits) : number_is_digits(text);
    unsigned long number = strtoul(text, NULL, digits ? 16 : 10);
    if (!is_number || number >= MASK_BITS)
        return bind_refuse(phrase_format("a number below %d", MASK_BITS).text, text, error);
    fprintf(map, "%lu", number);
    return 0;
}

static int write_range(FILE *map, const char *text, bool one_each, struct error *error)
{
    char *end;
    unsigned long first = strtoul(text, &end, 10), last = first;
    if (*end == '-' && isdigit((unsigned char)end[1]))
        last = strtoul(end + 1, &end, 10);
    if (!isdigit((unsigned char)*text) || *end || last < first || last >= MASK_BITS)
        return bind_refuse("a number or a range such as 0-3", text, error);
    fprintf(map, "%lu", first);
    for (unsigned long cpu = first + 1; one_each && cpu <= last; cpu++)
        fprintf(map, ":%lu", cpu);
    if (!one_each && last > first)
        fprintf(map, "-%lu", last);
    return 0;
}

static int write_item(FILE *map, enum map_items items, char *item, struct error *error)
{
    if (items == MAP_OF_MASKS)
        return write_mask(map, item, error);
    if (items == MAP_OF_NUMBERS)
        return write_number(map, item, error);
    if (items != MAP_OF_LISTS && text_is(item, "-1")) {
        fputc('-', map);
        return 0;
    }
    for (const char *range; (range = strsep(&item, ","));) {
        if (write_range(map, range, items == MAP_OF_CPUS, error) < 0)
            return -1;
        fputs(item ? "," : "", map);
    }
    return 0;
}

static int write_map(FILE *map, enum map_items items, char *text, struct error *error)
{
    const char *separators = items == MAP_OF_LISTS ? ":" : items == MAP_OF_MASKS ? ",:" : ",";
    for (char *rest; (rest = strsep(&text, separators));) {
        char *item = items <= MAP_OF_MASKS ? strsep(&rest, "*") : rest;
        uint32_t repeats = 1;
        if (items <= MAP_OF_MASKS && rest && bind_parse_count(rest, &repeats, error) < 0)
            return -1;
        while (repeats--) {
            if (write_item(map, items, item, error) < 0)
                return -1;
            if (ftell(map) > MAX_MAP_SIZE)
                return error_set(error, "the map is longer than the limit of %d bytes",
                                 MAX_MAP_SIZE);
            fputs(repeats || (text && *text) ? ":" : "", map);
        }
        if (text && !*text) /* scripts that build a list often leave a separator at its end */
            break;
    }
    return 0;
}

int bind_parse_map(struct bind_options *options, enum map_items items, char *text, const char **map,
                   struct error *error)
{
    char *made;
    size_t size;
    FILE *stream = mem_stream_open(&made, &size);
    int result = write_map(stream, items, text, error);
    mem_stream_close(stream);
    *map = bind_keep(options, made);
    return result;
}
