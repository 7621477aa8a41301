/* Finding the dead hosts of a run all at once. If they were tried in turn as stand-ins, or level by
 * level, each would cost a time-out of its own.
 *
 * When a child is late, every host below it gets a probe: a login whose daemon exits at once. If
 * the child fails, so do the hosts whose probes did, and the stand-in's orders say to skip them.
 * If it links, the probes are dropped. So they never change the shape of the tree.
 *
 * A login that fails below the root is tried again from there. So that this adds no second
 * time-out, the root probes a host as soon as the login from here is slow. */
#include <stdlib.h>

#include "pm/tree/internal.h"
#include "pm/tree/listener.h"

/* A child is late after this part of the time-out. */
enum { LATE_PART = 3 };

enum place { HERE, AT_ROOT, PLACE_COUNT };
enum attempt { UNTRIED, PENDING, WORKED, FAILED };

struct probe {
    enum attempt from[PLACE_COUNT];
    char *faults[PLACE_COUNT];
    bool is_open;
    const char *fault; /* the one of those that counts, once it is closed */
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

static void post(struct peer *child, uint32_t id, enum place place, enum proxy_step step,
                 struct bytes body)
{
    struct proxy_note note = {step, child->tree->orders->id, id, body, .is_probe = true};
    (place == HERE ? proxy_logins_handle : proxy_login_send)(child->tree, &note);
}

static void ask(struct peer *child, uint32_t id, enum place place)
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
    probe_of(child, id)->from[place] = PENDING;
    post(child, id, place, PROXY_ASKED, msg_bytes(&orders));
    msg_release(&orders);
}

static uint32_t count_below(const struct peer *child)
{
    uint32_t count = 0;
    for (uint32_t id = child->first + 1; id < child->end; id++)
        count += !tree_host(child->tree, id)->is_skipped;
    return count;
}

static void begin(struct peer *child)
{
    struct tree *tree = child->tree;
    struct probes *probes = child->probes;
    bool is_for_root = tree->orders->id && orders_leave_logins_to_root(tree->orders);
    loop_pause(probes->late);
    probes->list = mem_array(child->end - child->first, sizeof *probes->list);
    probes->open = count_below(child);
    if (probes->open)
        log_add(tree->log, LOG_STEP, LOG_OF_LOGIN,
                "has waited for %s, and tries the hosts below it", child->name);
    if (child_is_awaited(child) && !child->is_proxied && start_root_may_stand_in(tree))
        ask(child, child->first, AT_ROOT);
    for (uint32_t id = child->first + 1; id < child->end; id++) {
        if (tree_host(tree, id)->is_skipped)
            continue;
        probe_of(child, id)->is_open = true;
        ask(child, id, is_for_root ? AT_ROOT : HERE);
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
        failed->is_proxied = probe->fault == probe->faults[AT_ROOT];
        start_fail(failed, probe->fault);
    }
    probes_cancel(child);
    children_add(tree, child->first + 1, child->end);
    reach_publish(tree);
}

void probes_expect(struct peer *child)
{
    struct tree *tree = child->tree;
    if (!tree->heals || tree->orders->settings.starter == STARTER_LOCAL ||
        !child_is_awaited(child) ||
        (!count_below(child) && (child->is_proxied || !start_root_may_stand_in(tree))))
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

void probes_ask_root_again(struct peer *child)
{
    for (uint32_t id = child->first; child->probes && child->probes->list && id < child->end; id++)
        if (probe_of(child, id)->from[AT_ROOT] == PENDING)
            ask(child, id, AT_ROOT);
}

void probes_cancel(struct peer *child)
{
    struct probes *probes = child->probes;
    if (!probes)
        return;
    for (uint32_t id = child->first; probes->list && id < child->end; id++) {
        for (enum place place = HERE; place < PLACE_COUNT; place++) {
            if (probe_of(child, id)->from[place] == PENDING)
                post(child, id, place, PROXY_DISMISSED, bytes_of(""));
            free(probe_of(child, id)->faults[place]);
        }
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

const char *probes_fault_at_root(const struct peer *child)
{
    return child->probes && child->probes->list ? child->probes->list->faults[AT_ROOT] : NULL;
}

static void close_probe(struct peer *child, struct probe *probe, const char *fault)
{
    probe->is_open = false;
    probe->fault = fault;
    if (--child->probes->open == 0 && child->loss)
        loop_soon(child->probes->verdict);
}

/* As a child's own start would go: the root tries only after a login that has ended by itself. */
static void judge(struct peer *child, uint32_t id, enum probe_news news)
{
    struct probe *probe = probe_of(child, id);
    bool is_final = probe->from[HERE] == WORKED || news == PROBE_SILENT_HERE ||
                    !start_root_may_stand_in(child->tree);
    if (!is_final && probe->from[AT_ROOT] == UNTRIED)
        ask(child, id, AT_ROOT);
    if (probe->from[HERE] == PENDING)
        return;
    if (is_final)
        close_probe(child, probe, probe->faults[HERE]);
    else if (probe->from[AT_ROOT] != PENDING)
        close_probe(child, probe, probe->faults[AT_ROOT]);
}

void probes_hear(struct tree *tree, uint32_t id, enum probe_news news, struct bytes fault)
{
    struct peer *child = tree->peers;
    while (child &&
           !(child->probes && child->probes->list && child->first <= id && id < child->end))
        child = child->next;
    struct probe *probe = child ? probe_of(child, id) : NULL;
    enum place place = news == PROBE_ENDED_AT_ROOT ? AT_ROOT : HERE;
    if (!probe || probe->from[place] != PENDING)
        return;
    if (news != PROBE_SLOW_HERE) {
        probe->from[place] = fault.size ? FAILED : WORKED;
        probe->faults[place] = fault.size ? mem_copy(fault.data, fault.size) : NULL;
    }
    if (probe->is_open)
        judge(child, id, news);
    else if (id == child->first && fault.size && child_is_awaited(child) && child->is_proxied)
        start_fail(child, probe->faults[AT_ROOT]);
}
