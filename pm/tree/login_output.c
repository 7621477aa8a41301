#include "pm/tree/login_output.h"

#include <limits.h>
#include <stdlib.h>

#include "pm/log/relay.h"

/* Further lines are details, so that a banner or `ssh -v` pushes out no step. */
enum { MOST_STEPS = 12 };

static void append(char tail[LOGIN_OUTPUT_KEPT + 1], const char *text)
{
    size_t added = MIN(strlen(text), LOGIN_OUTPUT_KEPT), had = strlen(tail);
    size_t kept = MIN(had, LOGIN_OUTPUT_KEPT - added);
    memmove(tail, tail + had - kept, kept);
    memcpy(tail + kept, text + strlen(text) - added, added + 1);
}

void login_output_end(struct login_output *output)
{
    char *line = output->line;
    if (!output->line_size)
        return;
    output->line_size = 0;
    relay_receive(output->log, output->own, line);
    for (size_t length = strlen(line); length && line[length - 1] == '\r';)
        line[--length] = '\0';
    if (!*line)
        return;
    if (output->heard)
        output->heard(output->context, line);
    output->lines += output->lines <= MOST_STEPS;
    log_add(output->log, output->lines <= MOST_STEPS ? LOG_STEP : LOG_DETAIL, LOG_OF_LOGIN,
            "the login to %s says: %s", output->host, line);
    append(output->tail, line);
    append(output->tail, "\n");
}

/* The rest of a long line is dropped. As a line of its own, it could begin inside a value. */
void login_output_add(struct login_output *output, struct bytes bytes)
{
    if (!output->line)
        output->line = mem_resize(NULL, PIPE_BUF + 1);
    for (const char *at = bytes.data; at < bytes.data + bytes.size; at++) {
        if (*at == '\n') {
            login_output_end(output);
        } else if (*at && output->line_size < PIPE_BUF) {
            output->line[output->line_size++] = *at;
            output->line[output->line_size] = '\0';
        }
    }
}

struct phrase login_output_tail(const struct login_output *output)
{
    char tail[sizeof output->tail];
    memcpy(tail, output->tail, sizeof tail);
    if (output->line_size)
        append(tail, output->line);
    return error_one_line(tail);
}

void login_output_release(struct login_output *output)
{
    free(output->line);
    *output = (struct login_output){output->log, output->own, output->host, output->heard,
                                    output->context};
}
