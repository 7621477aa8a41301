/* Ends a job in which one rank's program of the bundled MPI needs all ranks, while another's
 * program of that generation has ended without them. Those two could never meet. The first such end
 * of each generation is reported up, and the root tells everyone. */
#include <stdlib.h>

#include "common/containers.h"
#include "common/memory.h"
#include "common/wire/job_messages.h"
#include "pm/services/pmi.h"

extern const struct job_service lone_service;

struct lone_generation {
    uint32_t generation;
    char *who; /* NULL until the root has told of it */
    UT_hash_handle hh;
};

struct lone_programs {
    struct lone_generation *reported;
};

static struct lone_programs *state_of(const struct job *job)
{
    return job_state(job, &lone_service);
}

static struct lone_generation *find(const struct job *job, uint32_t generation)
{
    struct lone_generation *found;
    HASH_FIND(hh, state_of(job)->reported, &generation, sizeof generation, found);
    return found;
}

static void check(const struct member *member)
{
    if (!state_of(member->job)->reported || !pmi_service_engine(member))
        return;
    struct pmi_program program = pmi_service_program(member);
    const struct lone_generation *lone = find(member->job, program.generation);
    if (lone && lone->who && program.needs_all &&
        pmi_engine_is_unfinished(pmi_service_engine(member)))
        job_fail(member->job, EXIT_FAILURE,
                 "MPI program %u of %s ended without the other ranks, while rank %u on %s waits "
                 "for it in "
                 "its own; every rank must run the same programs, in the same order",
                 program.generation + 1, lone->who, member->rank, job_host(member->job));
}

static void send_along(struct job *job, int edge, struct lone_program program)
{
    struct msg msg = msg_begin(MSG_LONE_PROGRAM, job_spec(job)->id);
    lone_program_put(&msg, &program);
    route_post(job_route(job), edge, &msg);
}

static void learn(struct job *job, struct lone_program program, bool is_from_the_root)
{
    struct lone_generation *lone = find(job, program.generation);
    if (lone && (lone->who || !is_from_the_root))
        return;
    if (!lone) {
        lone = mem_new(struct lone_generation);
        lone->generation = program.generation;
        HASH_ADD(hh, state_of(job)->reported, generation, sizeof lone->generation, lone);
    }
    if (!is_from_the_root && !job_is_root(job)) {
        send_along(job, EDGE_UP, program);
        return;
    }
    lone->who = mem_string(program.who);
    for (uint32_t i = 0; i < route_branch_count(job_route(job)); i++)
        send_along(job, (int)i, program);
    for (uint32_t i = 0; i < job_share(job)->count; i++)
        check(&job_share(job)->members[i]);
}

static int receive(struct job *job, int edge, struct msg_reader *msg, struct error *error)
{
    struct lone_program program = lone_program_get(msg);
    if (msg_end(msg, error) < 0)
        return -1;
    learn(job, program, edge == EDGE_UP);
    return 0;
}

static void report(const struct member *member, uint32_t generation)
{
    char *who = mem_format("rank %u on %s", member->rank, job_host(member->job));
    learn(member->job, (struct lone_program){generation, who}, false);
    free(who);
}

static void on_rank_changed(struct member *member, enum rank_event event)
{
    if (event == RANK_JOINED || event == RANK_NEEDS_ALL)
        check(member);
    if ((event != RANK_ENDED_PROGRAM && event != RANK_EXITED) || job_is_ending(member->job))
        return;
    struct pmi_program program = pmi_service_program(member);
    if (event == RANK_ENDED_PROGRAM && !program.last_needed_all)
        report(member, program.generation - 1);
    if (event == RANK_EXITED && program.has_begun && !program.needs_all)
        report(member, program.generation);
}

static void release(struct job *job)
{
    struct lone_generation *lone = state_of(job)->reported, *next;
    HASH_CLEAR(hh, state_of(job)->reported);
    for (; lone; lone = next) {
        next = lone->hh.next;
        free(lone->who);
        free(lone);
    }
}

static const struct job_handler handlers[] = {{MSG_LONE_PROGRAM, FROM_EITHER, receive}, {0}};

const struct job_service lone_service = {
    .state_size = sizeof(struct lone_programs),
    .handlers = handlers,
    .rank_changed = on_rank_changed,
    .release = release,
};
