/* A stand-in for `pando boot --keep-going`. */
#ifndef PANDO_TESTS_SIM_BOOT_H
#define PANDO_TESTS_SIM_BOOT_H

#include "tests/sim/history.h"

void boot_begin(void);
bool boot_is_running(void);

/* For the root of the scenario's tree, booted or not. */
struct msg boot_write_orders(void);

#endif
