/* The daemon's side of a job's PMIx server. */
#ifndef PANDO_PM_SERVICES_PMIX_LINK_H
#define PANDO_PM_SERVICES_PMIX_LINK_H

#include "pm/job/service.h"
#include "pm/rank/environment.h"

extern const struct job_service pmix_link_service;

struct pmix_counts {
    uint32_t clients; /* that have joined and not finalized */
    uint32_t ever_joined, open_fences, ended_fences;
    bool has_brought_data; /* to any group fence */
};

const struct pmix_counts *pmix_link_counts(const struct job *job);
const struct pmix_contact *pmix_link_contact(const struct job *job);
bool pmix_link_is_client(const struct member *member);
bool pmix_link_was_client(const struct member *member);
/* The inode of its latest client's socket, or 0. */
ino_t pmix_link_connection(const struct member *member);
/* For a rank that has failed, which may have noticed the server's death before we could. */
void pmix_link_fail_if_dying(struct job *job);

#endif
