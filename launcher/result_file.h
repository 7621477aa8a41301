/* A file for the results of long work. It is opened before that, so that a bad path fails at once,
 * and what it holds stays until there is something to replace it with. */
#ifndef PANDO_LAUNCHER_RESULT_FILE_H
#define PANDO_LAUNCHER_RESULT_FILE_H

#include <stdbool.h>
#include <stdio.h>

#include "common/error.h"

/* A zeroed one is closed. */
struct result_file {
    const char *path;
    FILE *stream;
    bool is_new;
};

int result_file_open(struct result_file *file, const char *path, struct error *error);
/* Replaces the content with what has been written to the stream, and closes the file. */
int result_file_finish(struct result_file *file, struct error *error);
/* Closes it if it is still open, and then removes one that was only just made. */
void result_file_abandon(struct result_file *file);

#endif
