/* From the options that name hosts to a list of them. */
#ifndef PANDO_LAUNCHER_HOSTS_HOST_SOURCE_H
#define PANDO_LAUNCHER_HOSTS_HOST_SOURCE_H

#include "launcher/hosts/host_list.h"
#include "launcher/options/tree_options.h"

bool host_source_is_given(const struct tree_options *options);

/* With none given, it lists this machine. `origin` says in words where they came from; free it. */
int host_source_read(struct host_list *list, const struct tree_options *options, char **origin,
                     struct error *error);

#endif
