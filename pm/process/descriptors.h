/* The daemon's budget of file descriptors. */
#ifndef PANDO_PM_PROCESS_DESCRIPTORS_H
#define PANDO_PM_PROCESS_DESCRIPTORS_H

#include "common/wire/orders.h"

/* Makes sure that there is room for `more`, beside what the daemon and its children take. */
int descriptors_reserve(const struct orders *orders, uint64_t more, struct error *error);

/* How many daemons may wait at the root for their orders. descriptors_reserve counts them. */
uint32_t descriptors_for_check_ins(const struct orders *orders);

/* How many logins may be under way at once, where that is more than usual. */
uint32_t descriptors_for_logins(void);

/* Closes all from `first` on. */
int descriptors_close_inherited(int first, struct error *error);

#endif
