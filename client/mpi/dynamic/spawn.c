/* Spawning. The root opens a port, and has the launcher start a job with the port's name among its
 * keys. The parents accept there, and the children connect in MPI_Init. */
#include "client/pmi/spawn.h"

#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#include "client/mpi/collective/collective.h"
#include "client/mpi/core/attribute.h"
#include "client/mpi/core/errhandler.h"
#include "client/mpi/dynamic/internal.h"
#include "common/number.h"

/* MPICH's name, by which a launcher knows that the parent waits. */
#define PORT_KEY "PARENT_ROOT_PORT_NAME"

/* The info keys that are the launcher's to follow, and those that are the child's. */
static const char launcher_keys[][20] = {"host",
                                         "PMIX_HOST",
                                         "pmix.host",
                                         "hostfile",
                                         "PMIX_HOSTFILE",
                                         "pmix.hostfile",
                                         "add-host",
                                         "PMIX_ADD_HOST",
                                         "pmix.addhost",
                                         "add-hostfile",
                                         "PMIX_ADD_HOSTFILE",
                                         "pmix.addhostfile",
                                         "hosts",
                                         "wdir",
                                         "path"};
enum { APPNUM, ERRHANDLER, CHILD_KEYS };
static const char child_keys[CHILD_KEYS][24] = {"appnum", "mpi_initial_errhandler"};

struct key {
    char text[PMI_MAX_KEY];
};

static struct key key_for_child(int which, int command)
{
    struct key key;
    snprintf(key.text, sizeof key.text, "pando-%s-%d", child_keys[which], command);
    return key;
}

/* The largest of first, first + step, ... up to last that is at most `most`, or -1. */
static long largest_within(long first, long last, long step, long most)
{
    if (step < 0 && first >= last) {
        long highest = first;
        step = -step;
        first -= (first - last) / step * step;
        last = highest;
    }
    last = MIN(last, most);
    return step < 0 || first > last ? -1 : first + (last - first) / step * step;
}

/* `soft` is a list of triplets a, a:b or a:b:c. Hosts take any number of ranks, so the largest
 * count that it allows can always be had. */
static int choose_count(const char *soft, int most, int *count, struct error *error)
{
    long best = soft ? -1 : most;
    for (const char *at = soft; at; at = *at ? at + 1 : NULL) {
        long parts[3] = {0, 0, 1};
        int given = 0;
        bool is_number;
        do {
            char *end;
            at += given > 0;
            parts[given] = strtol(at, &end, 10);
            is_number = end != at && parts[given] >= INT32_MIN && parts[given] <= INT32_MAX;
            at = end + strspn(end, " ");
        } while (++given < 3 && is_number && *at == ':');
        if (!is_number || !parts[2] || (*at && *at != ','))
            return error_raise(error, ERR_INFO_VALUE,
                               "the info key 'soft' is '%s'; expected counts such as 1,4:16:4",
                               error_excerpt(soft).text);
        best = MAX(best, largest_within(parts[0], parts[given > 1], parts[2], most));
    }
    if (best < 0)
        return error_raise(error, ERR_SPAWN, "the info key 'soft' allows no count up to %d", most);
    *count = (int)best;
    return 0;
}

/* What the root has made of its arguments. */
struct plan {
    int *counts;     /* by command */
    bool *is_wanted; /* by process that was asked for */
    int asked, wanted;
};

static int make_plan(struct spawn spawn, struct plan *plan, struct error *error)
{
    int64_t asked = 0;
    if (spawn.count < 1 || !spawn.commands || !spawn.maxprocs || !spawn.infos)
        return error_raise(error, ERR_ARG, "no command is given");
    for (int i = 0; i < spawn.count; i++) {
        asked += spawn.maxprocs[i];
        if (!spawn.commands[i])
            return error_raise(error, ERR_ARG, "command %d is NULL", i);
        if (spawn.maxprocs[i] < 0 || asked > PLACEMENT_MAX_RANKS)
            return error_raise(error, ERR_ARG, "maxprocs is %d; expected 0 to %d in all",
                               spawn.maxprocs[i], PLACEMENT_MAX_RANKS);
    }
    if (!(plan->counts = allocate((size_t)spawn.count, sizeof(int), error)) ||
        !(plan->is_wanted = allocate((size_t)asked, sizeof(bool), error)))
        return -1;
    plan->asked = (int)asked;
    for (int i = 0, first = 0; i < spawn.count; first += spawn.maxprocs[i++]) {
        if (choose_count(info_get(spawn.infos[i], "soft"), spawn.maxprocs[i], &plan->counts[i],
                         error) < 0)
            return -1;
        memset(plan->is_wanted + first, true, (size_t)plan->counts[i]);
        plan->wanted += plan->counts[i];
    }
    return plan->wanted ? 0 : error_raise(error, ERR_SPAWN, "no process is asked for");
}

struct hints {
    PMI_keyval_t pairs[COUNT_OF(launcher_keys)];
    struct key keys[CHILD_KEYS];
};

/* The arrays of a request, which have an element for each command, but for the presets. */
struct request_arrays {
    struct hints *hints;
    const PMI_keyval_t **infos;
    int *info_sizes;
    PMI_keyval_t *presets;
};

static int send_request(struct pmi_client *launcher, struct spawn spawn, const int *counts,
                        const char *port, struct request_arrays arrays, struct error *error)
{
    int preset_count = 0;
    arrays.presets[preset_count++] = (PMI_keyval_t){PORT_KEY, (char *)port};
    for (int i = 0; i < spawn.count; i++) {
        struct hints *hints = &arrays.hints[i];
        const char *value;
        arrays.infos[i] = hints->pairs;
        for (size_t key = 0; key < COUNT_OF(launcher_keys); key++)
            if ((value = info_get(spawn.infos[i], launcher_keys[key])))
                hints->pairs[arrays.info_sizes[i]++] =
                    (PMI_keyval_t){(char *)launcher_keys[key], (char *)value};
        for (int key = 0; key < CHILD_KEYS; key++) {
            hints->keys[key] = key_for_child(key, i);
            if ((value = info_get(spawn.infos[i], child_keys[key])))
                arrays.presets[preset_count++] =
                    (PMI_keyval_t){hints->keys[key].text, (char *)value};
        }
    }
    struct pmi_spawn request = {.count = spawn.count,
                                .commands = (const char **)spawn.commands,
                                .argvs = (const char ***)spawn.arguments,
                                .maxprocs = counts,
                                .info_sizes = arrays.info_sizes,
                                .infos = arrays.infos,
                                .preput_size = preset_count,
                                .preput = arrays.presets};
    return pmi_client_spawn(launcher, &request, NULL, error);
}

static int launch(struct world *world, struct spawn spawn, const int *counts, const char *port,
                  struct error *error)
{
    size_t count = (size_t)spawn.count;
    struct request_arrays arrays = {allocate(count, sizeof(struct hints), error),
                                    allocate(count, sizeof(PMI_keyval_t *), error),
                                    allocate(count, sizeof(int), error),
                                    allocate(1 + CHILD_KEYS * count, sizeof(PMI_keyval_t), error)};
    int result = -1;
    if (arrays.hints && arrays.infos && arrays.info_sizes && arrays.presets) {
        struct pmi_client *launcher = dynamic_launcher(world, error);
        result = launcher ? send_request(launcher, spawn, counts, port, arrays, error) : -1;
    }
    free(arrays.hints);
    free(arrays.infos);
    free(arrays.info_sizes);
    free(arrays.presets);
    if (result < 0)
        return error_raise(error, ERR_SPAWN, "cannot start %s: %s",
                           error_excerpt(spawn.commands[0]).text, error->text);
    return 0;
}

static int start_children(struct world *world, struct spawn spawn, struct plan *plan,
                          struct agreement *agreement, struct error *error)
{
    char port[PORT_NAME_SIZE];
    struct error unused;
    if (make_plan(spawn, plan, error) < 0 || port_open(world, port, error) < 0)
        return -1;
    int result = launch(world, spawn, plan->counts, port, error) < 0
                     ? -1
                     : port_accept(world, port, agreement, error);
    return port_close(world, port, result < 0 ? &unused : error) < 0 ? -1 : result;
}

static int share_plan(struct comm *comm, int root, struct plan *plan, struct error *error)
{
    if (collective_bcast(comm, data_of_bytes(&plan->asked, sizeof plan->asked), root, BLOCKING,
                         error) < 0 ||
        (!plan->is_wanted &&
         !(plan->is_wanted = allocate((size_t)plan->asked, sizeof(bool), error))))
        return -1;
    return collective_bcast(comm, data_of_bytes(plan->is_wanted, (size_t)plan->asked), root,
                            BLOCKING, error);
}

struct comm *dynamic_spawn(struct comm *comm, int root, struct spawn spawn,
                           struct spawn_codes codes, struct error *error)
{
    struct plan plan = {0};
    struct agreement agreement = {0};
    struct comm *made = NULL;
    if (dynamic_check_root(comm, root, error) < 0)
        return NULL;
    int result =
        comm->rank == root ? start_children(comm->world, spawn, &plan, &agreement, error) : 0;
    if ((result == 0 || error->code != ERR_NONE) && share_plan(comm, root, &plan, error) == 0) {
        made = dynamic_connect_sides(comm, root, result, &agreement, error);
        for (int i = 0; codes.codes && i < plan.asked; i++)
            codes.codes[i] = made && plan.is_wanted[i] ? 0 : codes.failure;
    }
    free(plan.counts);
    free(plan.is_wanted);
    return made;
}

static int follow_errhandler(struct world *world, const char *name, struct error *error)
{
    static const char names[][24] = {[ERRORS_ARE_FATAL] = "mpi_errors_are_fatal",
                                     [ERRORS_ABORT] = "mpi_errors_abort",
                                     [ERRORS_RETURN] = "mpi_errors_return"};
    for (uint32_t i = ERRORS_ARE_FATAL; name && i < COUNT_OF(names); i++)
        if (strcasecmp(name, names[i]) == 0 &&
            (errhandler_set(&world->all.object, errhandler_predefined(i), error) < 0 ||
             errhandler_set(&world->self.object, errhandler_predefined(i), error) < 0))
            return -1;
    return 0;
}

/* They are hints, so a value that makes no sense is passed over. */
static int follow_child_keys(struct world *world, struct error *error)
{
    struct pmi_client *pmi = world->pmi;
    struct bytes value;
    struct error unused;
    int64_t appnum;
    if (pmi_client_get(pmi, NULL, key_for_child(ERRHANDLER, pmi->appnum).text, &value, error) < 0 ||
        follow_errhandler(world, value.data, error) < 0 ||
        pmi_client_get(pmi, NULL, key_for_child(APPNUM, pmi->appnum).text, &value, error) < 0)
        return -1;
    if (value.data && number_parse(value.data, 0, INT32_MAX, &appnum, &unused) == 0)
        pmi->appnum = (int)appnum;
    return 0;
}

/* The launcher is told, so that it can name the call that is missing after an exit. */
static int set_staying(struct world *world, bool stays, struct error *error)
{
    if (world->dynamic->stays_for_parent == stays)
        return 0;
    world->dynamic->stays_for_parent = stays;
    world->users += stays ? 1 : -1;
    return world->pmi->launcher == PMI_LAUNCHER_PANDO
               ? pmi_wire_send(&world->pmi->wire, error, "cmd=pando_owes%s", stays ? " init=1" : "")
               : 0;
}

/* The parent waits only for the first program of a rank's script. */
static int find_parents_port(struct world *world, struct bytes *port, struct error *error)
{
    *port = (struct bytes){0};
    return world->pmi->generation ? 0 : pmi_client_get(world->pmi, NULL, PORT_KEY, port, error);
}

int dynamic_stay_for_parent(struct world *world, struct error *error)
{
    struct bytes found = {0};
    if (world->phase == BEFORE_INIT && find_parents_port(world, &found, error) < 0)
        return -1;
    if (!found.data)
        return 0;
    return dynamic_of(world, error) ? set_staying(world, true, error) : -1;
}

int dynamic_meet_parent(struct world *world, struct error *error)
{
    struct agreement agreement = {0};
    struct bytes found;
    char port[PORT_NAME_SIZE];
    if (find_parents_port(world, &found, error) < 0)
        return -1;
    if (!found.data)
        return 0; /* whoever has spawned us is no MPI program */
    snprintf(port, sizeof port, "%.*s", (int)found.size, found.data);
    if (!dynamic_of(world, error) || set_staying(world, false, error) < 0 ||
        follow_child_keys(world, error) < 0)
        return -1;
    struct comm *parent = NULL;
    if (world->all.rank != 0 || port_connect(world, port, -1, &agreement, error) == 0)
        parent = dynamic_connect_sides(&world->all, 0, 0, &agreement, error);
    /* Its name holds it from here on. */
    if (parent && name_set(world, &parent->object, "MPI_COMM_PARENT", error) == 0)
        world->parent = parent;
    object_drop(parent);
    return world->parent ? 0 : error_set(error, "cannot connect to the parent: %s", error->text);
}
