#include "pm/pmix/client_library.h"

#include <stdlib.h>
#include <sys/stat.h>

#include "common/basics.h"
#include "common/memory.h"

#define LIBRARY "/libpmix.so.2."
#define SEARCH_PATH "LD_LIBRARY_PATH="

enum { MINOR_OF_VERSION_4_2 = 6 }; /* in the file's name */

static FILE *open_of(pid_t pid, const char *name)
{
    char *path = mem_format("/proc/%d/%s", pid, name);
    FILE *file = fopen(path, "re");
    free(path);
    return file;
}

/* In a container, the same path may be another file. */
static bool is_same_here(pid_t pid, const char *path)
{
    struct stat ours, theirs;
    char *from_its_root = mem_format("/proc/%d/root%s", pid, path);
    bool is_same = stat(path, &ours) == 0 && stat(from_its_root, &theirs) == 0 &&
                   ours.st_dev == theirs.st_dev && ours.st_ino == theirs.st_ino;
    free(from_its_root);
    return is_same;
}

static char *find_directory(pid_t pid)
{
    FILE *maps = open_of(pid, "maps");
    if (!maps)
        return NULL;
    char *line = NULL, *name = NULL, *directory = NULL;
    for (size_t room = 0; !name && getline(&line, &room, maps) > 0;)
        name = strstr(line, LIBRARY);
    if (name && strtoul(name + strlen(LIBRARY), NULL, 10) >= MINOR_OF_VERSION_4_2) {
        const char *path = strchr(line, '/');
        name[strcspn(name, "\n")] = '\0';
        if (is_same_here(pid, path) && !strpbrk(path, ":;"))
            directory = mem_copy(path, (size_t)(name - path));
    }
    free(line);
    (void)fclose(maps); /* it was only read */
    return directory;
}

/* By these a library that has been moved finds its plugins. */
static bool is_prefix(const char *entry)
{
    return text_starts(entry, "PMIX_PREFIX=") || text_starts(entry, "PMIX_INSTALL_PREFIX=");
}

static void add(char ***entries, size_t *count, char *entry)
{
    *entries = mem_grow(*entries, *count, sizeof entry);
    (*entries)[(*count)++] = entry;
}

char **client_library_environment(pid_t client)
{
    char *directory = find_directory(client);
    FILE *theirs = directory ? open_of(client, "environ") : NULL;
    if (!theirs) {
        free(directory);
        return NULL;
    }
    char **entries = NULL, *entry = NULL, *search = NULL;
    size_t count = 0;
    for (char **ours = environ; *ours; ours++)
        if (!is_prefix(*ours) && !text_starts(*ours, SEARCH_PATH))
            add(&entries, &count, mem_string(*ours));
    for (size_t room = 0; getdelim(&entry, &room, '\0', theirs) > 0;) {
        if (is_prefix(entry))
            add(&entries, &count, mem_string(entry));
        else if (!search && text_starts(entry, SEARCH_PATH) && entry[strlen(SEARCH_PATH)])
            search = mem_format(":%s", entry + strlen(SEARCH_PATH));
    }
    /* Ours has what a deployed server needs beside that library. */
    const char *own = getenv("LD_LIBRARY_PATH");
    add(&entries, &count,
        mem_format(SEARCH_PATH "%s%s%s%s", directory, search ? search : "", own && *own ? ":" : "",
                   own ? own : ""));
    /* What the library lacks must show before it has a client. */
    add(&entries, &count, mem_string("LD_BIND_NOW=1"));
    add(&entries, &count, NULL);
    (void)fclose(theirs); /* it was only read */
    free(entry);
    free(search);
    free(directory);
    return entries;
}
