/* As with cp, a copy goes into a folder that exists. But a folder that is an earlier copy of it is
 * brought up to date. */
#include "pm/stage/destination.h"

#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#include "pm/stage/sources.h"
#include "pm/stage/unpack.h"

static bool is_one_file(const char *path, const char *other)
{
    struct stat ours, theirs;
    return stat(path, &ours) == 0 && stat(other, &theirs) == 0 && ours.st_dev == theirs.st_dev &&
           ours.st_ino == theirs.st_ino;
}

static bool is_earlier_copy(const char *folder, const char *name, const struct item *item)
{
    char original[NAME_MAX + 1] = "";
    return item->is_folder && *item->name &&
           (text_is(name, item->name) ||
            (getxattr(folder, UNPACK_ORIGINAL, original, NAME_MAX) > 0 &&
             text_is(original, item->name)));
}

int destination_place(const char *destination, const struct item *item, bool is_launch_host,
                      struct place *place, struct error *error)
{
    struct stat old;
    bool exists = stat(destination, &old) == 0, is_folder = exists && S_ISDIR(old.st_mode);
    if (exists && !is_folder && (item->is_folder || !S_ISREG(old.st_mode)))
        return error_set(error, "%s is in the way, and is no %s", destination,
                         item->is_folder ? "folder" : "plain file");
    char *name = sources_name(destination), *copy = is_folder ? realpath(destination, NULL) : NULL;
    copy = copy ? copy : mem_string(destination);
    if (!*name || destination[strlen(destination) - 1] == '/' ||
        (is_folder && !is_earlier_copy(destination, name, item))) {
        *place = (struct place){mem_string(destination), mem_string(item->name)};
    } else {
        place->name = sources_name(copy);
        place->folder = mem_string(dirname(copy));
    }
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
