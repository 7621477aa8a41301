/* Finding the dead hosts of a run all at once. If they were tried in turn as stand-ins, or level by
 * level, each would cost a time-out of its own.
 *
 * When a child is late, every host below it gets a probe: a login whose daemon exits at once. If
 * the child fails, so do the hosts whose probes did, and the stand-in's orders say to skip them.
 * If it links, the probes are dropped. So they never change the shape of the tree. */
#include <stdlib.h>

#include "pm/tree/internal.h"
#include "pm/tree/listener.h"

/* A child is late after this part of the time-out. */
enum { LATE_PART = 3 };

enum probe_state { PROBE_IDLE, PROBE_HERE, PROBE_AT_ROOT };

struct probe {
    enum probe_state state;
    bool was_at_root;
    char *fault;
};

struct probes {
    struct event *late, *verdict;
    uint64_t since_ns;
    struct probe *list; /* by id, from the child's own; NULL until they have begun */
    uint32_t open;
};

static uint32_t patience_ms(const struct peer *child)
{
    return child->tree->orders->settings.timeout_ms / LATE_PART;
}

static struct probe *probe_of(const struct peer *child, uint32_t id)
{
    return &child->probes->list[id - child->first];
}

static void post(struct peer *child, uint32_t id, enum proxy_step step, struct bytes body)
{
    struct proxy_note note = {step, child->tree->orders->id, id, body, .is_probe = true};
    (probe_of(child, id)->state == PROBE_HERE ? proxy_logins_handle : proxy_login_send)(child->tree,
                                                                                        &note);
}

static void ask(struct peer *child, uint32_t id, enum probe_state where)
{
    struct tree *tree = child->tree;
    struct contact parent = listener_contact(tree->listener);
    struct msg orders = orders_encode(&(struct orders){.settings = tree->orders->settings,
                                                       .id = id,
                                                       .ancestors = &parent,
                                                       .ancestor_count = 1,
                                                       .hosts = tree_host(tree, id),
                                                       .host_count = 1,
                                                       .is_probe = true});
    *probe_of(child, id) = (struct probe){where, where == PROBE_AT_ROOT};
    post(child, id, PROXY_ASKED, msg_bytes(&orders));
    msg_release(&orders);
}

static void begin(struct peer *child)
{
    struct tree *tree = child->tree;
    struct probes *probes = child->probes;
    bool is_for_root = tree->orders->id && orders_leave_logins_to_root(tree->orders);
    loop_pause(probes->late);
    log_add(tree->log, LOG_STEP, LOG_OF_LOGIN, "has waited for %s, and tries the hosts below it",
            child->name);
    probes->list = mem_array(child->end - child->first, sizeof *probes->list);
    for (uint32_t id = child->first + 1; id < child->end; id++) {
        if (tree_host(tree, id)->is_skipped)
            continue;
        probes->open++;
        ask(child, id, is_for_root ? PROBE_AT_ROOT : PROBE_HERE);
    }
}

static void on_late(evutil_socket_t fd, short what, void *child)
{
    begin(child);
}

static void on_verdict(evutil_socket_t fd, short what, void *context)
{
    struct peer *child = context;
    struct tree *tree = child->tree;
    for (uint32_t id = child->first + 1; id < child->end; id++) {
        const struct probe *probe = probe_of(child, id);
        struct peer *failed = probe->fault ? children_add(tree, id, id + 1) : NULL;
        if (!failed)
            continue;
        tree_host(tree, id)->is_skipped = true;
        failed->is_proxied = probe->was_at_root;
        start_fail(failed, probe->fault);
    }
    probes_cancel(child);
    children_add(tree, child->first + 1, child->end);
    reach_publish(tree);
}

static uint32_t count_below(const struct peer *child)
{
    uint32_t count = 0;
    for (uint32_t id = child->first + 1; id < child->end; id++)
        count += !tree_host(child->tree, id)->is_skipped;
    return count;
}

void probes_expect(struct peer *child)
{
    struct tree *tree = child->tree;
    if (!tree->heals || tree->orders->settings.starter == STARTER_LOCAL ||
        !child_is_awaited(child) || !count_below(child))
        return;
    if (!child->probes) {
        child->probes = mem_new(struct probes);
        *child->probes = (struct probes){loop_timer(tree->loop, on_late, child),
                                         loop_timer(tree->loop, on_verdict, child), clock_ns()};
    }
    if (!child->probes->list)
        loop_after(child->probes->late, patience_ms(child));
}

void probes_put_off(struct peer *child)
{
    if (child->probes)
        loop_pause(child->probes->late);
}

void probes_cancel(struct peer *child)
{
    struct probes *probes = child->probes;
    if (!probes)
        return;
    for (uint32_t id = child->first; probes->list && id < child->end; id++) {
        if (probe_of(child, id)->state != PROBE_IDLE)
            post(child, id, PROXY_DISMISSED, bytes_of(""));
        free(probe_of(child, id)->fault);
    }
    loop_free(&probes->late);
    loop_free(&probes->verdict);
    free(probes->list);
    free(probes);
    child->probes = NULL;
}

void probes_find_stand_in(struct peer *child)
{
    struct probes *probes = child->probes;
    /* A child may fail before it is late, and yet so slowly that a run of its like would be. */
    if (probes && !probes->list &&
        (clock_ns() - probes->since_ns) / 1000000 * count_below(child) > patience_ms(child))
        begin(child);
    if (!probes || !probes->list) {
        probes_cancel(child);
        children_add(child->tree, child->first + 1, child->end);
    } else if (!probes->open) {
        loop_soon(probes->verdict);
    }
}

void probes_note_end(struct tree *tree, uint32_t id, enum probe_end end, struct bytes fault)
{
    struct peer *child = tree->peers;
    while (child && !(child->probes && child->probes->list && child->first < id && id < child->end))
        child = child->next;
    struct probe *probe = child ? probe_of(child, id) : NULL;
    if (!probe || probe->state != (end == PROBE_ENDED_AT_ROOT ? PROBE_AT_ROOT : PROBE_HERE))
        return;
    if (fault.size && end == PROBE_ENDED_HERE && start_root_may_stand_in(tree)) {
        ask(child, id, PROBE_AT_ROOT);
        return;
    }
    probe->state = PROBE_IDLE;
    probe->fault = fault.size ? mem_copy(fault.data, fault.size) : NULL;
    if (--child->probes->open == 0 && child->loss)
        loop_soon(child->probes->verdict);
}
