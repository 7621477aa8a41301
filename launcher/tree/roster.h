/* A booted tree's hosts, as its root knows them. */
#ifndef PANDO_LAUNCHER_TREE_ROSTER_H
#define PANDO_LAUNCHER_TREE_ROSTER_H

#include "common/wire/orders.h"
#include "launcher/hosts/host_list.h"
#include "launcher/tree/client.h"

struct roster {
    enum starter starter;
    uint32_t job_number;
    uint32_t count, slots;          /* of the whole tree, and of all its hosts that are up */
    struct host_record *hosts;      /* by daemon id; zeroed unless it is listed */
    uint32_t *listed, listed_count; /* the ids that were asked for, in the boot's order */

    uint32_t own_daemon;
    char *frame;
    struct host_list names;
    uint32_t *id_of_name;
};

/* Release the roster whether or not these succeed. */
int roster_fetch(struct roster *roster, struct tree_client *client, struct error *error);
/* With little more than the host of that name, as the tree spells it. */
int roster_fetch_host(struct roster *roster, struct tree_client *client, const char *name,
                      struct error *error);
int roster_fetch_after_boot(struct roster *roster, struct tree_client *client, struct error *error);
/* Gets a number for a new job, and little more than the hosts that are `named`, or for NULL all. */
int roster_admit(struct roster *roster, struct tree_client *client, const struct host_list *named,
                 struct error *error);
/* From a report that the client's daemon has sent, which must outlive the roster. */
int roster_read(struct roster *roster, const struct tree_client *client, struct msg_reader *report,
                struct error *error);
/* The same for the client's last message, which the roster takes over. */
int roster_take(struct roster *roster, struct tree_client *client, struct msg_reader *report,
                struct error *error);
void roster_release(struct roster *roster);

/* By any spelling of the name. NULL if the tree has no such host. */
const struct host_record *roster_find(struct roster *roster, const char *name);

/* Adds the hosts that are up, with their slots, unless the list has them. */
int roster_list_usable(const struct roster *roster, struct host_list *list, struct error *error);

#endif
