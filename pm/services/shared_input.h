/* Standard input of which several ranks each get a copy. */
#ifndef PANDO_PM_SERVICES_SHARED_INPUT_H
#define PANDO_PM_SERVICES_SHARED_INPUT_H

#include "pm/job/service.h"

extern const struct job_service shared_input_service;

static inline bool shared_input_is_used(const struct job *job)
{
    return *job_spec(job)->input_ranks;
}

bool shared_input_is_for(const struct member *member);
/* The rank has room for so many more bytes. None mean that it will take no more. */
void shared_input_allow(struct member *member, size_t bytes);

#endif
