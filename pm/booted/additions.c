#include "pm/booted/additions.h"

#include <stdlib.h>

#include "common/containers.h"
#include "common/wire/addition.h"
#include "pm/booted/host_index.h"
#include "pm/booted/vacancy.h"

/* Beyond the time-out, for news of hosts whose starter may have been lost. */
enum { SILENCE_MARGIN_MS = 5000 };

struct item {
    uint32_t former, id; /* NO_HOST for none */
    bool is_member;      /* the tree lists it, so no failure takes it out */
    bool has_linked;
};

struct addition {
    uint64_t query;
    struct addition_request request; /* its texts are the query's */
    struct item *items;              /* NULL while it waits */
    uint32_t first, end, *item_of;   /* its new ids, and by those less `first`, their items */
    uint32_t ended_before;           /* when it last found that it must wait */
    bool has_waited, has_seen_loss;
    uint64_t news_ns;
    const char *taker;
    struct addition *prev, *next;
};

struct additions {
    const struct orders *orders;
    struct tree *tree;
    struct roster *roster;
    struct vacancy vacancy;
    struct addition *list;
    uint32_t begun, ended;
};

static void write_heading(const struct additions *additions, const char *refusal, const char *taker,
                          struct msg *report)
{
    struct addition_heading heading = {refusal, taker, additions->orders->settings};
    memset(heading.settings.secret, 0, sizeof heading.settings.secret);
    addition_heading_put(report, &heading);
}

static int check_host(const struct additions *additions, const struct orders_host *host,
                      uint32_t former, struct error *error)
{
    const struct tree_settings *settings = &additions->orders->settings;
    if (former == NO_HOST || !roster_is_up(additions->roster, former))
        return starter_is_batch_tool(settings->starter) && (*host->user || host->port)
                   ? error_set(error, "%s cannot log in to %s as a user or at a port",
                               basename(settings->remote_shell), host->name)
                   : 0;
    if (!roster_takes_jobs(additions->roster, former) &&
        !roster_is_pending(additions->roster, former))
        return error_set(error, "%s is draining; add it again once it has left",
                         roster_host(additions->roster, former)->name);
    return 0;
}

static int find_formers(const struct additions *additions, const struct addition_request *request,
                        uint32_t caller, struct item *items, struct error *error)
{
    const struct roster *roster = additions->roster;
    /* Slurm's daemon on the launch host is another than the root of a job's own tree. */
    bool skips_root = !orders_are_booted(additions->orders) &&
                      additions->orders->settings.starter == STARTER_SLURM;
    struct host_index index = host_index_make(roster, skips_root);
    const char **meant_by = mem_array(roster_count(roster), sizeof *meant_by);
    int result = 0;
    for (uint32_t i = 0; i < request->count && result == 0; i++) {
        struct orders_host *host = &request->hosts[i];
        uint32_t *former = &items[i].former;
        host->name = *host->name ? host->name : roster_host(roster, caller)->name;
        result = host_index_find(&index, host->name, former, error) < 0
                     ? -1
                     : check_host(additions, host, *former, error);
        if (result < 0 || *former == NO_HOST)
            continue;
        if (meant_by[*former] && !roster_is_up(roster, *former))
            result = error_set(error, "the tree's %s could be %s or %s; add one at a time",
                               roster_host(roster, *former)->name, meant_by[*former], host->name);
        meant_by[*former] = host->name;
    }
    free(meant_by);
    host_index_release(&index);
    return result;
}

static bool has_item_for(const struct addition *addition, const bool *is_wanted)
{
    for (uint32_t id = addition->first; id < addition->end; id++) {
        uint32_t former = addition->items[addition->item_of[id - addition->first]].former;
        if (is_wanted[id] || (former != NO_HOST && is_wanted[former]))
            return true;
    }
    return false;
}

static bool overlaps_another(const struct additions *additions, const struct item *items,
                             uint32_t count)
{
    bool *is_wanted = mem_array(roster_count(additions->roster), sizeof(bool)), overlaps = false;
    for (uint32_t i = 0; i < count; i++)
        if (items[i].former != NO_HOST)
            is_wanted[items[i].former] = true;
    for (const struct addition *other = additions->list; other && !overlaps; other = other->next)
        overlaps = has_item_for(other, is_wanted);
    free(is_wanted);
    return overlaps;
}

static struct orders_host merge(struct orders_host host, const struct orders_host *former)
{
    host.name = strlen(host.name) > strlen(former->name) ? host.name : former->name;
    host.user = *host.user ? host.user : former->user;
    host.port = host.port ? host.port : former->port;
    host.max_slots = host.slots ? host.max_slots : former->max_slots;
    host.slots = host.slots ? host.slots : former->slots;
    host.position = former->position;
    return host;
}

static struct orders_host describe(const struct additions *additions,
                                   const struct addition *addition, uint32_t id)
{
    if (id >= addition->end)
        return (struct orders_host){.position = id, .is_skipped = true};
    uint32_t index = addition->item_of[id - addition->first];
    struct orders_host host = addition->request.hosts[index];
    host.position = id;
    if (addition->items[index].former != NO_HOST)
        host = merge(host, roster_host(additions->roster, addition->items[index].former));
    host.slots = MAX(host.slots, 1);
    host.addition = additions->begun;
    host.is_skipped = false;
    return host;
}

static int start(struct additions *additions, struct addition *addition, struct error *error)
{
    struct roster *roster = additions->roster;
    struct graft graft = {0};
    addition->item_of = mem_array(addition->request.count, sizeof *addition->item_of);
    for (uint32_t i = 0; i < addition->request.count; i++) {
        struct item *item = &addition->items[i];
        item->id = NO_HOST;
        item->is_member = item->former != NO_HOST && !roster_is_retired(roster, item->former);
        if (!item->is_member || !roster_is_up(roster, item->former))
            addition->item_of[graft.count++] = i;
    }
    uint32_t count = graft.count;
    if (!count)
        return 0;
    if (vacancy_take(&additions->vacancy, additions->tree, roster,
                     additions->orders->settings.fanout, &graft, error) < 0)
        return -1;
    additions->begun++;
    addition->first = graft.first;
    addition->end = graft.first + count;
    addition->news_ns = clock_ns();
    graft.hosts = mem_array(graft.count, sizeof *graft.hosts);
    for (uint32_t i = 0; i < graft.count; i++)
        graft.hosts[i] = describe(additions, addition, graft.first + i);
    tree_graft(additions->tree, &graft);
    free(graft.hosts);
    roster_extend(roster, addition->first, addition->end);
    for (uint32_t id = addition->first; id < addition->end; id++) {
        struct item *item = &addition->items[addition->item_of[id - addition->first]];
        item->id = id;
        roster_hold(roster, item->is_member ? item->former : id,
                    item->is_member || !addition->request.keeps_going);
    }
    return 0;
}

/* It has items afterwards, unless it must wait. */
static int try_to_start(struct additions *additions, struct addition *addition, uint32_t caller,
                        struct error *error)
{
    if ((addition->has_waited && addition->ended_before == additions->ended) ||
        (orders_are_booted(additions->orders) && roster_is_healing(additions->roster)))
        return 0;
    struct item *items = mem_array(addition->request.count, sizeof *items);
    int result = find_formers(additions, &addition->request, caller, items, error);
    if (result < 0 || overlaps_another(additions, items, addition->request.count)) {
        addition->has_waited = true;
        addition->ended_before = additions->ended;
        free(items);
        return result;
    }
    addition->items = items;
    return start(additions, addition, error);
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
                            ? &addition->items[addition->item_of[report->id - addition->first]]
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
        if (is_given_up && roster_state(additions->roster, id) == HOST_STARTING) {
            struct phrase why =
                phrase_format(HOST_WITHOUT_STARTER, roster_host(additions->roster, id)->name);
            roster_update(additions->roster, &(struct host_record){id, 0, HOST_DOWN, why.text});
        }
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
        const struct item *item = &addition->items[addition->item_of[id - addition->first]];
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
        (!addition->items && try_to_start(additions, addition, query->subject, &error) < 0))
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
