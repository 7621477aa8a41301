/* Links keep order. So a question follows whatever the daemon has sent up before, and its answer
 * follows whatever its ancestors had sent down by the time that it passed them. Questions are
 * repeated, so any may be lost. */
#include "pm/booted/drain.h"

#include <stdlib.h>

enum { ASK_AGAIN_MS = 100 };

enum phase {
    /* Until its children have moved, and the root knows their new parents. */
    PHASE_HAND_OVER,
    /* It claims their ids no more, and waits for what was sent its way before. */
    PHASE_FLUSH,
    /* Until no job is here or on its way. */
    PHASE_VACATE
};

struct drain {
    const struct job_site *site;
    const struct job_table *jobs;
    const struct queries *queries;
    struct leaving *leaving;
    enum phase phase;
    uint32_t round;       /* of the last question */
    uint32_t stale_round; /* and of the last from before the daemon was ready for its next step */
    uint64_t began_ns;
    struct event *tick;
};

void drain_note_send(const struct tree *tree, const struct peer *from,
                     const struct drain_note *note)
{
    struct peer *way = tree_onward(tree, from, note->is_answer ? note->daemon : 0, &(uint32_t){0});
    if (!way)
        return;
    struct msg msg = msg_begin(MSG_DRAIN, 0);
    drain_note_put(&msg, note);
    peer_post(way, &msg);
}

/* A launcher counts from its first request until it has read its job's last output. */
static bool is_needed(const struct drain *drain)
{
    const struct tree *tree = drain->site->tree;
    for (const struct peer *peer = tree_peers(tree); peer; peer = peer->next)
        if (peer->has_job)
            return true;
    return drain->jobs->entries || queries_use_old_links(drain->queries) ||
           tree_has_old_uplink_in_use(tree);
}

static void ask(struct drain *drain)
{
    struct drain_note note = {drain->site->orders->id, ++drain->round};
    bool is_ready = drain->phase == PHASE_HAND_OVER
                        ? tree_hand_over(drain->site->tree, &note.obstacle)
                        : drain->phase == PHASE_FLUSH || !is_needed(drain);
    if (!is_ready)
        drain->stale_round = drain->round;
    if (is_ready || drain->phase == PHASE_HAND_OVER)
        drain_note_send(drain->site->tree, NULL, &note);
    loop_after(drain->tick, ASK_AGAIN_MS);
}

static void on_tick(evutil_socket_t fd, short what, void *drain)
{
    ask(drain);
}

static void enter(struct drain *drain, enum phase phase, enum link_stage stage)
{
    drain->phase = phase;
    drain->stale_round = drain->round;
    tree_advance_old_links(drain->site->tree, stage);
    ask(drain);
}

void drain_take_answer(struct drain *drain, const struct drain_note *answer)
{
    if (answer->round <= drain->stale_round)
        return;
    /* Hosts may have been added below it since it asked. */
    if (drain->phase == PHASE_HAND_OVER && answer->is_childless &&
        tree_hand_over(drain->site->tree, &(const char *){NULL}))
        enter(drain, PHASE_FLUSH, STAGE_WITHDRAWN);
    else if (drain->phase == PHASE_FLUSH)
        enter(drain, PHASE_VACATE, STAGE_SPENT);
    else if (drain->phase == PHASE_VACATE && answer->is_vacant && !is_needed(drain))
        leaving_begin(drain->leaving, FAREWELL_RETIRES,
                      phrase_format("%s was drained and has left the tree",
                                    drain->site->orders->hosts[0].name)
                          .text);
}

bool drain_admits_launchers(const struct drain *drain)
{
    for (struct job_entry *entry = drain->jobs->entries; entry; entry = job_entry_next(entry))
        if (job_share(entry->job)->count || job_arrived_ns(entry->job) < drain->began_ns)
            return true;
    return false;
}

struct drain *drain_create(const struct job_site *site, const struct job_table *jobs,
                           const struct queries *queries, struct leaving *leaving)
{
    struct drain *drain = mem_new(struct drain);
    *drain = (struct drain){site,
                            jobs,
                            queries,
                            leaving,
                            .began_ns = clock_ns(),
                            .tick = loop_timer(site->loop, on_tick, drain)};
    log_add(site->log, LOG_STEP, LOG_OF_DAEMON, "is drained, and takes no new jobs");
    ask(drain);
    return drain;
}

void drain_destroy(struct drain *drain)
{
    if (drain)
        loop_free(&drain->tick);
    free(drain);
}
