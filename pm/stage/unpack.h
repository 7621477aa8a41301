/* Writes an item's blocks out as files. Whatever its entries say, nothing is written outside its
 * place: each folder is entered by one name, and never through a link. */
#ifndef PANDO_PM_STAGE_UNPACK_H
#define PANDO_PM_STAGE_UNPACK_H

#include "pm/stage/messages.h"

/* As for unpacker_create. Both are NULL for an item that this host does not need. */
struct place {
    char *folder, *name;
};

struct unpacker;

/* `place` is a folder that exists, and `name` a relative path whose folders are made. With an empty
 * name, the item must be a folder, and its contents go into the place. */
struct unpacker *unpacker_create(const char *place, const char *name, struct error *error);
/* For `pando copy`: it leaves the source's own files alone, and a folder that it makes for the item
 * gets that name as its UNPACK_ORIGINAL. The name must outlive it. */
#define UNPACK_ORIGINAL "user.pando.copy_of"
void unpacker_make_copy_of(struct unpacker *unpacker, const char *original);
/* A file that is not whole by now is left nowhere. */
void unpacker_destroy(struct unpacker *unpacker);
int unpacker_add(struct unpacker *unpacker, struct bytes entries, struct bytes content,
                 struct error *error);

#endif
