/* Output that goes to files named by a pattern. A file is known by its inode, whatever its names.
 * A regular one is emptied when it first gets output, and is open only while it is written, so any
 * number of ranks can have their own. A pipe or a device has an outlet. */
#ifndef PANDO_LAUNCHER_TERMINAL_OUTPUT_FILES_H
#define PANDO_LAUNCHER_TERMINAL_OUTPUT_FILES_H

#include "launcher/terminal/outlet.h"

struct output_files;

/* `standard` has the outlets of standard output and error, which get what is meant for their files.
 */
struct output_files *output_files_create(const struct outlet_owner *owner,
                                         struct outlet *const standard[2]);
void output_files_destroy(struct output_files *files);

/* The owner may hear of the outcome before this returns. */
void output_files_add(struct output_files *files, const char *path, const struct speaker *speaker,
                      const char *label, struct bytes text, size_t cost);
/* Makes or empties a regular file, with its directories. Any other kind of file is left alone. */
int output_files_make(const char *path, bool empties, struct error *error);
void output_files_flush(struct output_files *files);
bool output_files_are_idle(const struct output_files *files);

#endif
