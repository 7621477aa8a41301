/* What srun says of its tasks. */
#ifndef PANDO_PM_TREE_SRUN_REPORT_H
#define PANDO_PM_TREE_SRUN_REPORT_H

#include "common/host_range.h"

/* If this line of its standard error tells that tasks have failed, calls back for their hosts. */
void srun_report_failures(const char *line, host_range_fn *failed, void *context);

#endif
