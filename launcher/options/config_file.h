/* The file of -configfile: one segment of a command line on each line. */
#ifndef PANDO_LAUNCHER_OPTIONS_CONFIG_FILE_H
#define PANDO_LAUNCHER_OPTIONS_CONFIG_FILE_H

#include "common/error.h"

/* Its words, with a ":" between lines, for mem_free_strings. */
char **config_file_read(const char *path, struct error *error);

#endif
