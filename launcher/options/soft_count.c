#include "launcher/options/soft_count.h"

#include <stdlib.h>

#include "common/basics.h"
#include "common/memory.h"
#include "common/number.h"

/* Ascending, and from 1 on. It is empty if first > last. */
struct series {
    int64_t first, last, step;
};

static int parse_series(char *text, struct series *series, struct error *error)
{
    int64_t numbers[3] = {0, 0, 1};
    size_t count = 0;
    for (; text && count < COUNT_OF(numbers); count++)
        if (number_parse(strsep(&text, ":"), -INT32_MAX, INT32_MAX, &numbers[count], error) < 0)
            return -1;
    int64_t from = numbers[0], to = count > 1 ? numbers[1] : from, step = numbers[2];
    if (text || !step || (to - from) * step < 0)
        return error_set(error, "expected N, FIRST:LAST or FIRST:LAST:STEP, with a step that "
                                "leads from the first to the last");
    to = from + (to - from) / step * step;
    *series = (struct series){MIN(from, to), MAX(from, to), llabs(step)};
    if (series->first < 1)
        series->first += (-series->first / series->step + 1) * series->step;
    return 0;
}

int soft_count_choose(const char *text, uint32_t room, uint32_t limit, uint32_t *count,
                      struct error *error)
{
    int64_t largest = 0, smallest = INT64_MAX;
    int result = 0;
    char *copy = mem_string(text);
    for (char *rest = copy; rest && result == 0;) {
        struct series series;
        result = parse_series(strsep(&rest, ","), &series, error);
        if (result < 0 || series.first > MIN(series.last, limit))
            continue;
        int64_t top = MIN(series.last, MIN(room, limit));
        smallest = MIN(smallest, series.first);
        if (top >= series.first)
            largest = MAX(largest, top - (top - series.first) % series.step);
    }
    free(copy);
    if (result == 0 && smallest == INT64_MAX)
        result = error_set(error, "it allows no count from 1 to %u", limit);
    *count = (uint32_t)(largest ? largest : smallest);
    return result < 0 ? error_prefix(error, "-soft '%s'", error_excerpt(text).text) : 0;
}
