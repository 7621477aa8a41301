/* An item on the launch host: first its entries, and then its blocks. */
#ifndef PANDO_PM_STAGE_WALK_H
#define PANDO_PM_STAGE_WALK_H

#include "pm/stage/messages.h"

enum { WALK_MAX_ENTRIES = 1000000 };

/* Appends the item's entries, and fills in its size and whether it is a folder. `count` counts
 * toward the limit. The item itself may be a link, which is followed unless it is Pando's own. */
int walk_item(struct item *item, struct msg *entries, uint32_t *count, struct error *error);

struct packer;

/* Both must outlive it. */
struct packer *packer_create(const struct item *item, struct bytes entries);
void packer_destroy(struct packer *packer);
bool packer_is_done(const struct packer *packer);
/* Fills a slot with the next block, and sets the offer's size, digest and entries. Fails if a file
 * is no longer as the walk found it, or changes while it is read. */
int packer_next(struct packer *packer, char *slot, struct offer *offer, struct error *error);

#endif
