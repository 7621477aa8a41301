#include "pm/process/program.h"

#include <stdlib.h>

#include "common/basics.h"
#include "common/memory.h"

static char **paths_of(const char *name, const char *search)
{
    if (strchr(name, '/') || !*name) {
        char **paths = mem_array(2, sizeof *paths);
        paths[0] = mem_string(name);
        return paths;
    }
    size_t count = 1;
    for (const char *at = search; *at; at++)
        count += *at == ':';
    char **paths = mem_array(count + 1, sizeof *paths);
    for (size_t i = 0; i < count; i++) {
        int length = (int)strcspn(search, ":");
        paths[i] = mem_format("%.*s%s/%s", length, search, length ? "" : ".", name);
        search += length + 1;
    }
    return paths;
}

struct program program_make(const char *const *argv, const char *search)
{
    size_t count = 0;
    while (argv[count])
        count++;
    const char **shell_argv = mem_array(count + 2, sizeof *shell_argv);
    shell_argv[0] = "/bin/sh";
    memcpy(shell_argv + 1, argv, count * sizeof *argv);
    return (struct program){paths_of(argv[0] ? argv[0] : "", search), argv, shell_argv};
}

void program_release(struct program *program)
{
    mem_free_strings(program->paths);
    free(program->shell_argv);
    *program = (struct program){0};
}

char *program_search_widely(void)
{
    const char *path = getenv("PATH");
    return mem_format("%s%s" PROGRAM_DEFAULT_SEARCH, path ? path : "", path ? ":" : "");
}

/* Other launchers find a program in the working directory too, and scripts rely on that. */
char *program_search_of(const char *first, const char *path)
{
    return mem_format("%s%s%s:.", first, *first ? ":" : "", path ? path : PROGRAM_DEFAULT_SEARCH);
}
