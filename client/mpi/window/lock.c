/* A rank's lock, in the memory of its host: the fair reader-writer ticket lock of Mellor-Crummey
 * and Scott. A neighbour takes it with no call by its owner. The owner stands in the same queue for
 * origins of other hosts.
 *
 * Requests and releases are counted, exclusive ones in the low half of a word and shared ones in
 * the high half. A ticket is the count of the requests before it. An exclusive one is due when all
 * those have been released, and a shared one when the exclusive ones have.
 *
 * Nobody spins. A rank publishes the turn that it waits for, and whoever brings that turn about
 * sends it a message. Both sides store and then load, so one always sees the other. */
#include <stdlib.h>
#include <utlist.h>

#include "client/mpi/window/internal.h"

#define ANY_TURN UINT64_MAX

struct claim {
    int index, origin;
    enum lock_type type;
    uint64_t ticket;
    struct claim *prev, *next;
};

static uint64_t step_of(enum lock_type type)
{
    return type == LOCK_TYPE_EXCLUSIVE ? 1 : (uint64_t)1 << 32;
}

/* Names a lock and its count of exclusive releases. It is never 0. */
static uint64_t turn_of(int index, uint64_t count)
{
    return (uint64_t)(index + 1) << 32 | (uint32_t)count;
}

static bool is_due(const struct win *win, const struct claim *claim)
{
    uint64_t releases = atomic_load(&win->segment.controls[claim->index].releases);
    return claim->type == LOCK_TYPE_EXCLUSIVE ? releases == claim->ticket
                                              : (uint32_t)releases == (uint32_t)claim->ticket;
}

static int grant(struct win *win, const struct claim *claim, struct error *error)
{
    if (claim->origin != win->comm->rank)
        return win_signal(win, claim->origin, MESSAGE_GRANT, error);
    win->targets[win->segment.ranks[claim->index]]->lock = LOCKED;
    return 0;
}

static struct claim **list_for(struct win *win, int index)
{
    return index == win->segment.own ? &win->own_claims : &win->other_claims;
}

// NOLINTBEGIN(clang-analyzer-unix.Malloc): it cannot tell that a claim is in one list only

/* The rank's own claims are in the order of their tickets. Of the others, a thread has one. */
static struct claim *first_due(const struct win *win)
{
    if (win->own_claims && is_due(win, win->own_claims))
        return win->own_claims;
    struct claim *claim = win->other_claims;
    while (claim && !is_due(win, claim))
        claim = claim->next;
    return claim;
}

static uint64_t awaited_turn(const struct win *win)
{
    const struct claim *own = win->own_claims, *other = win->other_claims;
    if (other && (own || other->next))
        return ANY_TURN;
    const struct claim *claim = own ? own : other;
    return claim ? turn_of(claim->index, claim->ticket) : 0;
}

static int grant_all_due(struct win *win, struct error *error)
{
    for (;;) {
        atomic_store(&win->segment.controls[win->segment.own].awaited, awaited_turn(win));
        struct claim *claim = first_due(win);
        if (!claim)
            return 0;
        struct claim **list = list_for(win, claim->index);
        DL_DELETE(*list, claim);
        int result = grant(win, claim, error);
        free(claim);
        if (result < 0)
            return -1;
    }
}

// NOLINTEND(clang-analyzer-unix.Malloc)

static int wake(struct win *win, int index, struct error *error)
{
    atomic_fetch_add(&win->segment.controls[index].wakes, 1);
    return win_signal(win, win->segment.ranks[index], MESSAGE_WAKE, error);
}

int lock_claim(struct win *win, int index, enum lock_type type, int origin, struct error *error)
{
    /* A ticket cannot be handed back, so nothing may fail between taking and keeping it. */
    struct claim *claim = malloc(sizeof *claim);
    if (!claim)
        return error_raise(error, ERR_NO_MEM, "out of memory");
    uint64_t ticket = atomic_fetch_add(&win->segment.controls[index].requests, step_of(type));
    *claim = (struct claim){index, origin, type, ticket};
    if (is_due(win, claim)) {
        int result = grant(win, claim, error);
        free(claim);
        return result;
    }
    bool has_company = win->own_claims || win->other_claims;
    struct claim **list = list_for(win, index);
    DL_APPEND(*list, claim);
    if (list == &win->own_claims && *list != claim)
        return 0; /* only the first one's turn is published */
    /* Another thread's claim must be granted in progress, or that thread would not notice. */
    return has_company ? wake(win, win->segment.own, error) : grant_all_due(win, error);
}

int lock_release(struct win *win, int index, enum lock_type type, struct error *error)
{
    struct control *controls = win->segment.controls;
    uint64_t releases = atomic_fetch_add(&controls[index].releases, step_of(type)) + step_of(type);
    uint64_t outstanding = atomic_load(&controls[index].requests) - releases;
    /* Only an exclusive request waits for a shared one. */
    if (type == LOCK_TYPE_EXCLUSIVE ? !outstanding : !(uint32_t)outstanding)
        return 0;
    for (int i = 0; i < win->segment.count; i++) {
        uint64_t awaited = atomic_load(&controls[i].awaited);
        if ((awaited == ANY_TURN || awaited == turn_of(index, releases)) &&
            atomic_compare_exchange_strong(&controls[i].awaited, &awaited, 0) &&
            wake(win, i, error) < 0)
            return -1;
    }
    return 0;
}

int lock_on_wake(struct win *win, struct error *error)
{
    win->wakes++;
    return grant_all_due(win, error);
}

int lock_await_wakes(struct win *win, struct error *error)
{
    while (win->wakes != atomic_load(&win->segment.controls[win->segment.own].wakes))
        if (progress_wait(win->comm->world, error) < 0)
            return -1;
    return 0;
}
