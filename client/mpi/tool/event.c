/* Callbacks run in the thread that has waited, with the library's lock held, so events come in the
 * order of their times. Progress is observed only while there is a registration. */
#include "client/mpi/tool/event.h"

#include <stdlib.h>
#include <utlist.h>

#define WAIT_EVENT "wait"

struct event_registration {
    event_caller_fn *caller;
    struct callback {
        callback_fn *function;
        void *user_data;
    } callbacks[SAFETY_LEVELS];
    callback_fn *dropped_handler;
    uint64_t dropped; /* since that was last called */
    struct event_registration *prev, *next;
};

int event_describe(int index, struct description *description, struct error *error)
{
    *description =
        (struct description){WAIT_EVENT,
                             "A call has had to wait for other processes. The elements are the "
                             "nanoseconds and the turns "
                             "of progress that it took",
                             T_VERBOSITY_TUNER_BASIC, &predefined_types[TYPE_UNSIGNED_LONG_LONG]};
    return tool_check_index(index, EVENT_TYPES, "type of event", error);
}

int event_find(const char *name, int *index, struct error *error)
{
    *index = 0;
    return text_is(name, WAIT_EVENT)
               ? 0
               : error_raise(error, T_ERR_INVALID_NAME, "there is no type of event of that name");
}

int source_describe(int index, struct description *description, struct error *error)
{
    *description = (struct description){"clock", "The host's monotonic clock, in nanoseconds"};
    return tool_check_index(index, EVENT_SOURCES, "source", error);
}

/* The one that asks the least of itself among those that are safe enough, or NULL. */
static const struct callback *callback_for(const struct event_registration *registration,
                                           enum safety safety)
{
    for (int level = (int)safety; level < SAFETY_LEVELS; level++)
        if (registration->callbacks[level].function)
            return &registration->callbacks[level];
    return NULL;
}

static void report_dropped(struct event_registration *registration, enum safety safety)
{
    const struct callback *callback = callback_for(registration, safety);
    uint64_t dropped = registration->dropped;
    registration->dropped = 0;
    if (dropped && registration->dropped_handler)
        registration->caller(&(struct event_call){EVENT_DROPPED, registration->dropped_handler,
                                                  callback ? callback->user_data : NULL,
                                                  registration, safety, .dropped = dropped});
}

static enum safety safety_within(const struct world *world)
{
    return world->threads ? T_CB_REQUIRE_THREAD_SAFE : T_CB_REQUIRE_MPI_RESTRICTED;
}

static void observe(struct world *world, uint64_t began_ns, uint64_t turns)
{
    uint64_t now = clock_ns();
    struct event event = {now, {now - began_ns, turns}};
    enum safety safety = safety_within(world);
    struct event_registration *registration, *next;
    world->tool->event = &event;
    DL_FOREACH_SAFE (world->tool->registrations, registration, next) {
        const struct callback *callback = callback_for(registration, safety);
        if (!callback) {
            registration->dropped += callback_for(registration, T_CB_REQUIRE_NONE) != NULL;
            continue;
        }
        report_dropped(registration, safety);
        registration->caller(&(struct event_call){
            EVENT_OCCURRED, callback->function, callback->user_data, registration, safety, &event});
    }
    world->tool->event = NULL;
}

struct event_registration *event_registration_create(struct tool *tool, int index,
                                                     event_caller_fn *caller, struct error *error)
{
    struct event_registration *registration;
    if (tool_check_index(index, EVENT_TYPES, "type of event", error) < 0 ||
        !(registration = allocate(1, sizeof *registration, error)))
        return NULL;
    registration->caller = caller;
    DL_APPEND(tool->registrations, registration);
    tool->world->progress.observe = observe;
    return registration;
}

struct event_registration *event_registration_find(struct tool *tool, const void *handle,
                                                   struct error *error)
{
    struct event_registration *registration = tool->registrations;
    while (registration && registration != handle)
        registration = registration->next;
    if (!registration)
        error_format_code(error, T_ERR_INVALID_HANDLE, "%p is no registration for events", handle);
    return registration;
}

void event_set_callback(struct event_registration *registration, enum safety safety,
                        callback_fn *function, void *user_data)
{
    registration->callbacks[safety] = (struct callback){function, user_data};
}

void event_set_dropped_handler(struct event_registration *registration, callback_fn *function)
{
    registration->dropped_handler = function;
}

void event_registration_free(struct tool *tool, struct event_registration *registration,
                             callback_fn *function, void *user_data)
{
    DL_DELETE(tool->registrations, registration);
    if (!tool->registrations)
        tool->world->progress.observe = NULL;
    report_dropped(registration, T_CB_REQUIRE_NONE);
    if (function)
        registration->caller(&(struct event_call){EVENT_FREED, function, user_data, registration,
                                                  T_CB_REQUIRE_NONE});
    free(registration);
}

void event_release_all(struct tool *tool)
{
    for (struct event_registration *each; (each = tool->registrations); free(each))
        tool->registrations = each->next;
    tool->world->progress.observe = NULL;
}

const struct event *event_instance_find(const struct tool *tool, const void *handle,
                                        struct error *error)
{
    if (handle && handle == tool->event)
        return handle;
    error_format_code(error, T_ERR_INVALID_HANDLE, "%p is no event whose callback is running",
                      handle);
    return NULL;
}
