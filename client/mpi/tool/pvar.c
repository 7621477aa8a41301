/* The counters always run. A handle adds up what its counter gains while the handle is started, so
 * handles cost the channel nothing and do not disturb each other. */
#include "client/mpi/tool/pvar.h"

#include <stdlib.h>
#include <utlist.h>

struct pvar_handle {
    int index;
    bool is_started;
    uint64_t value, seen; /* the latter is the count when the former was brought up to date */
    struct pvar_handle *prev, *next;
};

struct pvar_session {
    struct pvar_handle *handles;
    struct pvar_session *prev, *next;
};

static enum pvar_class class_of(int index)
{
    return counter_at(index)->is_bytes ? T_PVAR_CLASS_AGGREGATE : T_PVAR_CLASS_COUNTER;
}

int pvar_describe(int index, struct description *description, int *class, struct error *error)
{
    if (tool_check_index(index, COUNTERS, "performance variable", error) < 0)
        return -1;
    const struct counter *counter = counter_at(index);
    *description = (struct description){counter->name, counter->description, T_VERBOSITY_USER_BASIC,
                                        &predefined_types[TYPE_UNSIGNED_LONG_LONG]};
    *class = (int)class_of(index);
    return 0;
}

int pvar_find(const char *name, int class, int *index, struct error *error)
{
    for (*index = 0; *index < COUNTERS; ++*index)
        if (text_is(counter_at(*index)->name, name) && (int)class_of(*index) == class)
            return 0;
    return error_raise(error, T_ERR_INVALID_NAME,
                       "there is no performance variable of that name and class");
}

struct pvar_session *pvar_session_create(struct tool *tool, struct error *error)
{
    struct pvar_session *session = allocate(1, sizeof *session, error);
    if (session)
        DL_APPEND(tool->sessions, session);
    return session;
}

static struct pvar_session *find_session(struct tool *tool, const void *given_session,
                                         struct error *error)
{
    struct pvar_session *session = tool->sessions;
    while (session && session != given_session)
        session = session->next;
    if (!session)
        error_format_code(error, T_ERR_INVALID_SESSION, "%p is no session of the tools",
                          given_session);
    return session;
}

/* The session may be NULL, after a failure. */
static struct pvar_handle *find_handle(struct pvar_session *session, const void *given_handle,
                                       struct error *error)
{
    struct pvar_handle *handle = session ? session->handles : NULL;
    while (handle && handle != given_handle)
        handle = handle->next;
    if (session && !handle)
        error_format_code(error, T_ERR_INVALID_HANDLE, "%p is no handle of this session",
                          given_handle);
    return handle;
}

static void release_session(struct pvar_session *session)
{
    for (struct pvar_handle *handle; (handle = session->handles); free(handle))
        session->handles = handle->next;
    free(session);
}

int pvar_session_free(struct tool *tool, const void *given_session, struct error *error)
{
    struct pvar_session *session = find_session(tool, given_session, error);
    if (!session)
        return -1;
    DL_DELETE(tool->sessions, session);
    release_session(session);
    return 0;
}

void pvar_release_all(struct tool *tool)
{
    for (struct pvar_session *session; (session = tool->sessions); release_session(session))
        tool->sessions = session->next;
}

struct pvar_handle *pvar_handle_create(struct tool *tool, const void *given_session, int index,
                                       struct error *error)
{
    struct pvar_session *session = find_session(tool, given_session, error);
    struct pvar_handle *handle;
    if (!session || tool_check_index(index, COUNTERS, "performance variable", error) < 0 ||
        !(handle = allocate(1, sizeof *handle, error)))
        return NULL;
    handle->index = index;
    DL_APPEND(session->handles, handle);
    return handle;
}

int pvar_handle_free(struct tool *tool, const void *given_session, const void *given_handle,
                     struct error *error)
{
    struct pvar_session *session = find_session(tool, given_session, error);
    struct pvar_handle *handle = find_handle(session, given_handle, error);
    if (!handle)
        return -1;
    DL_DELETE(session->handles, handle);
    free(handle);
    return 0;
}

static void update(const struct world *world, struct pvar_handle *handle)
{
    uint64_t count = world->channel ? channel_count(world->channel, handle->index) : 0;
    if (handle->is_started)
        handle->value += count - handle->seen;
    handle->seen = count;
}

static void act(const struct world *world, struct pvar_handle *handle, enum pvar_action action)
{
    update(world, handle);
    if (action == PVAR_RESET)
        handle->value = 0;
    else
        handle->is_started = action == PVAR_START;
}

int pvar_act(struct tool *tool, const void *given_session, const void *given_handle,
             enum pvar_action action, struct error *error)
{
    struct pvar_session *session = find_session(tool, given_session, error);
    struct pvar_handle *handle;
    if (session && given_handle == PVAR_ALL_HANDLES) {
        DL_FOREACH (session->handles, handle) {
            act(tool->world, handle, action);
        }
        return 0;
    }
    if (!(handle = find_handle(session, given_handle, error)))
        return -1;
    act(tool->world, handle, action);
    return 0;
}

int pvar_exchange(struct tool *tool, const void *given_session, const void *given_handle,
                  unsigned long long *old, const unsigned long long *new, struct error *error)
{
    struct pvar_handle *handle =
        find_handle(find_session(tool, given_session, error), given_handle, error);
    if (!handle)
        return -1;
    update(tool->world, handle);
    if (old)
        *old = handle->value;
    if (new)
        handle->value = *new;
    return 0;
}
