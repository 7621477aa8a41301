/* The state of this folder, which is made at its first use. */
#include "client/mpi/dynamic/internal.h"
#include "client/pmi/singleton.h"

/* No hash is likely to give a communicator this one. */
enum { CONTEXT_OF_PORTS = CONTEXT_ACTIVE };

static int finalize(struct finalizer *finalizer, struct session *session, bool is_last,
                    struct error *error)
{
    struct dynamic *dynamic = CONTAINER_OF(finalizer, struct dynamic, finalizer);
    if (!is_last)
        return 0;
    dynamic->has_finalizer = false;
    dynamic->world->parent = NULL;
    int result = dynamic->launcher ? pmi_client_finalize(dynamic->launcher, error) : 0;
    pmi_client_destroy(dynamic->launcher);
    dynamic->launcher = NULL;
    return result < 0 ? -1 : port_close_all(dynamic, error);
}

struct dynamic *dynamic_of(struct world *world, struct error *error)
{
    struct dynamic *dynamic = world->dynamic;
    if (!dynamic) {
        if (!(dynamic = world->dynamic = allocate(1, sizeof *dynamic, error)))
            return NULL;
        *dynamic = (struct dynamic){world, {CONTEXT_OF_PORTS, port_handle}, {finalize}};
        channel_listen(world->channel, &dynamic->listener);
    }
    if (!dynamic->has_finalizer)
        world_add_finalizer(world, &dynamic->finalizer);
    dynamic->has_finalizer = true;
    return dynamic;
}

struct pmi_client *dynamic_launcher(struct world *world, struct error *error)
{
    if (world->pmi->launcher != PMI_LAUNCHER_NONE)
        return world->pmi;
    struct dynamic *dynamic = dynamic_of(world, error);
    if (dynamic && !dynamic->launcher)
        dynamic->launcher = pmi_client_start_launcher(error);
    return dynamic ? dynamic->launcher : NULL;
}
