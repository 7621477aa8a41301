/* How a daemon that srun has started gets its orders: see slurm.h. */
#ifndef PANDO_PM_TREE_CHECK_IN_H
#define PANDO_PM_TREE_CHECK_IN_H

#include "common/wire/orders.h"

/* Blocks until they come, and fills an empty message with them. */
int check_in(const struct orders *ticket, struct msg *orders, struct error *error);

#endif
