#include "pm/mail/directory.h"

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
    struct directory *directory;
    char *name;
    struct item *values, *lookups;
    UT_hash_handle hh;
};

struct directory {
    struct event_base *loop;
    directory_send_fn *send;
    void *context;
    struct entry *entries;
};

static void answer(const struct entry *entry, struct mail_address to, bool agrees,
                   struct bytes body)
{
    entry->directory->send(entry->directory->context,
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

static struct entry *open_entry(struct directory *directory, struct bytes name)
{
    struct entry *entry;
    HASH_FIND(hh, directory->entries, name.data, name.size, entry);
    if (!entry) {
        entry = mem_new(struct entry);
        *entry = (struct entry){directory, mem_copy(name.data, name.size)};
        HASH_ADD_KEYPTR(hh, directory->entries, entry->name, name.size, entry);
    }
    return entry;
}

/* Answers the lookups that can be answered, and frees an entry that is then empty. */
static void settle(struct directory *directory, struct entry *entry)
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
    TABLE_REMOVE(directory->entries, entry);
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
    settle(entry->directory, entry);
}

static void look_up(struct entry *entry, struct mail_address from, uint32_t wait_s)
{
    struct item *lookup = add_item(entry, &entry->lookups, from);
    if (entry->values || wait_s == NAME_WAIT_FOR_EVER)
        return;
    lookup->deadline = loop_timer(entry->directory->loop, on_deadline, lookup);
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

static void forget(struct directory *directory, const struct mail_address *who)
{
    struct entry *entry, *next;
    HASH_ITER (hh, directory->entries, entry, next) {
        forget_items(&entry->values, who);
        forget_items(&entry->lookups, who);
        settle(directory, entry);
    }
}

void directory_forget_daemon(struct directory *directory, uint32_t daemon)
{
    forget(directory, &(struct mail_address){daemon});
}

void directory_receive(struct directory *directory, const struct mail *mail)
{
    struct name_request request;
    struct error unused;
    if (mail->kind == MAIL_FORGET) {
        forget(directory, &mail->from);
        return;
    }
    bool agrees = name_request_decode(&request, mail->body, &unused) == 0;
    struct entry *entry = open_entry(directory, request.name);
    if (agrees && mail->kind == MAIL_LOOKUP)
        look_up(entry, mail->from, request.wait_s);
    else
        answer(entry, mail->from,
               agrees && (mail->kind == MAIL_PUBLISH ? publish(entry, mail->from, &request)
                                                     : unpublish(entry, mail->from)),
               bytes_of(""));
    settle(directory, entry);
}

struct directory *directory_create(struct event_base *loop, directory_send_fn *send, void *context)
{
    struct directory *directory = mem_new(struct directory);
    *directory = (struct directory){loop, send, context};
    return directory;
}

void directory_destroy(struct directory *directory)
{
    if (directory)
        forget(directory, NULL);
    free(directory);
}
