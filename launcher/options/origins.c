#include "launcher/options/origins.h"

#include <stdlib.h>

#include "common/basics.h"
#include "common/memory.h"

enum { MOST_WIDTH = 48 };

void origins_note(struct origins *origins, const char *names, const char *value, const char *source)
{
    origins->items = mem_grow(origins->items, origins->count, sizeof *origins->items);
    origins->items[origins->count++] =
        (struct origin){mem_copy(names, strcspn(names, ",")), value ? mem_string(value) : NULL,
                        source ? mem_string(source) : NULL};
}

const struct origin *origins_find(const struct origins *origins, const char *option)
{
    for (size_t i = origins->count; i--;)
        if (text_is(origins->items[i].option, option))
            return &origins->items[i];
    return NULL;
}

void origins_forget(struct origins *origins, size_t count)
{
    while (origins->count > count) {
        struct origin *origin = &origins->items[--origins->count];
        free(origin->option);
        free(origin->value);
        free(origin->source);
    }
}

void origins_note_unused(struct origins *origins, const char *setting, const char *reason)
{
    origins->unused = mem_grow(origins->unused, origins->unused_count, sizeof *origins->unused);
    origins->unused[origins->unused_count++] = mem_format("%s: %s", setting, reason);
}

static struct phrase choice_of(const struct origin *origin)
{
    return error_one_line(phrase_format("%s%s%s", origin->option, origin->value ? " " : "",
                                        origin->value ? origin->value : "")
                              .text);
}

void origins_print(const struct origins *origins, FILE *out)
{
    bool is_plain = !origins->unused_count;
    int width = (int)strlen("CHOICE");
    for (size_t i = 0; i < origins->count; i++) {
        is_plain &= !origins->items[i].source;
        width = MAX(width, MIN((int)strlen(choice_of(&origins->items[i]).text), MOST_WIDTH));
    }
    if (is_plain)
        return;
    const char *gap = "\n";
    for (size_t i = 0; i < origins->count; i++) {
        const struct origin *origin = &origins->items[i];
        if (text_is(origin->option, "--dry-run"))
            continue;
        if (*gap)
            fprintf(out, "%s%-*s  FROM\n", gap, width, "CHOICE");
        gap = "";
        fprintf(out, "%-*s  %s\n", width, choice_of(origin).text,
                origin->source ? error_one_line(origin->source).text : "the command line");
    }
    for (size_t i = 0; i < origins->unused_count; i++)
        fprintf(out, "%snot used: %s\n", i ? "" : "\n", error_one_line(origins->unused[i]).text);
}

void origins_release(struct origins *origins)
{
    origins_forget(origins, 0);
    free(origins->items);
    while (origins->unused_count)
        free(origins->unused[--origins->unused_count]);
    free(origins->unused);
    *origins = (struct origins){0};
}
