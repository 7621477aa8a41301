#include <stdlib.h>

#include "pm/stage/planner.h"
#include "pm/stage/roles.h"
#include "pm/stage/walk.h"

struct source {
    const struct assignment *assignment;
    struct plan plan;
    struct msg *entries; /* of each item */
    char *needs;
    uint32_t item;
    struct packer *packer; /* of that */
    bool has_ended;
};

struct source *source_create(const struct assignment *assignment)
{
    struct source *source = mem_new(struct source);
    source->assignment = assignment;
    return source;
}

static void end_round(struct source *source)
{
    for (uint32_t i = 0; source->entries && i < source->plan.item_count; i++)
        msg_release(&source->entries[i]);
    free(source->entries);
    free(source->needs);
    packer_destroy(source->packer);
    planner_release(&source->plan);
    *source = (struct source){source->assignment};
}

void source_destroy(struct source *source)
{
    end_round(source);
    free(source);
}

static int plan(struct source *source, uint32_t kits, struct msg *reply, struct error *error)
{
    uint32_t count = 0;
    end_round(source);
    if (planner_make(&source->plan, &source->assignment->spec, kits, error) < 0)
        return -1;
    source->entries = mem_array(source->plan.item_count, sizeof *source->entries);
    for (uint32_t i = 0; i < source->plan.item_count; i++)
        if (walk_item(&source->plan.items[i], &source->entries[i], &count, error) < 0)
            return -1;
    *reply = msg_begin(MSG_STAGE_PLAN, source->assignment->spec.id);
    plan_put(reply, &source->plan);
    return 0;
}

static bool find_next_block(struct source *source)
{
    if (source->packer && !packer_is_done(source->packer))
        return true;
    source->item += source->packer != NULL;
    packer_destroy(source->packer);
    source->packer = NULL;
    while (source->item < source->plan.item_count && !source->needs[source->item])
        source->item++;
    if (source->item < source->plan.item_count)
        source->packer = packer_create(&source->plan.items[source->item],
                                       msg_bytes(&source->entries[source->item]));
    return source->packer;
}

/* The daemon asks ahead, and what it asks after the end gets no answer. */
static int read_block(struct source *source, uint32_t number, struct msg *reply,
                      struct error *error)
{
    if (source->has_ended)
        return 0;
    struct offer offer = {number, .entries = bytes_of("")};
    offer.is_last = source->has_ended = !find_next_block(source);
    offer.item = offer.is_last ? 0 : source->item;
    if (!offer.is_last && packer_next(source->packer, stage_slot(source->assignment->slots, number),
                                      &offer, error) < 0)
        return -1;
    *reply = msg_begin(MSG_STAGE_OFFER, source->assignment->spec.id);
    offer_put(reply, &offer);
    return 0;
}

int source_handle(struct source *source, struct msg_reader *request, struct msg *reply,
                  struct error *error)
{
    if (request->type == MSG_STAGE_ASK)
        return plan(source, msg_get_u32(request), reply, error);
    if (request->type == MSG_WORKER_READ && source->needs)
        return read_block(source, msg_get_u32(request), reply, error);
    struct bytes needs = msg_get_bytes(request);
    if (request->type != MSG_STAGE_NEEDS || source->needs || needs.size != source->plan.item_count)
        return msg_refuse(request, error);
    source->needs = mem_copy(needs.data, needs.size);
    return 0;
}
