#include "launcher/tree/roster.h"

#include <stdlib.h>

#include "common/memory.h"

static int index_names(struct roster *roster, struct error *error)
{
    roster->listed = mem_array(roster->count, sizeof *roster->listed);
    roster->id_of_name = mem_array(roster->count, sizeof *roster->id_of_name);
    roster->names = host_list_make(roster->hosts[roster->own_daemon].name);
    for (uint32_t id = 0; id < roster->count; id++) {
        uint32_t before = roster->names.count;
        roster->listed[roster->hosts[id].position % roster->count] = id;
        if (host_list_add(&roster->names, &(struct host_entry){.name = roster->hosts[id].name},
                          error) < 0)
            return -1;
        if (roster->names.count > before)
            roster->id_of_name[before] = id;
    }
    return 0;
}

int roster_fetch(struct roster *roster, struct tree_client *client, bool admit, struct error *error)
{
    *roster = (struct roster){.own_daemon = client->daemon};
    struct msg_reader report;
    if (tree_client_ask(client, (struct query){admit ? QUERY_ADMIT : QUERY_ROSTER}, &report,
                        error) < 0)
        return -1;
    if (!msg_has_more(&report))
        return error_set(error, "this host has lost the root of the tree '%s'", client->name);
    roster->frame = client->frame;
    client->frame = NULL;
    struct roster_heading heading = roster_heading_get(&report);
    roster->starter = heading.starter;
    roster->job_number = heading.job_number;
    while (msg_has_more(&report)) {
        roster->hosts = mem_grow(roster->hosts, roster->count, sizeof *roster->hosts);
        roster->hosts[roster->count++] = host_record_get(&report);
    }
    if (msg_end(&report, error) < 0)
        return -1;
    return roster->own_daemon < roster->count ? index_names(roster, error)
                                              : msg_refuse(&report, error);
}

void roster_release(struct roster *roster)
{
    host_list_release(&roster->names);
    free(roster->hosts);
    free(roster->listed);
    free(roster->id_of_name);
    free(roster->frame);
    *roster = (struct roster){0};
}

const struct host_record *roster_find(struct roster *roster, const char *name)
{
    uint32_t index;
    return host_list_find(&roster->names, name, &index) ? &roster->hosts[roster->id_of_name[index]]
                                                        : NULL;
}

int roster_list_usable(const struct roster *roster, struct host_list *list, struct error *error)
{
    for (uint32_t i = 0; i < roster->count; i++) {
        const struct host_record *host = &roster->hosts[roster->listed[i]];
        struct host_entry entry = {
            .name = host->name, .slots = host->slots, .max_slots = host->max_slots};
        if (host->state == HOST_UP && host->slots && host_list_add(list, &entry, error) < 0)
            return -1;
    }
    return list->count ? 0
                       : error_set(error, "no host of the booted tree is up; see 'pando nodes'");
}
