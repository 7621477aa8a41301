/* Makes a scenario's faults happen, and notes the harmful ones in the history. */
#ifndef PANDO_TESTS_SIM_FAULTS_H
#define PANDO_TESTS_SIM_FAULTS_H

#include "tests/sim/scenario.h"

void fault_inject(const struct fault *fault);

#endif
