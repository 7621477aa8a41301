#include "launcher/tree/roster.h"

#include <stdlib.h>

#include "common/memory.h"

static int compare_positions(const void *left, const void *right, void *hosts)
{
    const struct host_record *all = hosts;
    uint32_t a = all[*(const uint32_t *)left].position, b = all[*(const uint32_t *)right].position;
    return (a > b) - (a < b);
}

static int index_names(struct roster *roster, struct error *error)
{
    roster->id_of_name = mem_array(roster->listed_count, sizeof *roster->id_of_name);
    roster->names = host_list_make(roster->hosts[roster->own_daemon].name);
    for (uint32_t i = 0; i < roster->listed_count; i++) {
        uint32_t before = roster->names.count, id = roster->listed[i];
        if (roster->hosts[id].state == HOST_RETIRED)
            continue;
        if (host_list_add(&roster->names, &(struct host_entry){.name = roster->hosts[id].name},
                          error) < 0)
            return -1;
        if (roster->names.count > before)
            roster->id_of_name[before] = id;
    }
    qsort_r(roster->listed, roster->listed_count, sizeof *roster->listed, compare_positions,
            roster->hosts);
    return 0;
}

int roster_read(struct roster *roster, const struct tree_client *client, struct msg_reader *report,
                struct error *error)
{
    *roster = (struct roster){.own_daemon = client->daemon};
    if (!msg_has_more(report))
        return error_set(error, "this host has lost the root of the tree '%s'", client->name);
    struct roster_heading heading = roster_heading_get(report);
    if (heading.host_count > HOST_MAX_MENTIONS || roster->own_daemon >= heading.host_count)
        return msg_refuse(report, error);
    roster->starter = heading.starter;
    roster->job_number = heading.job_number;
    roster->slots = heading.slots;
    roster->count = heading.host_count;
    roster->hosts = mem_array(roster->count, sizeof *roster->hosts);
    while (msg_has_more(report)) {
        struct host_record host = host_record_get(report);
        roster->hosts[host.id % roster->count] = host;
        roster->listed = mem_grow(roster->listed, roster->listed_count, sizeof *roster->listed);
        roster->listed[roster->listed_count++] = host.id % roster->count;
    }
    if (msg_end(report, error) < 0)
        return -1;
    return roster->hosts[roster->own_daemon].name ? index_names(roster, error)
                                                  : msg_refuse(report, error);
}

int roster_take(struct roster *roster, struct tree_client *client, struct msg_reader *report,
                struct error *error)
{
    int result = roster_read(roster, client, report, error);
    roster->frame = client->frame;
    client->frame = NULL;
    return result;
}

static int ask(struct roster *roster, struct tree_client *client, struct query query,
               struct error *error)
{
    *roster = (struct roster){0};
    struct msg_reader report;
    return tree_client_ask(client, query, &report, error) < 0
               ? -1
               : roster_take(roster, client, &report, error);
}

int roster_fetch(struct roster *roster, struct tree_client *client, struct error *error)
{
    return ask(roster, client, (struct query){QUERY_ROSTER}, error);
}

int roster_fetch_host(struct roster *roster, struct tree_client *client, const char *name,
                      struct error *error)
{
    struct msg digest = {0};
    msg_put_number(&digest, host_name_digest(name));
    int result = ask(
        roster, client,
        (struct query){QUERY_ROSTER, client->daemon, .name_digests = msg_bytes(&digest)}, error);
    msg_release(&digest);
    return result;
}

int roster_fetch_after_boot(struct roster *roster, struct tree_client *client, struct error *error)
{
    return ask(roster, client, (struct query){QUERY_ROSTER, .awaits_boot = true}, error);
}

int roster_admit(struct roster *roster, struct tree_client *client, const struct host_list *named,
                 struct error *error)
{
    struct msg digests = {0};
    for (uint32_t i = 0; named && i < named->count; i++)
        msg_put_number(&digests, host_name_digest(named->hosts[i].name));
    int result = ask(
        roster, client,
        (struct query){QUERY_ADMIT, client->daemon, .name_digests = msg_bytes(&digests)}, error);
    msg_release(&digests);
    return result;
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
    uint32_t index;
    for (uint32_t i = 0; i < roster->listed_count; i++) {
        const struct host_record *host = &roster->hosts[roster->listed[i]];
        struct host_entry entry = {
            .name = host->name, .slots = host->slots, .max_slots = host->max_slots};
        if (host->state == HOST_UP && host->slots && !host_list_find(list, host->name, &index) &&
            host_list_add(list, &entry, error) < 0)
            return -1;
    }
    return list->count ? 0
                       : error_set(error, "no host of the booted tree is up; see 'pando nodes'");
}
