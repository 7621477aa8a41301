/* Which of its hosts a job uses, and in which order: --exclude, --nodes and their like. */
#ifndef PANDO_LAUNCHER_HOSTS_HOST_CHOICE_H
#define PANDO_LAUNCHER_HOSTS_HOST_CHOICE_H

#include "launcher/hosts/host_list.h"
#include "launcher/options/place_options.h"

/* Each text is a list of hosts, or if it has a slash the path of a host file, as in srun. */
int host_choice_read(struct host_list *list, const struct option_texts *texts, const char *option,
                     struct error *error);

/* Fills in the hosts that --exclude and --nolocal forbid. It is read once, since a file may be a
 * pipe. */
int host_choice_bar(struct host_list *barred, const struct place_options *options,
                    struct error *error);
/* Takes those out of the list, and fails if none is left. */
int host_choice_drop(struct host_list *list, const struct host_list *barred, struct error *error);

/* Obeys --order-nodes, --relative, --nodes and the hosts that --nodelist has `wanted`. `origin`
 * says where the list is from. */
int host_choice_narrow(struct host_list *list, const struct place_options *options,
                       const struct host_list *wanted, const char *origin, struct error *error);

#endif
