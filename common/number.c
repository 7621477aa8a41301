#include "common/number.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

bool number_is_digits(const char *text)
{
    return *text && !text[strspn(text, "0123456789")];
}

int number_parse(const char *text, int64_t min, int64_t max, int64_t *number, struct error *error)
{
    errno = 0;
    int64_t value = strtoll(text, NULL, 10);
    if (!number_is_digits(text + (*text == '-')) || errno || value < min || value > max)
        return error_set(error, "expected a whole number from %" PRId64 " to %" PRId64 ", not '%s'",
                         min, max, error_excerpt(text).text);
    *number = value;
    return 0;
}

int number_parse_choice(const char *text, const char *choices, int64_t *index, struct error *error)
{
    const char *choice = choices;
    for (*index = 0; *choice; ++*index) {
        size_t length = strcspn(choice, "|");
        if (strlen(text) == length && strncasecmp(text, choice, length) == 0)
            return 0;
        choice += length + (choice[length] == '|');
    }
    return error_set(error, "expected %s, not '%s'", choices, error_excerpt(text).text);
}

int number_parse_size(const char *text, int64_t max, int64_t *bytes, struct error *error)
{
    static const char units[] = "KMG";
    char *end;
    int64_t value = strtoll(text, &end, 10);
    const char *unit = *end && !end[1] ? strchr(units, toupper((unsigned char)*end)) : NULL;
    int shift = unit ? 10 * (int)(unit - units + 1) : 0;
    if (!isdigit((unsigned char)*text) || (*end && !unit) || value > max >> shift)
        return error_set(error, "expected bytes from 0 to %" PRId64 ", such as 64K, not '%s'", max,
                         error_excerpt(text).text);
    *bytes = value << shift;
    return 0;
}

int number_parse_seconds(const char *text, int64_t min_ms, int64_t max_ms, int64_t *ms,
                         struct error *error)
{
    char *end;
    double value = strtod(text, &end) * 1000;
    if (end == text || *end || !(value >= (double)min_ms && value <= (double)max_ms))
        return error_set(error, "expected seconds from %g to %g, not '%s'", (double)min_ms / 1000,
                         (double)max_ms / 1000, error_excerpt(text).text);
    *ms = (int64_t)value;
    return 0;
}

int number_parse_field(const char *name, const char *text, int64_t min, int64_t max, int *number,
                       struct error *error)
{
    int64_t value;
    if (!text)
        return error_set(error, "the field '%s' is missing", name);
    if (number_parse(text, min, max, &value, error) < 0)
        return error_prefix(error, "the field '%s'", name);
    *number = (int)value;
    return 0;
}

struct excerpt number_format_size(uint64_t bytes)
{
    static const char units[][sizeof "KiB"] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    double size = (double)bytes;
    size_t unit = 0;
    for (; size >= 1024; unit++)
        size /= 1024;
    struct excerpt text;
    snprintf(text.text, sizeof text.text, "%.*f %s", unit > 0, size, units[unit]);
    return text;
}
