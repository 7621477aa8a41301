/* Output that goes to files named by a pattern. A file is emptied when it first gets output, and
 * only one is open at a time, so any number of ranks can have their own. */
#ifndef PANDO_LAUNCHER_TERMINAL_OUTPUT_FILES_H
#define PANDO_LAUNCHER_TERMINAL_OUTPUT_FILES_H

#include "common/basics.h"
#include "common/error.h"

/* A zeroed one has none yet. */
struct output_files {
    struct output_file *written;
};

int output_files_append(struct output_files *files, const char *path, struct bytes text,
                        struct error *error);
void output_files_release(struct output_files *files);

#endif
