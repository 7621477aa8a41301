/* One line of a host file, or one -host argument, in any of the dialects of docs/hosts.md. */
#ifndef PANDO_LAUNCHER_HOSTS_HOST_LINE_H
#define PANDO_LAUNCHER_HOSTS_HOST_LINE_H

#include "launcher/hosts/host_list.h"

/* The line has no comment or line end, and may be blank. */
int host_line_parse(struct host_list *list, const char *line, struct error *error);

#endif
