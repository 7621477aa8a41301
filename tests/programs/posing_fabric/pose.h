/* Preloaded, this makes libfabric's tcp provider on loopback pose as another, with the demands and
 * habits that its manual gives. A breach ends the process with status 99.
 *
 *   POSE_AS           efa, cxi or opx
 *   POSE_MUTE_AFTER   so many sends, after which the rest vanish
 *   POSE_FAIL_AFTER   so many sends, after which the rest fail
 *   POSE_LOSS         one packet vanishes
 *   POSE_NO_MEMORY    memory cannot be registered for peers
 *   POSE_STRANGER     each packet follows a forgery with another token
 *   POSE_BAD_PASSWORD each hello has the wrong password
 *
 * A process has one endpoint, so the state is global. */
#ifndef PANDO_TESTS_PROGRAMS_POSING_FABRIC_POSE_H
#define PANDO_TESTS_PROGRAMS_POSING_FABRIC_POSE_H

#include <rdma/fi_cm.h>
#include <rdma/fi_rma.h>
#include <stdio.h>
#include <stdlib.h>

#include "client/channel/ofi/internal.h"

struct pose {
    const char *name, *devices[4];
    uint64_t mode;
    int mr_mode;
    size_t key_size, name_size, largest_message, queue_size;
};

struct posed_mr {
    struct fid_mr mr, *real;
    const char *memory;
    size_t size;
    uint64_t rights;
    bool is_bound, is_enabled;
};

extern const struct pose *pose;

#define DEMAND(condition)  \
    ((condition) ? (void)0 \
                 : (fprintf(stderr, "%s demands %s\n", pose->name, #condition), _exit(99)))

/* Gives an object a copy of its table of operations, to change, and keeps the old one in `real`. */
#define TAKE_OVER(table, real)            \
    do {                                  \
        static __typeof__(*(table)) copy; \
        (real) = copy = *(table);         \
        (table) = &copy;                  \
    } while (0)

/* The low bits of a provider's key, which say where its memory begins. */
#define BASE_IN_KEY ((UINT64_C(1) << 48) - 1)

void pose_transfers(struct fid_ep *endpoint);
void pose_completions(struct fid_cq *queue);

#endif
