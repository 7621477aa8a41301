/* The command line that starts a daemon on a host. */
#ifndef PANDO_PM_TREE_LOGIN_COMMAND_H
#define PANDO_PM_TREE_LOGIN_COMMAND_H

#include "common/wire/orders.h"

/* The starter's program and the user's options, with room for more. Returns their end. */
char **login_command_begin(char ***argv, const struct tree_settings *settings);

/* For mem_free_strings. `connect_ms` limits how long ssh tries to connect, unless it is 0. */
char **login_command(const struct tree_settings *settings, const struct orders_host *host,
                     uint32_t connect_ms);

/* The same settings, but for a shell that reads a script in place of the daemon. */
struct tree_settings login_command_for_shell(struct tree_settings settings);

/* Such a command for the log. Of the user's own words it has only the names of options and
 * variables, as any other may be a value or a password. */
struct phrase login_command_describe(const struct tree_settings *settings, char *const *argv);

#endif
