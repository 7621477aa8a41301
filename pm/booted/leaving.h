/* A booted daemon's leaving, with the whole tree or alone. It ends its jobs at once, and goes when
 * it has reported on the queries that tell it to. */
#ifndef PANDO_PM_BOOTED_LEAVING_H
#define PANDO_PM_BOOTED_LEAVING_H

#include "pm/booted/queries.h"
#include "pm/job/job_table.h"

struct leaving_ops {
    /* Once for each kind. */
    void (*begun)(void *context, const struct farewell *farewell);
    /* It has said farewell. */
    void (*ended)(void *context);
};

struct leaving;

struct leaving *leaving_create(const struct job_site *site, struct job_table *jobs,
                               const struct queries *queries, const struct leaving_ops *ops,
                               void *context);
void leaving_destroy(struct leaving *leaving);

void leaving_begin(struct leaving *leaving, enum farewell_kind kind, const char *why);
/* Its kind is FAREWELL_NONE until then. */
struct farewell leaving_farewell(const struct leaving *leaving);

/* As the queries_ops of these names. They pass over other queries than QUERY_HALT and
 * QUERY_RETIRE. */
void leaving_answer(struct leaving *leaving, const struct query *query, struct msg *records);
void leaving_missed(struct leaving *leaving, const struct query *query, const struct peer *peer,
                    struct msg *records);
void leaving_reported(struct leaving *leaving);

#endif
