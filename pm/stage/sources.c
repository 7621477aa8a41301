#include "pm/stage/sources.h"

#include <libgen.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "common/memory.h"
#include "pm/cache/cache.h"
#include "pm/process/program.h"

char *sources_absolute(const struct job_spec *spec, const char *path)
{
    return *path == '/' ? mem_string(path) : mem_format("%s/%s", spec->staging.origin, path);
}

char *sources_name(const char *path)
{
    char *copy = mem_string(path), *last = basename(copy);
    char *name = mem_string(text_is(last, ".") || text_is(last, "..") || *last == '/' ? "" : last);
    free(copy);
    return name;
}

char *sources_settle(const char *path)
{
    char *copy = mem_string(path), *folder = realpath(dirname(copy), NULL);
    char *name = sources_name(path), *settled = folder ? mem_format("%s/%s", folder, name) : NULL;
    free(name);
    free(folder);
    free(copy);
    return settled;
}

const char *sources_rest_in_stage(const struct job_spec *spec, const char *word)
{
    const char *rest = staging_rest_of(word);
    return rest || !spec->name.spawn ? rest : cache_rest_in_job_folder(word, STAGE_FOLDER);
}

/* Takes over the path. */
static char *if_executable(char *path)
{
    struct stat file;
    if (stat(path, &file) == 0 && S_ISREG(file.st_mode) && access(path, X_OK) == 0)
        return path;
    free(path);
    return NULL;
}

/* Takes over the path, which is within the stage. */
static char *find_staged(const struct job_spec *spec, char *within)
{
    const char *rest = within;
    char *found = NULL;
    while (*rest == '/' || text_starts(rest, "./"))
        rest++;
    for (const char **path = spec->staging.paths; *path && !found; path++) {
        char *name = sources_name(*path), *source = sources_absolute(spec, *path);
        size_t length = strlen(name);
        if (!length || (text_starts(rest, name) && (!rest[length] || rest[length] == '/')))
            found = if_executable(mem_format("%s%s%s", source, length ? "" : "/", rest + length));
        free(source);
        free(name);
    }
    free(within);
    return found;
}

static char *find_at(const struct job_spec *spec, const struct job_app *app, const char *path,
                     bool *is_staged)
{
    /* A program that spawns itself names its own copy. */
    const char *original = cache_rest_in_job_folder(path, PROGRAMS_FOLDER);
    const char *in_stage = sources_rest_in_stage(spec, path),
               *directory = sources_rest_in_stage(spec, app->directory);
    if (*path == '/' && !in_stage)
        return if_executable(mem_string(original ? original : path));
    char *found = in_stage    ? find_staged(spec, mem_string(in_stage))
                  : directory ? find_staged(spec, mem_format("%s/%s", directory, path))
                              : if_executable(mem_format("%s/%s", app->directory, path));
    *is_staged = found && (in_stage || directory);
    return found || !*spec->staging.origin ? found : if_executable(sources_absolute(spec, path));
}

char *sources_find_program(const struct job_spec *spec, const struct job_app *app, const char *word,
                           bool *is_staged)
{
    char *search = program_search_of(app->search, job_app_variable(spec, app, "PATH"));
    struct program program = program_make((const char *[]){word, NULL}, search);
    char *found = NULL;
    *is_staged = false;
    for (char **path = program.paths; *path && !found; path++)
        found = find_at(spec, app, *path, is_staged);
    program_release(&program);
    free(search);
    return found;
}
