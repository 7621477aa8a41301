/* A job's own tree takes further hosts for a spawn. Only those are reported to the root, which has
 * no roster until its launcher asks for the first. */
#ifndef PANDO_PM_BOOTED_OWN_GROWTH_H
#define PANDO_PM_BOOTED_OWN_GROWTH_H

#include "pm/job/job_table.h"

/* It begins zeroed but for the site. */
struct own_growth {
    const struct job_site *site;
    struct roster *roster;
    struct additions *additions;
    struct queries *queries;
};

static inline bool own_growth_handles(enum msg_type type)
{
    return type == MSG_QUERY || type == MSG_HOST_STATE;
}

int own_growth_receive(struct own_growth *growth, struct peer *from, struct msg_reader *msg,
                       struct error *error);
/* For any peer that has linked or is lost. */
void own_growth_report(struct own_growth *growth, const struct peer *peer);
void own_growth_release(struct own_growth *growth);

#endif
