/* A short placement comes with Pando's greeting, and saves a round trip. A long one grows with the
 * job, so the rank asks its daemon for its own host's share instead. Other launchers offer only the
 * whole mapping. */
#include "client/pmi/neighbours.h"

#include <stdlib.h>

static int make_room(struct pmi_neighbours *neighbours, uint32_t count, struct error *error)
{
    neighbours->count = count;
    neighbours->ranks = calloc(count, sizeof *neighbours->ranks);
    return neighbours->ranks ? 0 : error_errno(error, "cannot list the host's %u ranks", count);
}

static int read_placement(struct pmi_client *client, struct pmi_neighbours *neighbours,
                          struct error *error)
{
    struct placement placement;
    int result = pmi_client_placement(client, &placement, error);
    if (result == 0) {
        neighbours->node = placement_node_of(&placement, (uint32_t)client->rank);
        result =
            make_room(neighbours, placement_ranks_of(&placement, neighbours->node, NULL), error);
    }
    if (result == 0)
        placement_ranks_of(&placement, neighbours->node, neighbours->ranks);
    placement_release(&placement);
    return result;
}

/* Appends the ranks of a reply to the `*known` that there are. */
static int read_ranks(const struct pmi_client *client, struct pmi_neighbours *neighbours,
                      uint32_t *known, struct error *error)
{
    const char *list;
    if (pmi_line_text(&client->wire.reply, "value", &list, error) < 0)
        return -1;
    for (const char *at = list;;) {
        char *end;
        unsigned long rank = strtoul(at, &end, 10);
        if (end == at || (*end && *end != ',') || rank >= (unsigned long)client->size ||
            *known == neighbours->count)
            return error_set(error, "the launcher sent '%s' as the host's %u ranks",
                             error_excerpt(list).text, neighbours->count);
        neighbours->ranks[(*known)++] = (uint32_t)rank;
        if (!*end)
            return 0;
        at = end + 1;
    }
}

static int ask_daemon(struct pmi_client *client, struct pmi_neighbours *neighbours,
                      struct error *error)
{
    struct pmi_wire *wire = &client->wire;
    uint32_t known = 0;
    do {
        int node, count;
        if (pmi_wire_send(wire, error, "cmd=pando_neighbours from=%u", known) < 0 ||
            pmi_wire_expect(wire, "pando_neighbours", error) < 0 ||
            pmi_line_number(&wire->reply, "node", 0, INT32_MAX, &node, error) < 0 ||
            pmi_line_number(&wire->reply, "size", 1, client->size, &count, error) < 0 ||
            (!known && make_room(neighbours, (uint32_t)count, error) < 0) ||
            read_ranks(client, neighbours, &known, error) < 0)
            return -1;
        neighbours->node = (uint32_t)node;
    } while (known < neighbours->count);
    return 0;
}

int pmi_client_neighbours(struct pmi_client *client, struct pmi_neighbours *neighbours,
                          struct error *error)
{
    bool asks = client->launcher == PMI_LAUNCHER_PANDO && !*client->placement;
    *neighbours = (struct pmi_neighbours){0};
    if ((asks ? ask_daemon : read_placement)(client, neighbours, error) == 0)
        return 0;
    free(neighbours->ranks);
    *neighbours = (struct pmi_neighbours){0};
    return -1;
}
