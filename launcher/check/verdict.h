/* Which hosts and links are to blame for what the paths show, and what to try next. There is no I/O
 * here. */
#ifndef PANDO_LAUNCHER_CHECK_VERDICT_H
#define PANDO_LAUNCHER_CHECK_VERDICT_H

#include "launcher/check/paths.h"

enum { VERDICT_MOST_RETESTS = 48 }; /* rounds of them */

struct figure {
    double least, median, most; /* all 0 if nothing has been measured */
};

struct verdict {
    struct figure latency, bandwidth;
    enum fault *of_host, *of_path;
};

/* A path is slow if its bandwidth is worse than the usual by more than `factor`, or its latency by
 * more than a few times that. */
struct verdict verdict_make(const struct paths *paths, double factor);
void verdict_release(struct verdict *verdict);

/* Whether the path has a fault that is not put down to one of its hosts. */
bool verdict_blames_link(const struct verdict *verdict, const struct paths *paths, size_t path);

struct bout {
    struct path *path;
    bool is_hopeless; /* one of its hosts has only failed in this role, so it is not waited for */
};

/* The trials of a round, for at most half of the hosts. After the planned rounds they are retests
 * of what noise could explain, and none once there is nothing more to learn. */
size_t verdict_choose(struct paths *paths, const bool *is_fit, uint32_t round, double factor,
                      struct bout *bouts);

#endif
