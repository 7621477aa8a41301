#include "pm/booted/root.h"

#include <stdlib.h>

#include "pm/booted/additions.h"
#include "pm/booted/drain.h"
#include "pm/booted/slots.h"
#include "pm/booted/stall_watch.h"

struct root {
    const struct job_site *site;
    struct roster *roster;
    struct stall_watch *stall_watch;
    struct additions *additions;
    struct slots *slots;
    bool is_kept;
};

void root_keep(struct root *root)
{
    /* The boot has stopped waiting for those whose starters were lost. */
    for (uint32_t id = 1; !root->is_kept && id < roster_count(root->roster); id++)
        roster_give_up(root->roster, id);
    root->is_kept = true;
    slots_open(root->slots);
}

bool root_is_kept(const struct root *root)
{
    return root->is_kept;
}

void root_note_host(struct root *root, const struct host_record *record)
{
    roster_note_waking(root->roster, stall_watch_woke_ns(root->stall_watch));
    bool is_news = roster_update(root->roster, record);
    if (is_news && record->state != HOST_UP)
        name_service_forget_daemon(router_names(root->site->router), record->id);
    additions_note(root->additions, record);
    if (is_news)
        slots_roster_changed(root->slots);
}

void root_take_slot_note(struct root *root, const struct slot_note *note)
{
    slots_receive(root->slots, note);
}

bool root_answer_drain(struct root *root, struct drain_note note)
{
    if (note.daemon >= roster_count(root->roster))
        return false;
    if (roster_drain(root->roster, note.daemon, note.obstacle))
        slots_roster_changed(root->slots);
    note.is_answer = true;
    note.is_childless = !roster_has_children(root->roster, note.daemon);
    note.is_vacant =
        !roster_has_offered(root->roster, note.daemon) && !slots_in_use(root->slots, note.daemon);
    drain_note_send(root->site->tree, NULL, &note);
    return true;
}

/* Nobody reports a host that was lost together with its parent. */
static void forget_names_of_lost_hosts(struct root *root)
{
    for (uint32_t id = 1; id < roster_count(root->roster); id++)
        if (!roster_is_up(root->roster, id))
            name_service_forget_daemon(router_names(root->site->router), id);
}

bool root_write_roster(struct root *root, const struct query *query, struct msg *records)
{
    bool awaits_boot = query->kind == QUERY_ADMIT || query->awaits_boot;
    if (roster_is_healing(root->roster) || (awaits_boot && !root->is_kept))
        return false;
    forget_names_of_lost_hosts(root);
    roster_write(root->roster, query, records);
    return true;
}

bool root_add(struct root *root, const struct query *query, struct msg *records)
{
    if (!root->is_kept || !additions_answer(root->additions, query, records))
        return false;
    slots_roster_changed(root->slots);
    return true;
}

void root_forget_host(struct root *root, uint32_t id, struct msg *records)
{
    if (id >= roster_count(root->roster) || roster_is_up(root->roster, id) ||
        roster_is_pending(root->roster, id))
        return;
    root_note_host(root, &(struct host_record){id, .state = HOST_RETIRED});
    msg_put_number(records, id);
}

struct root *root_create(const struct job_site *site, struct slot_relay *relay)
{
    struct root *root = mem_new(struct root);
    *root = (struct root){site, roster_create(site->orders),
                          stall_watch_create(site->loop, site->orders->settings.timeout_ms)};
    root->additions = additions_create(site->orders, site->tree, root->roster);
    root->slots = slots_create(site->loop, root->roster, relay);
    return root;
}

void root_destroy(struct root *root)
{
    if (!root)
        return;
    stall_watch_destroy(root->stall_watch);
    additions_destroy(root->additions);
    slots_destroy(root->slots);
    roster_destroy(root->roster);
    free(root);
}
