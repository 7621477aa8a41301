/* A host's cache, in a folder that only its user can enter:
 *
 *     pando-cache-UID/blocks/DIGEST   content that has come, after a label that says what of
 *                     jobs/ID/        a running job's own copy of its files
 *                     pando/DIGEST/   a Pando that was deployed here
 *
 * Whoever uses a folder of the last two kinds holds a lock on it. A block is read whole before
 * anything relies on it, so it may go at any time. All calls block. */
#ifndef PANDO_PM_CACHE_CACHE_H
#define PANDO_PM_CACHE_CACHE_H

#include <stdio.h>

#include "pm/cache/digest.h"

#define CACHE_NAME "pando-cache-"
/* Unless the user names a base, the first of these that can hold programs. */
#define CACHE_BASES "/tmp", "/var/tmp", "/dev/shm"
#define CACHE_DEPLOYMENTS "pando"
/* Under a deployment's prefix: the libraries that Pando needs and the host lacks. */
#define CARRIED_LIBRARIES "lib/carried"

/* In a job's folder: what --stage sends, and what --bcast sends. */
#define STAGE_FOLDER "stage"
#define PROGRAMS_FOLDER "root"

struct cache;

/* `base` may be empty. Without `makes`, a cache that does not exist is a failure with ENOENT as
 * its code. */
struct cache *cache_open(const char *base, uint64_t limit, bool makes, struct error *error);
/* Enforces the limit, and removes the job's folder. Accepts NULL. */
void cache_close(struct cache *cache);
const char *cache_path(const struct cache *cache);

/* False unless it has that content, sound. */
bool cache_get(struct cache *cache, struct digest digest, char *content, size_t size);
/* Keeps it if there is room, even after `still_to_come` more bytes are written elsewhere. */
void cache_put(struct cache *cache, struct digest digest, struct bytes content, const char *label,
               uint64_t still_to_come);
/* Drops what is not in use, if that many bytes would not fit beside it. */
void cache_make_room(struct cache *cache, int folder, uint64_t size);
void cache_enforce_limit(struct cache *cache);
/* Drops all that is not in use. A deployment that is will go with its last daemon. */
void cache_clear(struct cache *cache);
void cache_print(struct cache *cache, FILE *out);

/* A folder that lasts until the cache is closed. Its path is the same on all hosts if it can be. */
const char *cache_job_folder(struct cache *cache, uint64_t job, struct error *error);
/* What follows that part of any job's folder in a path, or NULL if the path is not in one. */
const char *cache_rest_in_job_folder(const char *path, const char *part);
/* Removes the folders of jobs whose daemons were killed. */
void cache_sweep(const char *base);
/* Marks a deployment as used until the descriptor that this returns is closed. */
int cache_hold_deployment(const char *path, struct error *error);
/* Removes it if the cache has been cleared meanwhile, and nobody else holds it. */
void cache_leave_deployment(int hold, const char *path);

#endif
