/* The root's part in growing a tree under Slurm. One srun starts the daemons of many hosts, with
 * the same ticket on their standard input. Each checks in here, and waits for the orders that its
 * parent sends for it. From then on it is like a daemon that its parent had logged in to.
 * Where the root has too few descriptors for all to wait, it tells some to call again. Hosts whose
 * task fails before it has checked in are taken to lack the daemon, and a second step deploys it.
 */
#ifndef PANDO_PM_TREE_SLURM_H
#define PANDO_PM_TREE_SLURM_H

#include "common/wire/orders.h"
#include "pm/deploy/parcel.h"
#include "pm/log/log.h"
#include "pm/process/spawner.h"

struct slurm;

struct slurm_ops {
    /* An srun has ended, and with it its daemons. `how` is NULL if it had none left to start.
     * A root that outlives its last srun may not learn when the allocation ends: `ends_tree`. */
    void (*ended)(void *context, const char *how, bool ends_tree);
    /* The host that these orders are for can run no daemon. */
    void (*refused)(void *context, struct bytes orders, const char *why);
};

struct slurm *slurm_create(struct event_base *loop, struct spawner *spawner,
                           const struct orders *orders, struct log *log, struct parcel *parcel,
                           const struct slurm_ops *ops, void *context);
/* It must be quiet. */
void slurm_destroy(struct slurm *slurm);

/* For the hosts that the orders have gained. They are started by steps of their own. */
void slurm_add_hosts(struct slurm *slurm, uint32_t first, uint32_t end);

/* Runs srun if that daemon has not been started. The awake hosts are started together, and so are
 * the dormant ones: by one srun for each component of the job. */
int slurm_start(struct slurm *slurm, uint32_t id, struct bytes orders, struct error *error);
bool slurm_has_ended(const struct slurm *slurm, uint32_t id);
/* A host from `first` up to `end` whose srun ended before it had its orders, or NULL. */
const char *slurm_find_stranded(const struct slurm *slurm, uint32_t first, uint32_t end);
/* What the srun of that daemon has said so far. It may be empty. */
struct phrase slurm_last_words(struct slurm *slurm, uint32_t id);

/* Sends away the daemons that have no orders yet. With `by_force` it ends them all. */
void slurm_halt(struct slurm *slurm, bool by_force);
bool slurm_is_quiet(const struct slurm *slurm);

#endif
