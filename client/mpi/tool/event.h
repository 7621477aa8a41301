/* Events. There is one type, the end of a wait, and one source, the monotonic clock. */
#ifndef PANDO_CLIENT_MPI_TOOL_EVENT_H
#define PANDO_CLIENT_MPI_TOOL_EVENT_H

#include "client/mpi/tool/tool.h"

enum { EVENT_TYPES = 1, EVENT_ELEMENTS = 2, EVENT_SOURCES = 1, SOURCE_TICKS = 1000000000 };

/* Each asks more of a callback than the one before. */
enum safety {
    T_CB_REQUIRE_NONE,
    T_CB_REQUIRE_MPI_RESTRICTED,
    T_CB_REQUIRE_THREAD_SAFE,
    T_CB_REQUIRE_ASYNC_SIGNAL_SAFE,
    SAFETY_LEVELS
};

struct event {
    uint64_t time_ns;
    unsigned long long elements[EVENT_ELEMENTS];
};

/* What a callback is given, of which each kind takes a part. */
struct event_call {
    enum { EVENT_OCCURRED, EVENT_DROPPED, EVENT_FREED } which;
    callback_fn *function;
    void *user_data;
    struct event_registration *registration;
    enum safety safety;
    const struct event *event;
    uint64_t dropped;
};

/* Calls a callback in its own language. */
typedef void event_caller_fn(const struct event_call *call);

/* The type is that of each element. */
int event_describe(int index, struct description *description, struct error *error);
int event_find(const char *name, int *index, struct error *error);
int source_describe(int index, struct description *description, struct error *error);

struct event_registration *event_registration_create(struct tool *tool, int index,
                                                     event_caller_fn *caller, struct error *error);
/* NULL unless that is one. */
struct event_registration *event_registration_find(struct tool *tool, const void *handle,
                                                   struct error *error);
/* Each function may be NULL. */
void event_set_callback(struct event_registration *registration, enum safety safety,
                        callback_fn *function, void *user_data);
void event_set_dropped_handler(struct event_registration *registration, callback_fn *function);
void event_registration_free(struct tool *tool, struct event_registration *registration,
                             callback_fn *function, void *user_data);

/* NULL unless the handle is that of an event whose callback is running. */
const struct event *event_instance_find(const struct tool *tool, const void *handle,
                                        struct error *error);

#endif
