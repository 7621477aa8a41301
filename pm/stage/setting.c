#include "pm/stage/setting.h"

#include <stdlib.h>

#include "common/memory.h"

void setting_add(char **list, const char *item, size_t length)
{
    for (const char *at = *list; at && *at; at += strcspn(at, ":"), at += *at == ':')
        if (strcspn(at, ":") == length && strncmp(at, item, length) == 0)
            return;
    char *longer = mem_format("%s%s%.*s", *list ? *list : "", *list ? ":" : "", (int)length, item);
    free(*list);
    *list = longer;
}

static char *expanded(const char *word, const char *stage)
{
    const char *rest = stage ? staging_rest_of(word) : NULL;
    return rest ? mem_format("%s%s", stage, rest) : mem_string(word);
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
        *next++ = mem_string(*variable);
    if (stage)
        *next++ = mem_format(STAGE_VARIABLE "=%s", stage);
    if (setting->search)
        *next++ = prepended("LD_LIBRARY_PATH", setting->search,
                            job_app_variable(spec, app, "LD_LIBRARY_PATH"));
    if (setting->preload)
        *next =
            prepended("LD_PRELOAD", setting->preload, job_app_variable(spec, app, "LD_PRELOAD"));
    return variables;
}

void setting_apply(const struct app_setting *setting, const struct job_spec *spec,
                   const struct job_app *app, const char *stage, struct msg *apps)
{
    char **argv = mem_array(count_of(app->argv) + 1, sizeof *argv);
    for (size_t i = 0; app->argv[i]; i++)
        argv[i] = expanded(!i && setting->program ? setting->program : app->argv[i], stage);
    char **variables = variables_of(setting, spec, app, stage);
    char *directory = expanded(setting->starts_in_stage ? stage : app->directory, stage);
    struct job_app local = *app;
    local.argv = (const char **)argv;
    local.variables = (const char **)variables;
    local.directory = directory;
    job_app_put(apps, &local);
    mem_free_strings(argv);
    mem_free_strings(variables);
    free(directory);
}

void setting_release(struct app_setting *setting)
{
    free(setting->program);
    free(setting->search);
    free(setting->preload);
}
