/* Which of a plan's items a host needs, where they go, and what that means for its ranks. */
#ifndef PANDO_PM_STAGE_PLACES_H
#define PANDO_PM_STAGE_PLACES_H

#include "pm/cache/cache.h"
#include "pm/stage/roles.h"
#include "pm/stage/unpack.h"

struct places;

struct places *places_create(const struct assignment *assignment);
void places_destroy(struct places *places);

/* Fills in a place for each item; their texts are the caller's. The cache may be NULL for a copy.
 */
int places_choose(struct places *places, const struct plan *plan, struct cache *cache,
                  struct place *chosen, struct error *error);
/* After all rounds so far. */
void places_describe_apps(const struct places *places, struct msg *apps);
/* For the user, or empty. */
const char *places_notice(const struct places *places);

#endif
