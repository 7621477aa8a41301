/* The subcommands of `pando`. Each takes the words after its name, and returns an exit status or,
 * for a fault that is yet to be printed, -1. */
#ifndef PANDO_LAUNCHER_COMMANDS_H
#define PANDO_LAUNCHER_COMMANDS_H

#include "common/error.h"

#define VERSION_LINE "pando " PACKAGE_VERSION

int command_run(char **words, struct error *error);
int command_boot(char **words, struct error *error);
int command_halt(char **words, struct error *error);
int command_nodes(char **words, struct error *error);
int command_jobs(char **words, struct error *error);
int command_kill(char **words, struct error *error);
int command_ping(char **words, struct error *error);
int command_status(char **words, struct error *error);
int command_log(char **words, struct error *error);
int command_check(char **words, struct error *error);
int command_bench(char **words, struct error *error);
int command_copy(char **words, struct error *error);
int command_cache(char **words, struct error *error);
int command_cc(char **words, struct error *error);

#endif
