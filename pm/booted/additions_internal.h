/* What additions.c and addition_start.c share. */
#ifndef PANDO_PM_BOOTED_ADDITIONS_INTERNAL_H
#define PANDO_PM_BOOTED_ADDITIONS_INTERNAL_H

#include "common/wire/addition.h"
#include "pm/booted/host_index.h"
#include "pm/booted/vacancy.h"

/* One host of a request. */
struct item {
    uint32_t former, id; /* NO_HOST for none */
    bool is_member;      /* the tree lists it, so no failure takes it out */
    bool has_linked;
};

struct addition {
    uint64_t query;
    struct addition_request request; /* its texts are the query's */
    struct item *items;              /* NULL while it waits */
    uint32_t first, end, *item_of;   /* its new ids, and by those less `first`, their items */
    uint32_t ended_before;           /* when it last found that it must wait */
    bool has_waited, has_seen_loss;
    uint64_t news_ns;
    const char *taker;
    struct addition *prev, *next;
};

struct additions {
    const struct orders *orders;
    struct tree *tree;
    struct roster *roster;
    struct vacancy vacancy;
    struct addition *list;
    uint32_t begun, ended;
};

static inline struct item *addition_item(const struct addition *addition, uint32_t id)
{
    return &addition->items[addition->item_of[id - addition->first]];
}

/* It has items afterwards, unless it must wait. Fails if it is to be refused. */
int addition_try_to_start(struct additions *additions, struct addition *addition, uint32_t caller,
                          struct error *error);

#endif
