/* What the user should hear about a job that runs all the same, each thing once. */
#ifndef PANDO_LAUNCHER_OPTIONS_REMARKS_H
#define PANDO_LAUNCHER_OPTIONS_REMARKS_H

#include <stdio.h>

#include "common/error.h"

/* It begins zeroed. */
struct remarks {
    char **texts;
    size_t count, printed;
};

/* The text is worded like an error's. One that is there already is dropped. */
void remarks_add(struct remarks *remarks, const char *format, ...) PRINTF_LIKE(2, 3);
/* Prints those that it has not printed yet. */
void remarks_print(struct remarks *remarks, FILE *out);
void remarks_release(struct remarks *remarks);

#endif
