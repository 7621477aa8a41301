/* The ledger that all Pando jobs on a host share, whoever owns them. A claim is an abstract Unix
 * socket named after the CPU, so it needs no file or permission, and the kernel clears it when its
 * holder dies. It is advisory, and holds within one network namespace. */
#ifndef PANDO_PM_RANK_HOST_LEDGER_H
#define PANDO_PM_RANK_HOST_LEDGER_H

#include "binding/binder.h"

struct host_ledger {
    struct ledger ledger;
    int *claims;
    size_t count;
    int cause; /* the errno of a fault, after which its answers mean nothing */
};

struct host_ledger host_ledger_make(void);

#endif
