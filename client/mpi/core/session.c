#include "client/mpi/core/session.h"

#include <strings.h>

#include "client/mpi/core/errhandler.h"

enum { PSET_WORLD, PSET_SELF, PSET_COUNT };
static const char pset_names[PSET_COUNT][16] = {"mpi://WORLD", "mpi://SELF"};

static int read_thread_level(const struct info *info, enum thread_level *level, struct error *error)
{
    const char *name = info_get(info, "thread_level");
    for (*level = THREAD_MULTIPLE; name && !text_is(name, thread_level_name(*level)); --*level)
        if (*level == THREAD_SINGLE)
            return error_raise(error, ERR_ARG,
                               "thread_level is '%s'; expected a name such as MPI_THREAD_MULTIPLE",
                               error_excerpt(name).text);
    return 0;
}

static bool is_listed(const char *item, const char *list)
{
    size_t length = strlen(item);
    for (const char *at = list; at && (at = strstr(at, item)); at++)
        if ((at == list || at[-1] == ',') && (!at[length] || at[length] == ','))
            return true;
    return false;
}

/* The standard has each supported kind that is asked for given back in the same words. */
static void read_memory_kinds(struct session *session, const struct info *info)
{
    static const char restricted[][24] = {"mpi:alloc_mem", "mpi:win_allocate",
                                          "mpi:win_allocate_shared"};
    char *end = stpcpy(session->memory_kinds, session_memory_kinds(NULL));
    for (size_t i = 0; i < COUNT_OF(restricted); i++)
        if (is_listed(restricted[i], info_get(info, "mpi_memory_alloc_kinds")))
            end = stpcpy(stpcpy(end, ","), restricted[i]);
}

const char *session_memory_kinds(const struct session *session)
{
    return session ? session->memory_kinds : "mpi,system";
}

static void destroy(struct object *object)
{
    object_drop(((struct session *)object)->send_buffer);
}

struct session *session_create(struct world *world, const struct info *info,
                               struct errhandler *handler, struct error *error)
{
    struct session *session = object_create(OBJECT_SESSION, sizeof *session, destroy, error);
    if (!session)
        return NULL;
    session->world = world;
    read_memory_kinds(session, info);
    if ((!handler || errhandler_set(&session->object, handler, error) == 0) &&
        read_thread_level(info, &session->thread_level, error) == 0 &&
        world_join(world, session->thread_level, error) == 0)
        return session;
    object_drop(session);
    return NULL;
}

struct info *session_info(const struct session *session, struct error *error)
{
    struct info *info = info_create(error);
    if (!info ||
        (info_set(info, "thread_level", thread_level_name(session->thread_level), error) == 0 &&
         info_set(info, "mpi_memory_alloc_kinds", session->memory_kinds, error) == 0))
        return info;
    object_drop(info);
    return NULL;
}

int session_pset_count(const struct session *session)
{
    return PSET_COUNT;
}

const char *session_pset_name(const struct session *session, int n, struct error *error)
{
    if (n >= 0 && n < PSET_COUNT)
        return pset_names[n];
    error_format_code(error, ERR_ARG, "there is no process set %d among %d", n, PSET_COUNT);
    return NULL;
}

struct group *session_pset_group(struct session *session, const char *name, struct error *error)
{
    const struct world *world = session->world;
    struct group *group = NULL;
    if (strcasecmp(name, pset_names[PSET_WORLD]) == 0)
        group = group_of_range((struct process){world->process.job, 0}, world->pmi->size, error);
    else if (strcasecmp(name, pset_names[PSET_SELF]) == 0)
        group = group_of_range(world->process, 1, error);
    else
        error_format_code(error, ERR_ARG, "there is no process set '%s'; expected %s or %s",
                          error_excerpt(name).text, pset_names[PSET_WORLD], pset_names[PSET_SELF]);
    if (group)
        group->session = object_hold(session);
    return group;
}

struct info *session_pset_info(struct session *session, const char *name, struct error *error)
{
    struct group *group = session_pset_group(session, name, error);
    struct info *info = group ? info_create(error) : NULL;
    if (info && info_set_number(info, "mpi_size", group->size, error) < 0) {
        object_drop(info);
        info = NULL;
    }
    object_drop(group);
    return info;
}
