#include "pm/mail/name_service.h"

#include <stdlib.h>

#include "common/containers.h"

/* A published value, or a lookup that waits for one. */
struct item {
    struct entry *entry;
    struct mail_address sender;
    char *value;
    size_t size;
    bool is_for_one_reader;
    struct event *deadline;
    struct item *prev, *next;
};

struct entry {
    struct name_service *names;
    char *name;
    struct item *values, *lookups;
    UT_hash_handle hh;
};

struct name_service {
    struct event_base *loop;
    name_service_send_fn *send;
    void *context;
    struct entry *entries;
};

static void answer(const struct entry *entry, struct mail_address to, bool agrees,
                   struct bytes body)
{
    entry->names->send(entry->names->context,
                       &(struct mail){agrees ? MAIL_REPLY : MAIL_REFUSAL, to, .body = body});
}

static struct item *add_item(struct entry *entry, struct item **list, struct mail_address sender)
{
    struct item *item = mem_new(struct item);
    *item = (struct item){entry, sender};
    DL_APPEND(*list, item);
    return item;
}

static void remove_item(struct item **list, struct item *item)
{
    DL_DELETE(*list, item);
    loop_free(&item->deadline);
    free(item->value);
    free(item);
}

static struct entry *open_entry(struct name_service *names, struct bytes name)
{
    struct entry *entry;
    HASH_FIND(hh, names->entries, name.data, name.size, entry);
    if (!entry) {
        entry = mem_new(struct entry);
        *entry = (struct entry){names, mem_copy(name.data, name.size)};
        HASH_ADD_KEYPTR(hh, names->entries, entry->name, name.size, entry);
    }
    return entry;
}

/* Answers the lookups that can be answered, and frees an entry that is then empty. */
static void settle(struct name_service *names, struct entry *entry)
{
    while (entry->values && entry->lookups) {
        struct item *value = entry->values;
        answer(entry, entry->lookups->sender, true, (struct bytes){value->value, value->size});
        remove_item(&entry->lookups, entry->lookups);
        if (value->is_for_one_reader)
            remove_item(&entry->values, value);
    }
    if (entry->values || entry->lookups)
        return;
    TABLE_REMOVE(names->entries, entry);
    free(entry->name);
    free(entry);
}

static bool publish(struct entry *entry, struct mail_address from,
                    const struct name_request *request)
{
    if (entry->values && !(entry->values->is_for_one_reader && request->is_for_one_reader))
        return false;
    struct item *item = add_item(entry, &entry->values, from);
    item->value = mem_copy(request->value.data, request->value.size);
    item->size = request->value.size;
    item->is_for_one_reader = request->is_for_one_reader;
    return true;
}

static bool unpublish(struct entry *entry, struct mail_address from)
{
    struct item *item = entry->values;
    while (item && item->sender.job != from.job)
        item = item->next;
    if (item)
        remove_item(&entry->values, item);
    return item != NULL;
}

static void on_deadline(evutil_socket_t fd, short what, void *context)
{
    struct item *lookup = context;
    struct entry *entry = lookup->entry;
    answer(entry, lookup->sender, false, bytes_of(""));
    remove_item(&entry->lookups, lookup);
    settle(entry->names, entry);
}

static void look_up(struct entry *entry, struct mail_address from, uint32_t wait_s)
{
    struct item *lookup = add_item(entry, &entry->lookups, from);
    if (entry->values || wait_s == NAME_WAIT_FOR_EVER)
        return;
    lookup->deadline = loop_timer(entry->names->loop, on_deadline, lookup);
    loop_after(lookup->deadline, wait_s * UINT64_C(1000));
}

/* A NULL `who` means everyone, and a job of 0 means all of that daemon's. */
static void forget_items(struct item **list, const struct mail_address *who)
{
    struct item *item, *next;
    DL_FOREACH_SAFE (*list, item, next) {
        if (!who ||
            (item->sender.daemon == who->daemon && (!who->job || item->sender.job == who->job)))
            remove_item(list, item);
    }
}

static void forget(struct name_service *names, const struct mail_address *who)
{
    struct entry *entry, *next;
    HASH_ITER (hh, names->entries, entry, next) {
        forget_items(&entry->values, who);
        forget_items(&entry->lookups, who);
        settle(names, entry);
    }
}

void name_service_forget_daemon(struct name_service *names, uint32_t daemon)
{
    forget(names, &(struct mail_address){daemon});
}

void name_service_receive(struct name_service *names, const struct mail *mail)
{
    struct name_request request;
    struct error unused;
    if (mail->kind == MAIL_FORGET) {
        forget(names, &mail->from);
        names->send(names->context, &(struct mail){MAIL_REPLY, mail->from});
        return;
    }
    bool agrees = name_request_decode(&request, mail->body, &unused) == 0;
    struct entry *entry = open_entry(names, request.name);
    if (agrees && mail->kind == MAIL_LOOKUP)
        look_up(entry, mail->from, request.wait_s);
    else
        answer(entry, mail->from,
               agrees && (mail->kind == MAIL_PUBLISH ? publish(entry, mail->from, &request)
                                                     : unpublish(entry, mail->from)),
               bytes_of(""));
    settle(names, entry);
}

struct name_service *name_service_create(struct event_base *loop, name_service_send_fn *send,
                                         void *context)
{
    struct name_service *names = mem_new(struct name_service);
    *names = (struct name_service){loop, send, context};
    return names;
}

void name_service_destroy(struct name_service *names)
{
    if (names)
        forget(names, NULL);
    free(names);
}
