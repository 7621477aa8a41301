/* What slurm.c and slurm_deploy.c share. */
#ifndef PANDO_PM_TREE_SLURM_INTERNAL_H
#define PANDO_PM_TREE_SLURM_INTERNAL_H

#include "common/containers.h"
#include "pm/tree/slurm.h"
#include "pm/tree/srun_command.h"

/* Where a host's daemon and its orders wait for each other. */
struct seat {
    struct step *step;
    bool is_served, has_called;
    char *refusal;
    struct caller *caller;
    struct msg orders;
    UT_hash_handle hh;
};

struct step {
    struct slurm *slurm;
    struct srun_hosts hosts;
    struct login *srun;
    char *last_words; /* once that has ended */
    bool was_run, was_heard, deploys, is_added;
    bool is_overdue;        /* the hosts that have not called by now are given up together */
    struct event *deadline; /* for that, in a booted tree */
    struct step *sibling;   /* in a ring: the steps that start together, one for each component */
    uint32_t unheard, left; /* of its seats: those that have not called, and that it has given up */
    struct step *sequel;    /* that gathers those which lack the daemon, until it is run */
    struct event *due;      /* of such a sequel */
    struct step *next;      /* among all */
};

struct slurm {
    struct event_base *loop;
    struct spawner *spawner;
    const struct orders *orders;
    struct log *log;
    struct parcel *parcel;
    const struct slurm_ops *ops;
    void *context;
    struct slurm_job job;
    const char **environment; /* of srun */
    struct step *all_steps;
    struct event *refusals_due;
    struct listener *listener;
    uint32_t unplaced, seated, most_seated;
    bool is_halted;
    struct seat **seats; /* by id; NULL for the root and for a vacant id */
    uint32_t seat_count;
    struct seat *by_name; /* the latest of each host */
    struct caller *callers;
};

/* Short enough to leave a daemon's parent several tries before its deadline. */
static inline uint32_t within_deadline(const struct slurm *slurm, uint32_t ms)
{
    return MIN(ms, slurm->orders->settings.timeout_ms / 4);
}

/* slurm_steps.c */
/* Seats the hosts with these ids, and plans the steps that will start them together. */
void slurm_plan_steps(struct slurm *slurm, uint32_t first, uint32_t end, bool are_added);
void slurm_add_seat(struct step *step, struct seat *seat);
void slurm_release_steps(struct slurm *slurm);

/* slurm.c */
int slurm_run_step(struct slurm *slurm, struct step *step, struct error *error);

/* slurm_deploy.c */
/* One of its hosts has called, or its task has failed. */
void slurm_count_heard(struct step *step);
/* For a step's login, whose context is that step. */
void slurm_hear_srun(void *context, const char *line);
void slurm_note_refusal(void *context, const char *node, const char *why);
/* For `refusals_due`. Only a seat's orders tell who its parent is, so a refusal waits for them. */
void slurm_report_refusals(evutil_socket_t fd, short what, void *context);

#endif
