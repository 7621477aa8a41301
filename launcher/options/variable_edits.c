#include "launcher/options/variable_edits.h"

#include <stdlib.h>

#include "common/basics.h"
#include "common/memory.h"

static char **find_last(const struct option_texts *variables, const char *name)
{
    for (size_t i = variables->count; i--;)
        if (text_starts(variables->items[i], name) && variables->items[i][strlen(name)] == '=')
            return &variables->items[i];
    return NULL;
}

/* An empty list gets no separator, which in a path would stand for the working directory. */
static char *edited(const char *name, const char *old, const char *edit, bool goes_first)
{
    const char *bracket = edit + strlen(name), *added = strchr(edit, '=') + 1;
    if (!old || !*old || !*added)
        return mem_format("%s=%s%s", name, old ? old : "", added);
    return mem_format("%s=%s%c%s", name, goes_first ? added : old,
                      *bracket == '[' ? bracket[1] : ':', goes_first ? old : added);
}

static void apply(const char *edit, bool goes_first, struct option_texts *variables,
                  bool is_for_job)
{
    char *name = mem_copy(edit, strcspn(edit, "[=")), **given = find_last(variables, name);
    if (given) {
        char *text = edited(name, *given + strlen(name) + 1, edit, goes_first);
        free(*given);
        *given = text;
    } else if (is_for_job) {
        variables->items = mem_grow(variables->items, variables->count, sizeof name);
        variables->items[variables->count++] = edited(name, getenv(name), edit, goes_first);
    }
    free(name);
}

void variable_edits_apply(const struct variable_edits *edits, struct option_texts *variables,
                          bool is_for_job)
{
    for (size_t i = 0; i < edits->prepended.count; i++)
        apply(edits->prepended.items[i], true, variables, is_for_job);
    for (size_t i = 0; i < edits->appended.count; i++)
        apply(edits->appended.items[i], false, variables, is_for_job);
}
