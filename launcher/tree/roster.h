/* A booted tree's hosts, as its root knows them. */
#ifndef PANDO_LAUNCHER_TREE_ROSTER_H
#define PANDO_LAUNCHER_TREE_ROSTER_H

#include "common/wire/orders.h"
#include "launcher/hosts/host_list.h"
#include "launcher/tree/client.h"

struct roster {
    enum starter starter;
    uint32_t job_number;
    struct host_record *hosts; /* by daemon id */
    uint32_t count;
    uint32_t *listed; /* the ids in the order of the boot's host list */

    uint32_t own_daemon;
    char *frame;
    struct host_list names;
    uint32_t *id_of_name;
};

/* With `admit`, it gets a number for a new job. Release the roster whether or not this succeeds. */
int roster_fetch(struct roster *roster, struct tree_client *client, bool admit,
                 struct error *error);
void roster_release(struct roster *roster);

/* By any spelling of the name. NULL if the tree has no such host. */
const struct host_record *roster_find(struct roster *roster, const char *name);

/* Adds the hosts that are up, with their slots. */
int roster_list_usable(const struct roster *roster, struct host_list *list, struct error *error);

#endif
