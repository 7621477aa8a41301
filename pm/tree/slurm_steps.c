/* Which step of Slurm starts which host. */
#include <stdlib.h>

#include "common/host_range.h"
#include "pm/tree/slurm_internal.h"

void slurm_add_seat(struct step *step, struct seat *seat)
{
    seat->step = step;
    step->hosts.names = mem_grow(step->hosts.names, step->hosts.count, sizeof(char *));
    step->hosts.names[step->hosts.count++] = seat->hh.key;
    step->unheard++;
}

static void make_seats(struct slurm *slurm, uint32_t first, uint32_t end)
{
    slurm->seats = mem_resize(slurm->seats, MAX(slurm->seat_count, end) * sizeof(struct seat *));
    while (slurm->seat_count < end)
        slurm->seats[slurm->seat_count++] = NULL;
    for (uint32_t id = first; id < end; id++) {
        const char *name = slurm->orders->hosts[id].name;
        struct seat *former;
        if (!*name)
            continue;
        HASH_FIND_STR(slurm->by_name, name, former);
        if (former)
            TABLE_REMOVE(slurm->by_name, former);
        slurm->seats[id] = mem_new(struct seat);
        HASH_ADD_KEYPTR(hh, slurm->by_name, name, strlen(name), slurm->seats[id]);
    }
}

/* Moves that host's seat to the step of a component. */
static int note_component(void *context, const char *name, struct error *error)
{
    struct step *step = context;
    struct seat *seat;
    HASH_FIND_STR(step->slurm->by_name, name, seat);
    if (seat && !seat->step)
        seat->step = step;
    return 0;
}

static void claim_seats(struct step *step)
{
    /* The launcher has read these lists, and refused any fault in them. */
    const char *list = slurm_job_hosts(&step->slurm->job, step->hosts.component);
    char *copy = mem_string(list ? list : "");
    for (char *rest = copy; *rest;)
        (void)host_range_expand(host_range_next(&rest), note_component, step, &(struct error){""});
    free(copy);
}

void slurm_plan_steps(struct slurm *slurm, uint32_t first, uint32_t end, bool are_added)
{
    make_seats(slurm, first, end);
    struct step *ring = NULL, **link = &ring;
    for (uint32_t i = 0; i < MAX(slurm->job.components, 1); i++) {
        struct step *step = *link = mem_new(struct step);
        *step = (struct step){slurm, {.component = i, .file = -1}, .is_added = are_added};
        link = &step->sibling;
        LL_PREPEND(slurm->all_steps, step);
        if (slurm->job.components > 1)
            claim_seats(step);
    }
    *link = ring;
    for (uint32_t id = first; id < end; id++)
        if (slurm->seats[id])
            slurm_add_seat(slurm->seats[id]->step ? slurm->seats[id]->step : ring,
                           slurm->seats[id]);
}

void slurm_release_steps(struct slurm *slurm)
{
    HASH_CLEAR(hh, slurm->by_name);
    for (uint32_t id = 0; id < slurm->seat_count; id++) {
        struct seat *seat = slurm->seats[id];
        if (!seat)
            continue;
        msg_release(&seat->orders);
        free(seat->refusal);
        free(seat);
    }
    free(slurm->seats);
    for (struct step *step = slurm->all_steps, *next; step; step = next) {
        next = step->next;
        fd_close(&step->hosts.file);
        free(step->hosts.names);
        free(step->last_words);
        loop_free(&step->due);
        loop_free(&step->deadline);
        free(step);
    }
}
