#include "pm/booted/additions.h"

#include <stdlib.h>

#include "common/containers.h"
#include "pm/booted/additions_internal.h"

/* Beyond the time-out, for news of hosts whose starter may have been lost. */
enum { SILENCE_MARGIN_MS = 5000 };

static void write_heading(const struct additions *additions, const char *refusal, const char *taker,
                          struct msg *report)
{
    struct addition_heading heading = {refusal, taker, additions->orders->settings};
    memset(heading.settings.secret, 0, sizeof heading.settings.secret);
    addition_heading_put(report, &heading);
}

static void retire(struct additions *additions, uint32_t id)
{
    if (roster_update(additions->roster, &(struct host_record){id, .state = HOST_RETIRED}))
        tree_dismiss(additions->tree, id);
}

static void note(struct additions *additions, struct addition *addition,
                 const struct host_record *report)
{
    struct item *item = report->id >= addition->first && report->id < addition->end
                            ? addition_item(addition, report->id)
                            : NULL;
    addition->has_seen_loss |= report->state != HOST_UP && (!item || item->has_linked);
    if (!item)
        return;
    addition->news_ns = clock_ns();
    const char *name = roster_host(additions->roster, item->id)->name;
    if (!addition->taker && report->taker && text_is(report->taker, name))
        addition->taker = name;
    if (report->state != HOST_UP || item->has_linked)
        return;
    item->has_linked = true;
    if (item->former != NO_HOST) {
        retire(additions, item->former);
        roster_give_place(additions->roster, item->id);
    }
}

void additions_note(struct additions *additions, const struct host_record *report)
{
    if (report->id >= roster_count(additions->roster))
        return;
    if (report->state == HOST_UP && roster_is_retired(additions->roster, report->id))
        tree_dismiss(additions->tree, report->id);
    for (struct addition *addition = additions->list; addition; addition = addition->next)
        if (addition->items)
            note(additions, addition, report);
}

static bool is_settled(struct additions *additions, const struct addition *addition)
{
    const struct orders *orders = additions->orders;
    bool is_given_up =
        addition->has_seen_loss && (clock_ns() - addition->news_ns) / 1000000 >
                                       (uint64_t)orders->settings.timeout_ms + SILENCE_MARGIN_MS;
    uint32_t starting = 0, failed = 0;
    for (uint32_t id = addition->first; id < addition->end; id++) {
        if (is_given_up)
            roster_give_up(additions->roster, id);
        starting += roster_state(additions->roster, id) == HOST_STARTING;
        failed += roster_state(additions->roster, id) == HOST_DOWN;
    }
    /* A job's own tree has no stand-ins for the hosts below one that has failed. */
    return orders_are_booted(orders) ? !starting && !roster_is_healing(additions->roster)
                                     : !starting || failed;
}

static bool has_failed(const struct additions *additions, uint32_t id)
{
    return orders_are_booted(additions->orders) ? !roster_is_up(additions->roster, id)
                                                : roster_state(additions->roster, id) == HOST_DOWN;
}

/* Only the root can be up without slots: it has none if its boot did not list it. */
static void give_slots(struct additions *additions, const struct addition *addition)
{
    struct orders_host *root = tree_host(additions->tree, 0);
    for (uint32_t i = 0; i < addition->request.count && !root->slots; i++) {
        if (addition->items[i].former == 0) {
            root->slots = MAX(addition->request.hosts[i].slots, 1);
            root->max_slots = addition->request.hosts[i].max_slots;
        }
    }
}

static void write_outcome(const struct additions *additions, const struct item *item,
                          bool is_undone, struct msg *report)
{
    struct addition_outcome outcome = {ADDITION_WAS_UP,
                                       item->id == NO_HOST ? item->former : item->id};
    const struct orders_host *host = roster_host(additions->roster, outcome.id);
    struct phrase lost = phrase_format("%s was lost as soon as it was up", host->name);
    outcome.slots = host->slots;
    outcome.max_slots = host->max_slots;
    if (item->id != NO_HOST && has_failed(additions, item->id)) {
        outcome.result = ADDITION_FAILED;
        outcome.reason = roster_reason(additions->roster, item->id);
        outcome.reason = *outcome.reason ? outcome.reason : lost.text;
    } else if (item->id != NO_HOST) {
        outcome.result = is_undone && !item->is_member ? ADDITION_UNDONE : ADDITION_STARTED;
    }
    addition_outcome_put(report, &outcome);
}

/* What was given for it must not come back at its next addition. */
static void discard(struct additions *additions, const struct item *item)
{
    static const struct orders_host nothing = {.user = ""};
    const struct orders_host *before =
        item->former == NO_HOST ? &nothing : roster_host(additions->roster, item->former);
    struct orders_host *host = tree_host(additions->tree, item->id);
    retire(additions, item->id);
    host->user = before->user;
    host->port = before->port;
    host->slots = before->slots;
    host->max_slots = before->max_slots;
}

static void finish(struct additions *additions, struct addition *addition, struct msg *report)
{
    bool is_undone = false;
    for (uint32_t id = addition->first; id < addition->end; id++)
        is_undone |= has_failed(additions, id) && !addition->request.keeps_going;
    if (!is_undone && !addition->request.is_for_spawn)
        give_slots(additions, addition);
    write_heading(additions, NULL, addition->taker, report);
    for (uint32_t i = 0; i < addition->request.count; i++)
        write_outcome(additions, &addition->items[i], is_undone, report);
    /* Backwards, so that a daemon passes on its children's dismissals before its own comes. */
    for (uint32_t id = addition->end; id-- > addition->first;) {
        const struct item *item = addition_item(addition, id);
        roster_hold(additions->roster, item->is_member ? item->former : id, false);
        if (item->is_member ? !item->has_linked : is_undone)
            discard(additions, item);
        else
            roster_give_place(additions->roster, id);
    }
}

static void release(struct additions *additions, struct addition *addition)
{
    CHAIN_REMOVE(additions->list, addition);
    free(addition->request.hosts);
    free(addition->items);
    free(addition->item_of);
    free(addition);
}

static int take_on(struct additions *additions, const struct query *query,
                   struct addition **addition, struct error *error)
{
    DL_SEARCH_SCALAR(additions->list, *addition, query, query->id);
    if (*addition)
        return 0;
    struct msg_reader fields = msg_open_fields(query->addition);
    *addition = mem_new(struct addition);
    **addition = (struct addition){query->id, addition_request_get(&fields)};
    DL_APPEND(additions->list, *addition);
    fields.malformed |= query->subject >= roster_count(additions->roster);
    return msg_end(&fields, error);
}

bool additions_answer(struct additions *additions, const struct query *query, struct msg *report)
{
    struct addition *addition;
    struct error error;
    if (take_on(additions, query, &addition, &error) < 0 ||
        (!addition->items &&
         addition_try_to_start(additions, addition, query->subject, &error) < 0))
        write_heading(additions, error.text, NULL, report);
    else if (addition->items &&
             (addition->first == addition->end || is_settled(additions, addition)))
        finish(additions, addition, report);
    else
        return false;
    release(additions, addition);
    additions->ended++;
    return true;
}

struct additions *additions_create(const struct orders *orders, struct tree *tree,
                                   struct roster *roster)
{
    struct additions *additions = mem_new(struct additions);
    *additions = (struct additions){orders, tree, roster};
    return additions;
}

void additions_destroy(struct additions *additions)
{
    while (additions && additions->list)
        release(additions, additions->list);
    free(additions);
}
