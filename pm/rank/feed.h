/* A rank's standard input. It asks for more only as the pipe takes what it has, so a rank that
 * never reads causes back-pressure and nothing else. */
#ifndef PANDO_PM_RANK_FEED_H
#define PANDO_PM_RANK_FEED_H

#include "common/basics.h"
#include "common/loop.h"

struct feed;

/* No bytes mean that the rank has closed its end. */
typedef void feed_wanted_fn(void *context, size_t bytes);

/* Takes over the pipe, which is non-blocking. */
struct feed *feed_create(struct event_base *loop, int pipe, feed_wanted_fn *wanted, void *context);
void feed_destroy(struct feed *feed);

/* No bytes mean the end of the file. */
void feed_add(struct feed *feed, struct bytes input);

#endif
