/* A task that fails before its daemon has checked in is taken to lack that daemon. Such hosts move
 * to a sequel of their step, which runs the shell that deploys it. */
#include <stdlib.h>

#include "common/host_range.h"
#include "pm/tree/login.h"
#include "pm/tree/slurm_internal.h"

/* Once every host has shown whether it lacks the daemon, one step deploys for all that do. */
void slurm_count_heard(struct step *step)
{
    if (--step->unheard == 0 && step->sequel)
        loop_soon(step->sequel->due);
}

void slurm_report_refusals(evutil_socket_t fd, short what, void *context)
{
    struct slurm *slurm = context;
    for (uint32_t id = 1; id < slurm->seat_count && !slurm->is_halted; id++) {
        struct seat *seat = slurm->seats[id];
        if (!seat || !seat->orders.size ||
            !(seat->refusal || (seat->step->is_overdue && !seat->has_called)))
            continue;
        struct phrase why = slurm_last_words(slurm, id);
        if (seat->refusal)
            why = phrase_format("%s", seat->refusal);
        else if (seat->step->srun)
            why = login_describe_silence(&slurm->orders->settings, why);
        struct msg orders = seat->orders;
        seat->orders = (struct msg){0};
        slurm->ops->refused(slurm->context, msg_bytes(&orders), why.text);
        msg_release(&orders);
    }
}

static struct seat *find_unheard(const struct step *step, const char *node)
{
    struct seat *seat;
    HASH_FIND_STR(step->slurm->by_name, node, seat);
    return seat && seat->step == step && !seat->has_called && !seat->refusal ? seat : NULL;
}

void slurm_note_refusal(void *context, const char *node, const char *why)
{
    struct step *step = context;
    struct seat *seat = find_unheard(step, node);
    if (!seat)
        return;
    seat->refusal = mem_string(why);
    step->left++;
    step->slurm->unplaced--;
    loop_soon(step->slurm->refusals_due);
}

static void on_sequel_due(evutil_socket_t fd, short what, void *context)
{
    struct step *sequel = context, *step;
    struct error error;
    LL_FOREACH (sequel->slurm->all_steps, step)
        step->sequel = step->sequel == sequel ? NULL : step->sequel;
    loop_pause(sequel->due);
    if (!sequel->slurm->is_halted && slurm_run_step(sequel->slurm, sequel, &error) < 0)
        for (uint32_t i = 0; i < sequel->hosts.count; i++)
            slurm_note_refusal(sequel, sequel->hosts.names[i], error.text);
}

/* A host that hangs must not hold up the others for long. */
static int on_task_failed(void *context, const char *node, struct error *error)
{
    struct step *step = context;
    struct slurm *slurm = step->slurm;
    struct seat *seat = find_unheard(step, node);
    if (!seat)
        return 0;
    if (!step->sequel) {
        step->sequel = mem_new(struct step);
        *step->sequel = (struct step){slurm,
                                      {.component = step->hosts.component, .file = -1},
                                      .deploys = true,
                                      .is_added = step->is_added,
                                      .due = loop_timer(slurm->loop, on_sequel_due, step->sequel)};
        LL_APPEND(slurm->all_steps, step->sequel);
        loop_after(step->sequel->due, within_deadline(slurm, UINT32_MAX));
    }
    slurm_add_seat(step->sequel, seat);
    step->left++;
    slurm_count_heard(step);
    return 0;
}

/* It tells of failed tasks as in "srun: error: n[1,4-5]: tasks 0,3-4: Exited with exit code 2". */
void slurm_hear_srun(void *context, const char *line)
{
    static const char opening[] = "error: ";
    const char *start = strstr(line, opening), *end = start ? strstr(start, ": task") : NULL;
    if (((struct step *)context)->deploys || !end || end < start + strlen(opening) ||
        !(strstr(end, ": Exited with exit code") || strstr(end, ": Illegal instruction")))
        return;
    start += strlen(opening);
    char *list = mem_copy(start, (size_t)(end - start));
    /* A host that is missed here is named when its deadline passes. */
    for (char *rest = list; *rest;)
        (void)host_range_expand(host_range_next(&rest), on_task_failed, context,
                                &(struct error){""});
    free(list);
}
