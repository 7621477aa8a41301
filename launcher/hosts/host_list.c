#include "launcher/hosts/host_list.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <stdlib.h>

#include "common/basics.h"
#include "common/containers.h"
#include "common/placement.h"

/* A spelling that leads to a host. A name with a domain also registers its short form. */
struct host_alias {
    char *key;
    uint32_t host;
    /* For a short form: the first name with a domain that has it, and a second, different one. */
    const char *long_form, *rival;
    bool was_given;
    UT_hash_handle hh;
};

struct spelling {
    char whole[HOST_MAX_NAME + 1], first_label[HOST_MAX_NAME + 1];
};

static struct spelling spelling_of(const char *name)
{
    struct spelling spelling = {"", ""};
    size_t length = 0;
    for (; name[length] && length < HOST_MAX_NAME; length++)
        spelling.whole[length] = (char)tolower((unsigned char)name[length]);
    if (length > 1 && spelling.whole[length - 1] == '.')
        spelling.whole[--length] = '\0';
    struct in6_addr address;
    if (inet_pton(AF_INET6, name, &address) == 1)
        inet_ntop(AF_INET6, &address, spelling.whole, sizeof spelling.whole);
    bool numeric = strchr(name, ':') || inet_pton(AF_INET, name, &address) == 1;
    memcpy(spelling.first_label, spelling.whole, strcspn(spelling.whole, numeric ? "" : "."));
    return spelling;
}

static bool is_short(const struct spelling *spelling)
{
    return text_is(spelling->whole, spelling->first_label);
}

static bool names_this_machine(const struct host_list *list, const struct spelling *spelling)
{
    struct spelling own = spelling_of(list->own_name);
    return text_is(spelling->first_label, "localhost") || text_is(spelling->whole, "127.0.0.1") ||
           text_is(spelling->whole, "::1") || text_is(spelling->whole, own.whole) ||
           (text_is(spelling->first_label, own.first_label) &&
            (is_short(spelling) || is_short(&own)));
}

static struct host_alias *alias_of(struct host_list *list, const char *key, uint32_t host_if_new)
{
    struct host_alias *alias;
    HASH_FIND_STR(list->aliases, key, alias);
    if (!alias) {
        alias = mem_new(struct host_alias);
        *alias = (struct host_alias){.key = mem_string(key), .host = host_if_new};
        HASH_ADD_KEYPTR(hh, list->aliases, alias->key, strlen(key), alias);
    }
    return alias;
}

/* The index is list->count for a host that is new. */
static int identify(struct host_list *list, const struct spelling *spelling, uint32_t *index,
                    struct error *error)
{
    struct host_alias *brief = alias_of(list, spelling->first_label, list->count), *alias = brief;
    if (is_short(spelling)) {
        brief->was_given = true;
    } else {
        alias = alias_of(list, spelling->whole, brief->long_form ? list->count : brief->host);
        if (!brief->long_form)
            brief->long_form = alias->key;
        else if (brief->long_form != alias->key)
            brief->rival = alias->key;
    }
    if (brief->was_given && brief->rival)
        return error_set(error, "'%s' could mean %s or %s; write it in full", brief->key,
                         brief->long_form, brief->rival);
    *index = alias->host;
    return 0;
}

int host_merge_login(struct host *host, const struct host_entry *entry, struct error *error)
{
    if (entry->user && host->user && !text_is(entry->user, host->user))
        return error_set(error, "%s is given with two users, %s and %s", host->name, host->user,
                         entry->user);
    if (entry->port && host->port && entry->port != host->port)
        return error_set(error, "%s is given with two ports, %u and %u", host->name, host->port,
                         entry->port);
    if (entry->user && !host->user)
        host->user = mem_string(entry->user);
    host->port = entry->port ? entry->port : host->port;
    return 0;
}

static int add_slots(struct host_list *list, uint32_t index, const struct host_entry *entry,
                     struct error *error)
{
    struct host *host = &list->hosts[index];
    uint32_t slots = entry->slots ? entry->slots : MAX(entry->max_slots, 1);
    if (entry->max_slots && slots > entry->max_slots)
        return error_set(error, "slots=%u is more than max-slots=%u", slots, entry->max_slots);
    if (slots > PLACEMENT_MAX_RANKS - list->slots)
        return error_set(error, "the hosts have more than the limit of %d slots",
                         PLACEMENT_MAX_RANKS);
    if (entry->max_slots || host->max_slots)
        host->max_slots = MIN(PLACEMENT_MAX_RANKS,
                              MAX(host->max_slots, host->slots) + MAX(entry->max_slots, slots));
    host->has_count |= entry->slots || entry->max_slots || host->slots;
    host->slots += slots;
    list->slots += slots;
    if (!list->run_count || list->runs[list->run_count - 1].host != index) {
        list->runs = mem_grow(list->runs, list->run_count, sizeof *list->runs);
        list->runs[list->run_count++] = (struct slot_run){.host = index};
    }
    list->runs[list->run_count - 1].slots += slots;
    list->runs[list->run_count - 1].entries++;
    return 0;
}

static void add_binding(const struct host_list *list, struct host_binding *binding,
                        const char *text)
{
    if (!binding->text)
        *binding = (struct host_binding){.file = list->file, .line = list->line};
    binding->text = mem_resize(binding->text, binding->length + strlen(text) + sizeof ";");
    binding->length +=
        (size_t)sprintf(binding->text + binding->length, "%s%s", binding->length ? ";" : "", text);
}

int host_list_add(struct host_list *list, const struct host_entry *entry, struct error *error)
{
    if (++list->mentions > HOST_MAX_MENTIONS)
        return error_set(error, "there are more than the limit of %d entries", HOST_MAX_MENTIONS);
    struct spelling spelling = spelling_of(entry->name);
    /* Another port on this machine's address is the usual way into a guest or a container. */
    const char *user = getenv("USER");
    bool is_this_user = !entry->user || (user && text_is(entry->user, user));
    bool is_this_machine = !entry->port && is_this_user && names_this_machine(list, &spelling);
    uint32_t index;
    if (is_this_machine)
        index = alias_of(list, "", list->count)->host;
    else if (identify(list, &spelling, &index, error) < 0)
        return -1;
    if (index == list->count) {
        if (list->count == PLACEMENT_MAX_NODES)
            return error_set(error, "there are more than the limit of %d hosts",
                             PLACEMENT_MAX_NODES);
        list->hosts = mem_grow(list->hosts, list->count, sizeof *list->hosts);
        list->hosts[list->count++] =
            (struct host){.name = mem_string(entry->name), .is_this_machine = is_this_machine};
    }
    if (entry->binding && (list->binding_size += strlen(entry->binding) + 1) > HOST_MAX_BINDINGS)
        return error_set(error, "the values of binding= are larger than the limit of %d MiB in all",
                         HOST_MAX_BINDINGS >> 20);
    if (entry->binding)
        add_binding(list, &list->hosts[index].binding, entry->binding);
    return host_merge_login(&list->hosts[index], entry, error) < 0
               ? -1
               : add_slots(list, index, entry, error);
}

void host_list_copy_binding(struct host_list *list, const struct host *other)
{
    struct host_binding *binding = &list->hosts[list->runs[list->run_count - 1].host].binding;
    if (binding->text || !other->binding.text)
        return;
    *binding = other->binding;
    binding->text = mem_string(binding->text);
}

int host_list_add_part(struct host_list *list, const struct host *host, uint32_t slots,
                       struct error *error)
{
    if (host_list_add(list, &(struct host_entry){host->name, host->user, host->port, slots},
                      error) < 0)
        return -1;
    struct host *added = &list->hosts[list->runs[list->run_count - 1].host];
    added->max_slots = host->max_slots;
    added->has_count = host->has_count;
    host_list_copy_binding(list, host);
    return 0;
}

int host_list_reorder(struct host_list *list, const uint32_t *order, struct error *error)
{
    struct host_list old = *list;
    int result = 0;
    *list = host_list_make(old.own_name);
    for (uint32_t i = 0; i < old.count && result == 0; i++)
        result = host_list_add_part(list, &old.hosts[order[i]], old.hosts[order[i]].slots, error);
    host_list_release(&old);
    return result;
}

uint32_t host_list_count_entries(const struct host_list *list)
{
    uint32_t entries = 0;
    for (uint32_t i = 0; i < list->run_count; i++)
        entries += list->runs[i].entries;
    return entries;
}

bool host_list_find_host(const struct host_list *list, const struct host *host, uint32_t *index)
{
    const struct host_alias *alias = NULL;
    struct spelling spelling = spelling_of(host->name);
    if (!host->is_this_machine)
        HASH_FIND_STR(list->aliases, spelling.whole, alias);
    if (!alias || alias->rival)
        return host_list_find(list, host->name, index);
    *index = alias->host;
    return true;
}

bool host_list_find(const struct host_list *list, const char *name, uint32_t *index)
{
    struct spelling spelling = spelling_of(name);
    const struct host_alias *alias;
    const char *key = names_this_machine(list, &spelling) ? "" : spelling.whole;
    HASH_FIND_STR(list->aliases, key, alias);
    if (!alias) {
        HASH_FIND_STR(list->aliases, spelling.first_label, alias);
        alias = alias && !alias->long_form ? alias : NULL;
    }
    if (alias)
        *index = alias->host;
    return alias && !alias->rival;
}

struct host_list host_list_make(const char *own_name)
{
    return (struct host_list){.own_name = own_name};
}

void host_list_release(struct host_list *list)
{
    struct host_alias *alias = list->aliases, *next;
    HASH_CLEAR(hh, list->aliases);
    for (; alias; alias = next) {
        next = alias->hh.next;
        free(alias->key);
        free(alias);
    }
    for (uint32_t i = 0; i < list->count; i++) {
        free(list->hosts[i].name);
        free(list->hosts[i].user);
        free(list->hosts[i].binding.text);
    }
    free(list->hosts);
    free(list->runs);
    *list = (struct host_list){0};
}
