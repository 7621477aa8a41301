#include "pm/stage/setting.h"

#include <stdlib.h>

#include "common/memory.h"
#include "pm/stage/sources.h"

void setting_add(char **list, const char *item, size_t length)
{
    for (const char *at = *list; at && *at; at += strcspn(at, ":"), at += *at == ':')
        if (strcspn(at, ":") == length && strncmp(at, item, length) == 0)
            return;
    char *longer = mem_format("%s%s%.*s", *list ? *list : "", *list ? ":" : "", (int)length, item);
    free(*list);
    *list = longer;
}

static char *expanded(const struct job_spec *spec, const char *word, const char *stage)
{
    const char *rest = sources_rest_in_stage(spec, word);
    return stage && rest ? mem_format("%s%s", stage, rest) : mem_string(word);
}

static char *expanded_variable(const struct job_spec *spec, const char *variable, const char *stage)
{
    const char *equals = strchr(variable, '=');
    if (!equals)
        return mem_string(variable);
    char *value = expanded(spec, equals + 1, stage);
    char *whole = mem_format("%.*s=%s", (int)(equals - variable), variable, value);
    free(value);
    return whole;
}

static size_t count_of(const char *const *texts)
{
    size_t count = 0;
    while (texts[count])
        count++;
    return count;
}

static char *prepended(const char *name, const char *ours, const char *users)
{
    bool has_users = users && *users;
    return mem_format("%s=%s%s%s", name, ours, has_users ? ":" : "", has_users ? users : "");
}

static char **variables_of(const struct app_setting *setting, const struct job_spec *spec,
                           const struct job_app *app, const char *stage)
{
    enum { MOST_ADDED = 3 };
    char **variables = mem_array(count_of(app->variables) + MOST_ADDED + 1, sizeof *variables);
    char **next = variables;
    for (const char **variable = app->variables; *variable; variable++)
        *next++ = expanded_variable(spec, *variable, stage);
    const struct job_app so_far = {.variables = (const char **)variables};
    if (stage)
        *next++ = mem_format(STAGE_VARIABLE "=%s", stage);
    if (setting->search)
        *next++ = prepended("LD_LIBRARY_PATH", setting->search,
                            job_app_variable(spec, &so_far, "LD_LIBRARY_PATH"));
    if (setting->preload)
        *next = prepended("LD_PRELOAD", setting->preload,
                          job_app_variable(spec, &so_far, "LD_PRELOAD"));
    return variables;
}

void setting_apply(const struct app_setting *setting, const struct job_spec *spec,
                   const struct job_app *app, const char *stage, struct msg *apps)
{
    char **argv = mem_array(count_of(app->argv) + 1, sizeof *argv);
    for (size_t i = 0; app->argv[i]; i++)
        argv[i] = !i && setting->program ? mem_string(setting->program)
                                         : expanded(spec, app->argv[i], stage);
    char **variables = variables_of(setting, spec, app, stage);
    char *directory =
        setting->starts_in_stage ? mem_string(stage) : expanded(spec, app->directory, stage);
    char *search = expanded(spec, app->search, stage);
    struct job_app local = *app;
    local.search = search;
    local.argv = (const char **)argv;
    local.variables = (const char **)variables;
    local.directory = directory;
    job_app_put(apps, &local);
    mem_free_strings(argv);
    mem_free_strings(variables);
    free(directory);
    free(search);
}

void setting_release(struct app_setting *setting)
{
    free(setting->program);
    free(setting->search);
    free(setting->preload);
}
