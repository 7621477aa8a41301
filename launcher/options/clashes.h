/* Remarks on command lines that srun would read otherwise: -N, -c and -x are Open MPI's here. */
#ifndef PANDO_LAUNCHER_OPTIONS_CLASHES_H
#define PANDO_LAUNCHER_OPTIONS_CLASHES_H

#include "launcher/options/foreign.h"
#include "launcher/options/remarks.h"

/* What the words alone show. */
void clashes_remark_on_words(const struct foreign *line, struct remarks *remarks);

struct job_shape {
    uint32_t ranks, hosts_used, hosts_given;
};

/* What shows only once the ranks are placed. */
void clashes_remark_on_shape(const struct foreign *line, struct job_shape shape,
                             struct remarks *remarks);

#endif
