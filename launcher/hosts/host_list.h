/* The hosts of a job, each once, and their slots in the order in which the user gave them. */
#ifndef PANDO_LAUNCHER_HOSTS_HOST_LIST_H
#define PANDO_LAUNCHER_HOSTS_HOST_LIST_H

#include <stdbool.h>
#include <stdint.h>

#include "common/host_range.h"

enum { HOST_MAX_SLOTS = 1 << 20, HOST_MAX_MENTIONS = 1 << 22, HOST_MAX_BINDINGS = 16 << 20 };

/* The values of a host's `binding=`, with semicolons between them, and where the first is. */
struct host_binding {
    char *text; /* NULL for none */
    size_t length;
    const char *file;
    uint32_t line;
};

struct host {
    char *name; /* as first spelled */
    char *user; /* NULL for the default */
    uint16_t port;
    uint32_t slots;
    uint32_t max_slots; /* 0 for no limit */
    bool is_this_machine;
    bool has_count; /* its slots were given, or it was listed more than once */
    struct host_binding binding;
};

/* Consecutive slots of one host. */
struct slot_run {
    uint32_t host, slots;
    uint32_t entries; /* that have made it */
};

struct host_list {
    struct host *hosts;
    uint32_t count;
    struct slot_run *runs;
    uint32_t run_count;
    uint32_t slots;

    const char *file; /* that is being read, if any */
    uint32_t line;
    uint32_t mentions;
    size_t binding_size; /* of all entries */
    const char *own_name;
    struct host_alias *aliases;
    /* For relative names, if they are allowed: +n0 is the first host of `base`, and +e those of
     * its hosts that are neither in this list nor `taken`. */
    const struct host_list *base, *taken;
};

/* One mention of a host. Zero and NULL mean not given. */
struct host_entry {
    const char *name, *user;
    uint16_t port;
    uint32_t slots, max_slots;
    const char *binding;
};

/* `own_name` is this machine's host name, and must outlive the list. */
struct host_list host_list_make(const char *own_name);
void host_list_release(struct host_list *list);

/* Spellings that differ in letter case, or in having a domain, are one host. No name is resolved.
 */
int host_list_add(struct host_list *list, const struct host_entry *entry, struct error *error);

/* Adds so many slots of a host of another list. */
int host_list_add_part(struct host_list *list, const struct host *host, uint32_t slots,
                       struct error *error);
/* Gives the host that was added last the other's `binding=`, unless it has one. */
void host_list_copy_binding(struct host_list *list, const struct host *other);
/* `order` has every host's index once. Each host's slots become consecutive. */
int host_list_reorder(struct host_list *list, const uint32_t *order, struct error *error);
/* Gives a host the entry's user and port, unless it has others. */
int host_merge_login(struct host *host, const struct host_entry *entry, struct error *error);

uint32_t host_list_count_entries(const struct host_list *list);
/* For a host of another list, which may be reached under this machine's name and yet be another. */
bool host_list_find_host(const struct host_list *list, const struct host *host, uint32_t *index);
bool host_list_find(const struct host_list *list, const char *name, uint32_t *index);

#endif
