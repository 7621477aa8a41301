/* With an LD_AUDIT module, the loader sizes a thread's static TLS before it has seen the program's
 * libraries. One with much initial-exec TLS, as jemalloc or libtsan, would then fail to load. */
#ifndef PANDO_CLIENT_REDIRECT_STATIC_TLS_H
#define PANDO_CLIENT_REDIRECT_STATIC_TLS_H

#include <link.h>

struct static_tls {
    char **argv, **environment;
    size_t needed;
};

/* For each library at the start, when none of the program has run. If it does not fit, this
 * executes the program again, and asks glibc for more room. */
void static_tls_admit(struct static_tls *tls, const struct link_map *object);

#endif
