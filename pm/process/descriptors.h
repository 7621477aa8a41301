/* The daemon's budget of file descriptors. */
#ifndef PANDO_PM_PROCESS_DESCRIPTORS_H
#define PANDO_PM_PROCESS_DESCRIPTORS_H

#include "common/wire/orders.h"

/* Makes sure that there is room for `more`, beside what the daemon and its children take. */
int descriptors_reserve(const struct orders *orders, uint64_t more, struct error *error);

/* Closes all but the standard streams. */
int descriptors_close_inherited(struct error *error);

#endif
