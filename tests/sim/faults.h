/* Makes a scenario's faults happen, and notes the harmful ones in the history. */
#ifndef PANDO_TESTS_SIM_FAULTS_H
#define PANDO_TESTS_SIM_FAULTS_H

#include "tests/sim/history.h"

void fault_inject(const struct fault *fault);
/* An addition has started another daemon beside that one, which the root will send away. */
void fault_note_replacement(uint32_t id);
/* The command has waited, and does its harm only now. */
void fault_note_delay(const struct command_history *command);

#endif
