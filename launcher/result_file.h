/* A file for the results of long work. It is checked before that, so that a bad path fails at once,
 * and is touched only when there is something to put in it. */
#ifndef PANDO_LAUNCHER_RESULT_FILE_H
#define PANDO_LAUNCHER_RESULT_FILE_H

#include <stdio.h>

#include "common/error.h"

int result_file_check(const char *path, struct error *error);

typedef void result_print_fn(const void *result, FILE *out);

/* Replaces the file, unless it is where our standard output or error goes. */
int result_file_write(const char *path, result_print_fn *print, const void *result,
                      struct error *error);

#endif
