/* A file goes into a folder that exists, as with cp. A folder takes the place of one, so that a
 * second copy does what the first did. */
#include "pm/stage/destination.h"

#include <libgen.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "pm/stage/sources.h"

static bool is_one_file(const char *path, const char *other)
{
    struct stat ours, theirs;
    return stat(path, &ours) == 0 && stat(other, &theirs) == 0 && ours.st_dev == theirs.st_dev &&
           ours.st_ino == theirs.st_ino;
}

/* A folder such as /tmp, another user's or the home cannot be an earlier copy. */
static bool is_container(const char *path, const struct stat *folder)
{
    const char *home = getenv("HOME");
    return folder->st_mode & S_ISVTX || folder->st_uid != geteuid() ||
           (home && is_one_file(home, path));
}

int destination_place(const char *destination, const struct item *item, bool is_launch_host,
                      struct place *place, struct error *error)
{
    struct stat old;
    bool exists = stat(destination, &old) == 0, is_folder = exists && S_ISDIR(old.st_mode);
    if (exists && !is_folder && (item->is_folder || !S_ISREG(old.st_mode)))
        return error_set(error, "%s is in the way, and is no %s", destination,
                         item->is_folder ? "folder" : "plain file");
    char *name = sources_name(destination), *copy = mem_string(destination);
    if (!*name || destination[strlen(destination) - 1] == '/' ||
        (is_folder && (!item->is_folder || is_container(destination, &old))))
        *place = (struct place){mem_string(destination), mem_string(item->name)};
    else if (is_folder)
        *place = (struct place){mem_string(destination), mem_string("")};
    else
        *place = (struct place){mem_string(dirname(copy)), mem_string(name)};
    char *target = mem_format("%s/%s", place->folder, place->name);
    if (is_launch_host && is_one_file(item->source, target)) {
        free(place->folder);
        free(place->name);
        *place = (struct place){0};
    }
    free(target);
    free(copy);
    free(name);
    return 0;
}
