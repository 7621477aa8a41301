/* Host files, as people and their editors save them. */
#ifndef PANDO_LAUNCHER_HOSTS_HOST_FILE_H
#define PANDO_LAUNCHER_HOSTS_HOST_FILE_H

#include "common/basics.h"
#include "launcher/hosts/host_list.h"

/* An error gives the file, the line's number and its text. */
int host_file_read(struct host_list *list, const char *path, struct error *error);
int host_file_parse(struct host_list *list, const char *name, struct bytes content,
                    struct error *error);

#endif
