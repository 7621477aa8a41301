/* Stand-ins for the commands that put one query to a booted tree, and start no job. */
#ifndef PANDO_TESTS_SIM_COMMANDS_H
#define PANDO_TESTS_SIM_COMMANDS_H

#include "tests/sim/history.h"

/* Returns its place in the history, or NULL if the host has no console. */
const struct command_history *commands_give(uint32_t host, enum query_kind kind, uint32_t subject);
void commands_add(uint32_t host, const struct addition_plan *plan);
/* Whether all have ended. */
bool commands_are_idle(void);

#endif
