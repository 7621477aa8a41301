#include "pm/job/states.h"

#include <stdlib.h>

#include "common/memory.h"

struct row {
    const struct job_service *service;
    char *of_job, *of_ranks;
};

struct states {
    size_t count;
    struct row rows[];
};

struct states *states_create(const struct job_service *const *services, uint32_t ranks)
{
    size_t count = 0;
    while (services[count])
        count++;
    struct states *states = mem_array(1, sizeof *states + count * sizeof *states->rows);
    states->count = count;
    for (size_t i = 0; i < count; i++) {
        const struct job_service *service = states->rows[i].service = services[i];
        if (service->state_size)
            states->rows[i].of_job = mem_array(1, service->state_size);
        if (service->rank_state_size)
            states->rows[i].of_ranks = mem_array(ranks, service->rank_state_size);
    }
    return states;
}

void states_destroy(struct states *states)
{
    for (size_t i = 0; i < states->count; i++) {
        free(states->rows[i].of_job);
        free(states->rows[i].of_ranks);
    }
    free(states);
}

static const struct row *find(const struct states *states, const struct job_service *service)
{
    for (size_t i = 0; i < states->count; i++)
        if (states->rows[i].service == service)
            return &states->rows[i];
    abort(); /* a service was written, and its row forgotten */
}

void *states_of_job(const struct states *states, const struct job_service *service)
{
    return find(states, service)->of_job;
}

void *states_of_rank(const struct states *states, const struct job_service *service, uint32_t index)
{
    return find(states, service)->of_ranks + index * service->rank_state_size;
}
