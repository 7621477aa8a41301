/* The wait and test families. A test is its wait with one turn of progress instead of a loop. */
#include "client/mpi/p2p/completion.h"

#include "client/mpi/core/world.h"

#define STATUS_EMPTY ((struct status){RANK_ANY, TAG_ANY, ERR_NONE, false, 0})

enum { NONE_DONE = -1, NONE_ACTIVE = -2 };

static bool is_active(const struct request *request)
{
    return request && request->is_active;
}

static bool is_pending(const struct request *request)
{
    return is_active(request) && !request->is_done;
}

static int blame(struct request *request, struct error *error)
{
    request->failure = error->code;
    return -1;
}

/* One turn of progress for the requests, of which some are pending. */
static int take_turn(struct world *world, bool waits, int count, struct request **requests,
                     struct error *error)
{
    bool may_sleep = waits;
    for (int i = 0; i < count; i++) {
        struct request *request = requests[i];
        if (!is_pending(request) || !request->kind->poll)
            continue;
        may_sleep = false;
        if (request->kind->poll(request, waits, error) < 0)
            return blame(request, error);
    }
    if (!may_sleep)
        return progress_poll(world, error);
    struct wait wait = {wait_describe_any, NULL, requests, count};
    return progress_wait_for(world, NULL, &wait, error);
}

static inline int release(struct request *request, struct request **place, struct error *error)
{
    *place = NULL;
    return request->kind->release && request->kind->release(request, error) < 0
               ? blame(request, error)
               : 0;
}

/* For a request that is not pending. */
__attribute__((always_inline)) static inline int
conclude(enum completion how, struct request **place, struct status *status, struct error *error)
{
    struct request *request = *place;
    if (!is_active(request)) {
        if (status)
            *status = STATUS_EMPTY;
        return 0;
    }
    int result = request->kind->query && request->kind->query(request, error) < 0
                     ? blame(request, error)
                     : 0;
    if (status) {
        *status = request->status;
        status->error = STATUS_KEEPS_ERROR;
    }
    if (how == COMPLETION_PEEK)
        return result;
    request->is_active = false;
    return !request->is_persistent && release(request, place, error) < 0 ? -1 : result;
}

/* Concludes the active requests that are done. With no `indices`, none is pending, and each has its
 * own status. The text of the error is that of the first failure. The standard has the statuses'
 * errors set only after a failure, but programs of MPICH read them after any MPI_Waitall. */
__attribute__((always_inline)) static inline int
conclude_many(enum completion how, int count, struct request **requests, int *done, int *indices,
              struct status *statuses, struct error *error)
{
    struct error later, *next_error = error;
    bool sets_errors = how == COMPLETION_WAIT && !indices;
    for (int i = 0; i < count; i++) {
        if (indices && !(is_active(requests[i]) && requests[i]->is_done))
            continue;
        int at = indices ? (*done)++ : i, code = ERR_NONE;
        if (indices)
            indices[at] = i;
        if (conclude(how, &requests[i], statuses ? &statuses[at] : NULL, next_error) < 0) {
            code = next_error->code;
            if (code == ERR_NONE)
                return next_error == error ? -1 : error_set(error, "%s", later.text);
            next_error = &later;
            for (int earlier = 0; statuses && !sets_errors && earlier < at; earlier++)
                statuses[earlier].error = ERR_NONE;
            sets_errors = true;
        }
        if (statuses && sets_errors)
            statuses[at].error = code;
    }
    if (next_error == error)
        return 0;
    error->code = ERR_IN_STATUS;
    return -1;
}

static bool any_is_polled(int count, struct request *const *requests)
{
    for (int i = 0; i < count; i++)
        if (is_pending(requests[i]) && requests[i]->kind->poll)
            return true;
    return false;
}

/* Waits for the first of the requests, which is pending. The rest may have to be polled for it to
 * complete, which `polls` says. */
static int await_first(struct world *world, bool polls, int count, struct request **requests,
                       struct error *error)
{
    struct wait wait = {wait_describe_all, NULL, requests, count};
    if (!polls)
        return progress_wait_for(world, &requests[0]->is_done, &wait, error);
    while (!requests[0]->is_done)
        if (take_turn(world, true, count, requests, error) < 0)
            return -1;
    return 0;
}

static int first_pending(int from, int count, struct request *const *requests)
{
    while (from < count && !is_pending(requests[from]))
        from++;
    return from;
}

int complete_one(struct world *world, enum completion how, struct request **request, bool *flag,
                 struct status *status, struct error *error)
{
    if (is_pending(*request) &&
        (how == COMPLETION_WAIT ? await_first(world, (*request)->kind->poll, 1, request, error)
                                : take_turn(world, false, 1, request, error)) < 0)
        return -1;
    bool is_over = !is_pending(*request);
    if (flag)
        *flag = is_over;
    return is_over ? conclude(how, request, status, error) : 0;
}

int complete_all(struct world *world, enum completion how, int count, struct request **requests,
                 bool *flag, struct status *statuses, struct error *error)
{
    int at = first_pending(0, count, requests);
    if (at < count && how != COMPLETION_WAIT) {
        if (take_turn(world, false, count - at, requests + at, error) < 0)
            return -1;
        at = first_pending(at, count, requests);
    } else if (at < count) {
        bool polls = any_is_polled(count - at, requests + at);
        for (; at < count; at = first_pending(at + 1, count, requests))
            if (await_first(world, polls, count - at, requests + at, error) < 0)
                return -1;
    }
    if (flag)
        *flag = at == count;
    return at < count ? 0 : conclude_many(how, count, requests, NULL, NULL, statuses, error);
}

static int first_done(int count, struct request *const *requests)
{
    int result = NONE_ACTIVE;
    for (int i = 0; i < count; i++) {
        if (!is_active(requests[i]))
            continue;
        if (requests[i]->is_done)
            return i;
        result = NONE_DONE;
    }
    return result;
}

/* `may_poll` is for a test. */
static int find_done(struct world *world, enum completion how, bool may_poll, int count,
                     struct request **requests, int *first, struct error *error)
{
    bool waits = how == COMPLETION_WAIT;
    while ((*first = first_done(count, requests)) == NONE_DONE && (waits || may_poll)) {
        if (take_turn(world, waits, count, requests, error) < 0)
            return -1;
        may_poll = false;
    }
    return 0;
}

int complete_any(struct world *world, enum completion how, int count, struct request **requests,
                 int *index, bool *flag, struct status *status, struct error *error)
{
    int first;
    *index = UNDEFINED;
    if (find_done(world, how, true, count, requests, &first, error) < 0)
        return -1;
    if (flag)
        *flag = first != NONE_DONE;
    if (first == NONE_ACTIVE && status)
        *status = STATUS_EMPTY;
    if (first < 0)
        return 0;
    *index = first;
    return conclude(how, &requests[first], status, error);
}

int complete_some(struct world *world, enum completion how, int count, struct request **requests,
                  int *done, int *indices, struct status *statuses, struct error *error)
{
    int first;
    *done = 0;
    /* Always a turn, or requests that are done at once could starve the others. */
    if ((first_pending(0, count, requests) < count &&
         take_turn(world, false, count, requests, error) < 0) ||
        find_done(world, how, false, count, requests, &first, error) < 0)
        return -1;
    if (first == NONE_ACTIVE)
        *done = UNDEFINED;
    return first < 0 ? 0 : conclude_many(how, count, requests, done, indices, statuses, error);
}

int requests_start(int count, struct request **requests, struct error *error)
{
    for (int i = 0; i < count; i++)
        if (request_start(requests[i], error) < 0)
            return blame(requests[i], error);
    return 0;
}

int request_cancel(struct request *request, struct error *error)
{
    if (!request->is_active)
        return 0;
    if (!request->kind->cancel)
        return error_raise(error, ERR_REQUEST,
                           "only a send, a receive or a generalized request can be cancelled");
    return request->kind->cancel(request, error);
}

int request_free(struct request **request, struct error *error)
{
    if ((*request)->kind->must_complete && is_pending(*request))
        return error_raise(
            error, ERR_REQUEST,
            "a request of this kind cannot be freed while it is active; wait for it");
    return release(*request, request, error);
}
