#include "pm/tree/slurm.h"

#include <signal.h>
#include <stdlib.h>

#include "pm/process/descriptors.h"
#include "pm/tree/listener.h"
#include "pm/tree/login.h"
#include "pm/tree/login_command.h"
#include "pm/tree/slurm_internal.h"

/* Daemons call at about this rate, unless they all fit the listen queue of an older Linux. */
enum { CALLS_PER_MS = 10, LISTEN_QUEUE = 128, SHORTEST_PAUSE_MS = 100 };

struct caller {
    struct slurm *slurm;
    struct link *link;
    struct seat *seat;
    struct caller *prev, *next;
};

static void close_listener(struct slurm *slurm)
{
    listener_destroy(slurm->listener);
    slurm->listener = NULL;
}

static void dismiss(struct slurm *slurm, struct caller *caller)
{
    if (caller->seat)
        caller->seat->caller = NULL;
    slurm->seated -= caller->seat != NULL;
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
    seat->is_served = true;
    if (--slurm->unplaced == 0)
        close_listener(slurm);
}

static void ask_to_call_again(const struct slurm *slurm, const struct caller *caller)
{
    struct msg msg = msg_begin(MSG_CALL_AGAIN, 0);
    uint32_t ms = MAX(2 * slurm->unplaced / CALLS_PER_MS, SHORTEST_PAUSE_MS);
    msg_put_number(&msg, within_deadline(slurm, ms));
    link_send(caller->link, msg_bytes(&msg));
    msg_release(&msg);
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
    seat->step->was_heard = true;
    if (!seat->has_called)
        slurm_count_heard(seat->step);
    seat->has_called = true;
    if (!seat->orders.size && slurm->seated >= slurm->most_seated) {
        ask_to_call_again(slurm, caller);
        return 0;
    }
    log_add(slurm->log, LOG_DETAIL, LOG_OF_LOGIN, "%s has checked in", name);
    seat->caller = caller;
    caller->seat = seat;
    slurm->seated++;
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

/* A batch script's end is watched. An addition that fails at once says nothing of the allocation.
 */
static bool ends_tree(const struct step *step)
{
    const struct slurm *slurm = step->slurm;
    return step->was_heard ? !slurm->orders->anchor && slurm_is_quiet(slurm) : !step->is_added;
}

static void on_overdue(evutil_socket_t fd, short what, void *context)
{
    struct step *step = context;
    step->is_overdue = true;
    loop_soon(step->slurm->refusals_due);
}

static void on_srun_ended(void *context, const char *how)
{
    struct step *step = context;
    login_destroy(step->srun);
    step->srun = NULL;
    fd_close(&step->hosts.file);
    if (step->sequel)
        loop_soon(step->sequel->due);
    step->last_words = mem_string(how);
    if (step->is_added)
        on_overdue(-1, 0, step);
    step->slurm->ops->ended(step->slurm->context, step->left < step->hosts.count ? how : NULL,
                            ends_tree(step));
}

int slurm_run_step(struct slurm *slurm, struct step *step, struct error *error)
{
    static const struct login_ops ops = {NULL, on_srun_ended, slurm_hear_srun, slurm_note_refusal};
    const struct orders *own = slurm->orders;
    step->was_run = true;
    if (!slurm->listener && !(slurm->listener = listener_create(
                                  slurm->loop, own, slurm->most_seated, on_proved, slurm, error)))
        return -1;
    struct tree_settings settings =
        step->deploys ? login_command_for_shell(own->settings) : own->settings;
    char **argv = srun_command(&settings, &slurm->job, &step->hosts, error);
    if (!argv)
        return -1;
    slurm->unplaced += step->deploys ? 0 : step->hosts.count;
    bool is_crowd = slurm->unplaced > MIN(LISTEN_QUEUE, slurm->most_seated);
    struct contact root = listener_contact(slurm->listener);
    struct orders ticket = {
        .settings = own->settings,
        .is_ticket = true,
        .spread_ms = is_crowd ? within_deadline(slurm, 1 + slurm->unplaced / CALLS_PER_MS) : 0,
        .id = 1,
        .ancestors = &root,
        .ancestor_count = 1,
        .hosts = own->hosts + 1,
        .host_count = 1};
    struct msg message = orders_encode(&ticket);
    struct login_plan plan = {slurm->loop,         slurm->spawner,
                              slurm->log,          own,
                              "Slurm's hosts",     argv,
                              msg_bytes(&message), slurm->environment,
                              slurm->parcel,       step->deploys ? step->hosts.count : 0};
    step->srun = login_start(&plan, &ops, step, error);
    msg_release(&message);
    if (step->srun && orders_are_booted(own)) {
        step->deadline = loop_timer(slurm->loop, on_overdue, step);
        loop_after(step->deadline, own->settings.timeout_ms);
    }
    return step->srun ? 0 : -1;
}

void slurm_add_hosts(struct slurm *slurm, uint32_t first, uint32_t end)
{
    slurm->most_seated = descriptors_for_check_ins(slurm->orders);
    slurm_plan_steps(slurm, first, end, true);
}

int slurm_start(struct slurm *slurm, uint32_t id, struct bytes orders, struct error *error)
{
    struct seat *seat = slurm->seats[id];
    if (!seat)
        return error_set(error, "srun does not start the root");
    struct step *step = seat->step;
    while (step->sibling) {
        if (step->hosts.count && !step->was_run && slurm_run_step(slurm, step, error) < 0)
            return -1;
        if ((step = step->sibling) == seat->step)
            break;
    }
    if (slurm_has_ended(slurm, id) && !seat->step->is_overdue && !seat->step->is_added)
        return error_set(error, "srun has ended");
    msg_release(&seat->orders);
    msg_put_fields(&seat->orders, orders);
    hand_over_if_both_wait(slurm, seat);
    if (seat->refusal || seat->step->is_overdue)
        loop_soon(slurm->refusals_due);
    return 0;
}

bool slurm_has_ended(const struct slurm *slurm, uint32_t id)
{
    const struct seat *seat = slurm->seats[id];
    return seat->step->was_run && !seat->step->srun && !seat->refusal;
}

const char *slurm_find_stranded(const struct slurm *slurm, uint32_t first, uint32_t end)
{
    for (uint32_t id = first; id < end && !slurm->is_halted; id++)
        if (slurm->seats[id] && !slurm->seats[id]->is_served && slurm_has_ended(slurm, id))
            return slurm->orders->hosts[id].name;
    return NULL;
}

struct phrase slurm_last_words(struct slurm *slurm, uint32_t id)
{
    const struct step *step = slurm->seats[id]->step;
    return step->srun ? login_last_words(step->srun)
                      : phrase_format("%s", step->last_words ? step->last_words : "");
}

/* On SIGTERM, srun has Slurm kill its tasks. One that is still waiting to start them has none. */
void slurm_halt(struct slurm *slurm, bool by_force)
{
    slurm->is_halted = true;
    close_listener(slurm);
    while (slurm->callers)
        dismiss(slurm, slurm->callers);
    for (struct step *step = slurm->all_steps; step; step = step->next)
        if (step->srun && (by_force || !step->was_heard))
            login_signal(step->srun, by_force ? SIGKILL : SIGTERM);
}

bool slurm_is_quiet(const struct slurm *slurm)
{
    for (const struct step *step = slurm->all_steps; step; step = step->next)
        if (step->srun)
            return false;
    return true;
}

struct slurm *slurm_create(struct event_base *loop, struct spawner *spawner,
                           const struct orders *orders, struct log *log, struct parcel *parcel,
                           const struct slurm_ops *ops, void *context)
{
    struct slurm *slurm = mem_new(struct slurm);
    *slurm = (struct slurm){loop,
                            spawner,
                            orders,
                            log,
                            parcel,
                            ops,
                            context,
                            slurm_job_find((const char *const *)environ),
                            .most_seated = descriptors_for_check_ins(orders)};
    slurm->refusals_due = loop_timer(loop, slurm_report_refusals, slurm);
    slurm->environment = srun_environment(&slurm->job);
    uint32_t awake = orders->host_count - orders->dormant_count;
    slurm_plan_steps(slurm, 1, awake, false);
    slurm_plan_steps(slurm, awake, orders->host_count, false);
    return slurm;
}

void slurm_destroy(struct slurm *slurm)
{
    if (!slurm)
        return;
    slurm_halt(slurm, true);
    slurm_release_steps(slurm);
    loop_free(&slurm->refusals_due);
    free(slurm->environment);
    free(slurm);
}
