#include "pm/tree/slurm.h"

#include <signal.h>
#include <stdlib.h>

#include "common/containers.h"
#include "pm/tree/listener.h"
#include "pm/tree/login.h"
#include "pm/tree/login_command.h"

/* Where a host's daemon and its orders wait for each other. */
struct seat {
    struct caller *caller;
    struct msg orders;
    UT_hash_handle hh;
};

struct caller {
    struct slurm *slurm;
    struct link *link;
    struct seat *seat;
    struct caller *prev, *next;
};

struct step {
    struct slurm *slurm;
    uint32_t first, end;
    struct login *srun;
    bool was_run, was_heard;
};

struct slurm {
    struct event_base *loop;
    struct spawner *spawner;
    const struct orders *orders;
    struct log *log;
    slurm_ended_fn *ended;
    void *context;
    struct step steps[2]; /* of the awake hosts and of the dormant */
    struct listener *listener;
    uint32_t unplaced;
    struct seat *seats, *by_name; /* the first by id */
    struct caller *callers;
};

static struct step *step_of(struct slurm *slurm, uint32_t id)
{
    return &slurm->steps[id >= slurm->steps[0].end];
}

static void close_listener(struct slurm *slurm)
{
    listener_destroy(slurm->listener);
    slurm->listener = NULL;
}

static void dismiss(struct slurm *slurm, struct caller *caller)
{
    if (caller->seat)
        caller->seat->caller = NULL;
    DL_DELETE(slurm->callers, caller);
    link_destroy(caller->link);
    free(caller);
}

static void hand_over_if_both_wait(struct slurm *slurm, struct seat *seat)
{
    if (!seat->caller || !seat->orders.size)
        return;
    struct msg orders = orders_restamp(msg_bytes(&seat->orders), log_latest(slurm->log));
    link_send(seat->caller->link, msg_bytes(&orders));
    msg_release(&orders);
    msg_release(&seat->orders);
    if (--slurm->unplaced == 0)
        close_listener(slurm);
}

static int on_checked_in(void *context, struct msg_reader *msg, struct error *error)
{
    struct caller *caller = context;
    struct slurm *slurm = caller->slurm;
    struct seat *seat;
    const char *name = msg_get_text(msg);
    HASH_FIND_STR(slurm->by_name, name, seat);
    if (msg->type != MSG_CHECK_IN || !seat || seat->caller || caller->seat)
        return msg_refuse(msg, error);
    log_add(slurm->log, LOG_DETAIL, LOG_OF_LOGIN, "%s has checked in", name);
    seat->caller = caller;
    caller->seat = seat;
    step_of(slurm, (uint32_t)(seat - slurm->seats))->was_heard = true;
    hand_over_if_both_wait(slurm, seat);
    return 0;
}

static void on_caller_left(void *context, const char *why)
{
    struct caller *caller = context;
    dismiss(caller->slurm, caller);
}

static void on_proved(void *context, struct handshake *handshake)
{
    static const struct link_ops ops = {on_checked_in, on_caller_left};
    struct caller *caller = mem_new(struct caller);
    *caller = (struct caller){context, handshake_accept(handshake, &ops, caller)};
    link_keep_alive(caller->link, LINK_SEND_BEATS, caller->slurm->orders->settings.timeout_ms);
    DL_APPEND(caller->slurm->callers, caller);
}

static void on_srun_ended(void *context, const char *how)
{
    struct step *step = context;
    login_destroy(step->srun);
    step->srun = NULL;
    step->slurm->ended(step->slurm->context, step->first, step->end, how);
}

static int run_step(struct slurm *slurm, struct step *step, struct error *error)
{
    static const struct login_ops ops = {.ended = on_srun_ended};
    const struct orders *own = slurm->orders;
    step->was_run = true;
    if (!slurm->listener && !(slurm->listener = listener_create(slurm->loop, own, own->host_count,
                                                                on_proved, slurm, error)))
        return -1;
    struct contact root = listener_contact(slurm->listener);
    struct orders ticket = {.settings = own->settings,
                            .is_ticket = true,
                            .id = step->first,
                            .ancestors = &root,
                            .ancestor_count = 1,
                            .hosts = own->hosts + step->first,
                            .host_count = 1};
    char **argv = login_command_of_step(&own->settings, ticket.hosts, step->end - step->first);
    struct msg message = orders_encode(&ticket);
    struct login_plan plan = {slurm->loop,     slurm->spawner, slurm->log,         own,
                              "Slurm's hosts", argv,           msg_bytes(&message)};
    step->srun = login_start(&plan, &ops, step, error);
    msg_release(&message);
    slurm->unplaced += step->end - step->first;
    return step->srun ? 0 : -1;
}

int slurm_start(struct slurm *slurm, uint32_t id, struct bytes orders, struct error *error)
{
    struct step *step = step_of(slurm, id);
    if (!step->was_run && run_step(slurm, step, error) < 0)
        return -1;
    if (!step->srun)
        return error_set(error, "srun has ended");
    msg_release(&slurm->seats[id].orders);
    msg_put_fields(&slurm->seats[id].orders, orders);
    hand_over_if_both_wait(slurm, &slurm->seats[id]);
    return 0;
}

struct phrase slurm_last_words(struct slurm *slurm)
{
    struct login *srun = slurm->steps[slurm->steps[1].srun != NULL].srun;
    return srun ? login_last_words(srun) : (struct phrase){""};
}

/* On SIGTERM, srun has Slurm kill its tasks. One that is still waiting to start them has none. */
void slurm_halt(struct slurm *slurm, bool by_force)
{
    close_listener(slurm);
    while (slurm->callers)
        dismiss(slurm, slurm->callers);
    for (struct step *step = slurm->steps; step < slurm->steps + COUNT_OF(slurm->steps); step++)
        if (step->srun && (by_force || !step->was_heard))
            login_signal(step->srun, by_force ? SIGKILL : SIGTERM);
}

bool slurm_is_quiet(const struct slurm *slurm)
{
    return !slurm->steps[0].srun && !slurm->steps[1].srun;
}

struct slurm *slurm_create(struct event_base *loop, struct spawner *spawner,
                           const struct orders *orders, struct log *log, slurm_ended_fn *ended,
                           void *context)
{
    /* Any of these would cut a daemon down to one task's share of its host, or pin it there. */
    static const char *const shares[] = {"SRUN_CPUS_PER_TASK",  "SLURM_CPUS_PER_TASK",
                                         "SLURM_TRES_PER_TASK", "SLURM_EXACT",
                                         "SLURM_EXCLUSIVE",     "SLURM_DISTRIBUTION"};
    for (size_t i = 0; i < COUNT_OF(shares); i++)
        (void)unsetenv(shares[i]); /* it fails only for a bad name */

    struct slurm *slurm = mem_new(struct slurm);
    uint32_t awake = orders->host_count - orders->dormant_count;
    *slurm = (struct slurm){loop,
                            spawner,
                            orders,
                            log,
                            ended,
                            context,
                            .steps = {{slurm, 1, awake}, {slurm, awake, orders->host_count}},
                            .seats = mem_array(orders->host_count, sizeof *slurm->seats)};
    for (uint32_t id = 1; id < orders->host_count; id++) {
        const char *name = orders->hosts[id].name;
        HASH_ADD_KEYPTR(hh, slurm->by_name, name, strlen(name), &slurm->seats[id]);
    }
    return slurm;
}

void slurm_destroy(struct slurm *slurm)
{
    if (!slurm)
        return;
    slurm_halt(slurm, true);
    HASH_CLEAR(hh, slurm->by_name);
    for (uint32_t id = 0; id < slurm->orders->host_count; id++)
        msg_release(&slurm->seats[id].orders);
    free(slurm->seats);
    free(slurm);
}
