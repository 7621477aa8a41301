#include "client/mpi/core/world.h"

#include <stdio.h>
#include <utlist.h>

#include "client/mpi/core/attribute.h"
#include "client/mpi/core/imports.h"

const char *thread_level_name(enum thread_level level)
{
    static const char names[][24] = {[THREAD_SINGLE] = "MPI_THREAD_SINGLE",
                                     [THREAD_FUNNELED] = "MPI_THREAD_FUNNELED",
                                     [THREAD_SERIALIZED] = "MPI_THREAD_SERIALIZED",
                                     [THREAD_MULTIPLE] = "MPI_THREAD_MULTIPLE"};
    return names[level];
}

int world_read_settings(struct world *world, struct error *error)
{
    if (!world->has_settings && settings_read(&world->settings, error) < 0)
        return -1;
    world->has_settings = true;
    return 0;
}

static int open_channel(struct world *world, bool needs_all, struct error *error)
{
    struct pmi_client *pmi = world->pmi = pmi_client_connect(error);
    if (!pmi)
        return -1;
    pmi->needs_all = needs_all;
    /* A bad setting is reported through the launcher, so the greeting comes either way. */
    int result = world_read_settings(world, error);
    if (result == 0)
        channel_prepare_greeting(pmi, &world->settings);
    if (pmi_client_greet(pmi, error) < 0 || result < 0 ||
        (world->settings.check_functions && imports_check(error) < 0) ||
        !(world->channel = channel_create(pmi, &world->settings, error)))
        return -1;
    world->process = channel_self(world->channel);
    channel_set_describer(world->channel, wait_write_note, world);
    return 0;
}

/* The channel outlives its last user, since a session may begin at any time. */
static int reopen_channel(struct world *world, struct error *error)
{
    if (world->pmi->launcher == PMI_LAUNCHER_PANDO && pmi_client_rejoin(world->pmi, error) < 0)
        return -1;
    channel_resume(world->channel);
    return 0;
}

static int leave_launcher(struct world *world, struct error *error)
{
    if (world->settings.print_counters)
        fprintf(stderr, "pando-counters %s\n", channel_counters(world->channel).text);
    /* Other launchers cannot be greeted again, and MPI_Init may still come. */
    if (world->pmi->launcher == PMI_LAUNCHER_OTHER && world->phase == BEFORE_INIT)
        return pmi_client_finalize_at_exit(world->pmi, error);
    return pmi_client_finalize(world->pmi, error);
}

static int join(struct world *world, enum thread_level level, bool needs_all, struct error *error)
{
    if (!world->users &&
        (world->channel ? reopen_channel(world, error) : open_channel(world, needs_all, error)) < 0)
        return -1;
    if (needs_all && pmi_client_need_all(world->pmi, error) < 0)
        return -1;
    world->users++;
    return level == THREAD_MULTIPLE || world->threads ? threads_enable(world, error) : 0;
}

int world_join(struct world *world, enum thread_level level, struct error *error)
{
    return join(world, level, false, error);
}

/* It may wait for a peer, so `pando status` names the call. */
static int pause_channel(struct world *world, struct error *error)
{
    struct call_slot *slot = channel_call_slot(world->channel);
    call_slot_enter(slot, world->call);
    int result = channel_pause(world->channel, error);
    call_slot_leave(slot);
    world->progress.wait = &(struct wait){wait_describe_plain, .tag = WAIT_ENDED};
    channel_write_note(world->channel);
    world->progress.wait = NULL;
    return result;
}

static int finish_channel(struct world *world, bool is_last, struct error *error)
{
    world->progress.wait = &(struct wait){wait_describe_plain, .tag = WAIT_FINALIZE};
    int result = channel_finish(world->channel, is_last, error);
    world->progress.wait = NULL;
    return result;
}

int world_leave(struct world *world, struct session *session, struct error *error)
{
    bool is_last = world->users == 1;
    for (struct finalizer *each = world->finalizers, *next; each; each = next) {
        next = each->next;
        if (is_last)
            LL_DELETE(world->finalizers, each);
        if (each->run(each, session, is_last, error) < 0)
            return -1;
    }
    if ((!session && finish_channel(world, is_last, error) < 0) ||
        (session && is_last && pause_channel(world, error) < 0) ||
        (is_last && (progress_close(world, error) < 0 || leave_launcher(world, error) < 0)))
        return -1;
    if (is_last)
        attributes_release(world);
    world->users--;
    return 0;
}

int world_initialize(struct world *world, enum thread_level level, struct error *error)
{
    if (world->phase != BEFORE_INIT)
        return error_raise(error, ERR_OTHER, "MPI has been initialized already");
    if (join(world, level, true, error) < 0 || channel_connect_all(world->channel, error) < 0 ||
        comm_open_predefined(&world->all, world, COMM_WORLD, error) < 0 ||
        comm_open_predefined(&world->self, world, COMM_SELF, error) < 0)
        return -1;
    world->thread_level = level;
    world->main_thread = pthread_self();
    world->phase = INITIALIZED;
    return 0;
}

int world_finalize(struct world *world, struct error *error)
{
    if (world->phase != INITIALIZED)
        return error_raise(error, ERR_OTHER, "MPI_Init is not in force");
    if (attributes_discard_all(world, &world->self.object, error) < 0 ||
        attributes_discard_all(world, &world->all.object, error) < 0 ||
        world_leave(world, NULL, error) < 0)
        return -1;
    comm_close_predefined(&world->all);
    comm_close_predefined(&world->self);
    world->phase = FINALIZED;
    return 0;
}

void world_add_finalizer(struct world *world, struct finalizer *finalizer)
{
    LL_PREPEND(world->finalizers, finalizer);
}
