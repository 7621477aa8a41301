#include "launcher/options/origins.h"

#include <stdlib.h>

#include "common/basics.h"
#include "common/memory.h"

enum { CHOICE_WIDTH = 32 };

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

void origins_print(const struct origins *origins, FILE *out)
{
    fprintf(out, "%-*s  FROM\n", CHOICE_WIDTH, "CHOICE");
    for (size_t i = 0; i < origins->count; i++) {
        const struct origin *origin = &origins->items[i];
        struct phrase choice =
            phrase_format("%s %s", origin->option, origin->value ? origin->value : "");
        if (!text_is(origin->option, "--dry-run"))
            fprintf(out, "%-*s  %s\n", CHOICE_WIDTH, error_one_line(choice.text).text,
                    origin->source ? error_one_line(origin->source).text : "the command line");
    }
}

void origins_release(struct origins *origins)
{
    for (size_t i = 0; i < origins->count; i++) {
        free(origins->items[i].option);
        free(origins->items[i].value);
        free(origins->items[i].source);
    }
    free(origins->items);
    *origins = (struct origins){0};
}
