/* What a login writes to its standard error. Each line goes to the log, and the end of it all is
 * kept to explain a failure. Events that the daemon sends this way are no part of that. */
#ifndef PANDO_PM_TREE_LOGIN_OUTPUT_H
#define PANDO_PM_TREE_LOGIN_OUTPUT_H

#include "common/wire/orders.h"
#include "pm/log/log.h"

enum { LOGIN_OUTPUT_KEPT = 600 };

/* Fill in the first three or five, and zero the rest. */
struct login_output {
    struct log *log;
    const struct orders *own;
    const char *host;
    void (*heard)(void *context, const char *line);
    void *context;
    char *line; /* that has not ended yet */
    size_t line_size;
    unsigned lines;
    char tail[LOGIN_OUTPUT_KEPT + 1];
};

void login_output_add(struct login_output *output, struct bytes bytes);
/* Takes a last line that has no newline. */
void login_output_end(struct login_output *output);
/* On one line. It may be empty. */
struct phrase login_output_tail(const struct login_output *output);
/* It is then ready for another attempt. */
void login_output_release(struct login_output *output);

#endif
