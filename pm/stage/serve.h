/* The daemon's program in its other parts, in which it may block. */
#ifndef PANDO_PM_STAGE_SERVE_H
#define PANDO_PM_STAGE_SERVE_H

#include "common/error.h"

#define SERVE_AS_WORKER "--stage"
#define SERVE_AS_SWEEPER "--sweep"

/* Answers the daemon on the standard streams until it closes them. */
int serve_as_worker(struct error *error);

/* Removes what a killed worker left in the cache with that base. */
int serve_as_sweeper(const char *base);

/* As the rank of `pando cache`, with the words after STAGE_CACHE_ROLE. */
int serve_cache_command(char **words, struct error *error);

#endif
