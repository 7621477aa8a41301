#include "common/slot_choice.h"

#include <inttypes.h>
#include <stdlib.h>

#include "common/basics.h"
#include "common/memory.h"

struct candidate {
    struct slot_host *host;
    uint32_t room; /* for more ranks */
    double order;  /* the least comes first, and then the list decides */
};

struct choice {
    const struct slot_need *need;
    struct candidate *candidates;
    uint32_t count, left;
};

bool slot_hosts_are_idle(struct slot_hosts hosts)
{
    for (uint32_t i = 0; i < hosts.count; i++)
        if (hosts.list[i].used)
            return false;
    return true;
}

static struct choice begin(const struct slot_need *need, struct slot_hosts hosts)
{
    struct choice choice = {need, mem_array(hosts.count, sizeof *choice.candidates), hosts.count,
                            need->ranks};
    for (uint32_t i = 0; i < hosts.count; i++) {
        hosts.list[i].ranks = 0;
        choice.candidates[i].host = &hosts.list[i];
    }
    return choice;
}

static bool end(struct choice *choice)
{
    free(choice->candidates);
    return !choice->left;
}

static int compare(const void *left, const void *right)
{
    const struct candidate *a = left, *b = right;
    return a->order != b->order ? (a->order > b->order) - (a->order < b->order)
                                : (a->host > b->host) - (a->host < b->host);
}

static void sort(struct choice *choice)
{
    qsort(choice->candidates, choice->count, sizeof *choice->candidates, compare);
}

static void give(struct choice *choice, struct candidate *candidate, uint64_t ranks)
{
    ranks = MIN(ranks, MIN(candidate->room, choice->left));
    candidate->host->ranks += (uint32_t)ranks;
    candidate->room -= (uint32_t)ranks;
    choice->left -= (uint32_t)ranks;
}

/* The ranks that a host takes at one time. */
static uint32_t turn_of(const struct slot_need *need, const struct slot_host *host)
{
    return need->is_spread  ? 1
           : need->per_host ? need->per_host
                            : MAX(host->slots / need->width, 1);
}

/* The hosts take turns until no rank or no room is left. Whole rounds are made at once. */
static void deal(struct choice *choice)
{
    while (choice->left) {
        uint64_t round = 0;
        for (struct candidate *at = choice->candidates; at < choice->candidates + choice->count;
             at++)
            round += at->room ? turn_of(choice->need, at->host) : 0;
        if (!round)
            return;
        uint64_t rounds = MAX(choice->left / round, 1);
        for (struct candidate *at = choice->candidates; at < choice->candidates + choice->count;
             at++)
            give(choice, at, rounds * turn_of(choice->need, at->host));
    }
}

static uint32_t allowed_on(const struct slot_host *host)
{
    return (host->max_ranks ? host->max_ranks : UINT32_MAX) - host->ranks;
}

static uint32_t free_on(const struct slot_need *need, const struct slot_host *host)
{
    return (uint32_t)MIN((host->slots - MIN(host->used, host->slots)) / need->width,
                         allowed_on(host));
}

/* The emptiest hosts are the fewest. The last of them is the fullest that will do, which keeps
 * whole hosts for later jobs. */
static void pack(struct choice *choice)
{
    for (uint32_t i = 0; i < choice->count; i++)
        choice->candidates[i].order = -(double)choice->candidates[i].room;
    sort(choice);
    for (uint32_t i = 0; i < choice->count && choice->left; i++) {
        struct candidate *best = &choice->candidates[i];
        for (uint32_t j = i; j < choice->count && choice->candidates[j].room >= choice->left; j++)
            best = choice->candidates[j].room < best->room ? &choice->candidates[j] : best;
        give(choice, best, best->room);
    }
}

/* With -ppn a host takes a whole turn or nothing, but for the one that takes the job's last ranks.
 */
static void give_turns(struct choice *choice)
{
    uint32_t turn = choice->need->per_host;
    for (uint32_t before = 0; choice->left && choice->left != before;) {
        before = choice->left;
        for (uint32_t i = 0; i < choice->count; i++)
            if (choice->candidates[i].room >= MIN(turn, choice->left))
                give(choice, &choice->candidates[i], turn);
        for (uint32_t i = 0; i < choice->count && choice->left < turn; i++)
            if (!choice->candidates[i].host->ranks && choice->candidates[i].room >= choice->left)
                give(choice, &choice->candidates[i], turn);
        /* Only a job that outnumbers the hosts goes round again. */
        if ((uint64_t)turn * choice->count >= choice->need->ranks)
            return;
    }
}

static void take_free(struct choice *choice, bool is_idle)
{
    const struct slot_need *need = choice->need;
    for (uint32_t i = 0; i < choice->count; i++)
        choice->candidates[i].room = free_on(need, choice->candidates[i].host);
    if (need->is_spread || (is_idle && !need->per_host))
        deal(choice);
    else if (need->per_host)
        give_turns(choice);
    else
        pack(choice);
}

/* Among equals, a host that the job has anyway comes first. */
static void take_least_loaded(struct choice *choice)
{
    for (struct candidate *at = choice->candidates; at < choice->candidates + choice->count; at++) {
        const struct slot_host *host = at->host;
        double used = (double)host->used + (double)host->ranks * choice->need->width;
        at->room = allowed_on(host);
        at->order = (used - (host->ranks && !choice->need->is_spread ? 0.5 : 0)) / host->slots;
    }
    sort(choice);
    deal(choice);
}

bool slot_choose_free(const struct slot_need *need, struct slot_hosts hosts)
{
    struct choice choice = begin(need, hosts);
    take_free(&choice, slot_hosts_are_idle(hosts));
    return end(&choice);
}

bool slot_choose_any(const struct slot_need *need, struct slot_hosts hosts)
{
    struct choice choice = begin(need, hosts);
    take_free(&choice, slot_hosts_are_idle(hosts));
    /* No host may get a second turn of -ppn while another has had none. */
    if (choice.left && need->per_host) {
        end(&choice);
        choice = begin(need, hosts);
    }
    if (choice.left)
        take_least_loaded(&choice);
    return end(&choice);
}

void slot_choose_as_listed(const struct slot_need *need, struct slot_hosts hosts)
{
    struct slot_need narrow = *need;
    narrow.width = 1;
    struct choice choice = begin(&narrow, hosts);
    for (uint32_t i = 0; i < choice.count; i++)
        choice.candidates[i].room = UINT32_MAX;
    deal(&choice);
    end(&choice);
}

static const char *remark(uint64_t slots, uint64_t kept, uint32_t hosts)
{
    return kept             ? ", of which some belong to the job that launches it"
           : slots == hosts ? "; a host has one unless it is given more, as in -host localhost:8"
                            : "";
}

int slot_check_need(const struct slot_need *need, struct slot_hosts hosts, const char *owner,
                    struct error *error)
{
    struct slot_hosts idle = {mem_array(hosts.count, sizeof *idle.list), hosts.count};
    uint64_t slots = 0, kept = 0, needed = (uint64_t)need->ranks * need->width;
    for (uint32_t i = 0; i < hosts.count; i++) {
        const struct slot_host *host = &hosts.list[i];
        idle.list[i] = (struct slot_host){host->slots, host->max_ranks, host->kept};
        slots += host->slots;
        kept += MIN(host->kept, host->slots);
    }
    bool fits = slot_choose_free(need, idle);
    free(idle.list);
    if (fits)
        return 0;
    if (needed + kept > slots)
        return error_set(error, "it needs %" PRIu64 " slot%s, and %s has %" PRIu64 "%s", needed,
                         needed == 1 ? "" : "s", owner, slots,
                         slots ? remark(slots, kept, hosts.count) : "");
    uint32_t together = need->per_host && !need->is_spread ? MIN(need->per_host, need->ranks) : 1;
    return error_set(error,
                     "it needs %" PRIu64 " slots together on a host, and %s has too few such%s",
                     (uint64_t)together * need->width, owner, remark(slots, kept, hosts.count));
}

int slot_check_host(const char *name, const struct slot_host *host, uint64_t needed,
                    struct error *error)
{
    return needed + host->kept <= host->slots
               ? 0
               : error_set(error, "it needs %" PRIu64 " slot%s on %s, which has %u%s", needed,
                           needed == 1 ? "" : "s", name, host->slots,
                           remark(host->slots, host->kept, 1));
}
