#include "launcher/tree/halt.h"

#include "launcher/tree/roster.h"

int tree_halt(struct tree_client *client, struct error *error)
{
    struct msg_reader report;
    return tree_client_ask(client, (struct query){QUERY_HALT}, &report, error);
}

int tree_retire(struct tree_client *client, const char *name, struct error *error)
{
    struct roster roster;
    struct msg_reader report;
    int result = roster_fetch(&roster, client, error);
    const struct host_record *host = result < 0 ? NULL : roster_find(&roster, name);
    if (result == 0 && (!host || host->state != HOST_UP))
        result = error_set(error, "no host %s is up in the tree '%s'", error_excerpt(name).text,
                           client->name);
    else if (result == 0 && host->id == 0)
        result = error_set(error, "%s is the tree's root, and goes only with the whole tree",
                           host->name);
    else if (result == 0)
        result = tree_client_ask(client, (struct query){QUERY_RETIRE, host->id}, &report, error);
    roster_release(&roster);
    return result;
}
