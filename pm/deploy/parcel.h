/* What a daemon sends to hosts that lack it: a script for their shell, its own program, and the
 * libraries that this loads. All its logins share one, which is packed when the first needs it. */
#ifndef PANDO_PM_DEPLOY_PARCEL_H
#define PANDO_PM_DEPLOY_PARCEL_H

#include "common/loop.h"

/* Starts zeroed. */
struct parcel {
    struct parcel_file *files;
    size_t count;
    char *script;
    char *first_taker; /* a host that has been sent the files, or NULL */
};

/* Unless it is packed. `cache` is as in struct tree_settings. */
int parcel_pack(struct parcel *parcel, const char *cache, struct error *error);
/* By reference, so the parcel must outlive the buffer's content. */
void parcel_add_files(const struct parcel *parcel, struct evbuffer *out);
void parcel_release(struct parcel *parcel);

#endif
