/* What --version and -info print. */
#ifndef PANDO_LAUNCHER_VERSION_H
#define PANDO_LAUNCHER_VERSION_H

#include <stdbool.h>
#include <stdio.h>

/* `name` is the one that the program was called by. Under another launcher's, and with `details`,
 * the launchers that Pando stands in for follow the version. */
void version_print(const char *name, bool details, FILE *out);

#endif
