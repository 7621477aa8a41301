/* The files of Open MPI's --tune and -am. A line is `KEY = VALUE`, or has any number of
 * `--mca KEY VALUE` and `-x NAME[=VALUE]`. */
#ifndef PANDO_LAUNCHER_SETTINGS_MCA_FILE_H
#define PANDO_LAUNCHER_SETTINGS_MCA_FILE_H

#include "common/error.h"

/* The entry is a variable, as NAME=VALUE or only NAME. */
typedef void mca_entry_fn(void *context, const char *entry);

/* The file's last entry comes first, since it is the one that counts. */
int mca_file_read(const char *path, mca_entry_fn *each, void *context, struct error *error);

#endif
