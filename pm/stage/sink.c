#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>

#include "pm/stage/places.h"
#include "pm/stage/unpack.h"

struct sink {
    const struct assignment *assignment;
    struct cache *cache;
    struct places *places;

    /* The round. */
    struct msg message; /* holds the plan's texts */
    struct plan plan;
    struct place *chosen;
    uint64_t unwritten;
    bool is_cached[STAGE_SLOTS];
    uint32_t item;
    struct unpacker *unpacker; /* of that */
};

struct sink *sink_create(const struct assignment *assignment)
{
    struct sink *sink = mem_new(struct sink);
    *sink = (struct sink){assignment, .places = places_create(assignment)};
    return sink;
}

static void end_round(struct sink *sink)
{
    unpacker_destroy(sink->unpacker);
    for (uint32_t i = 0; sink->chosen && i < sink->plan.item_count; i++) {
        free(sink->chosen[i].folder);
        free(sink->chosen[i].name);
    }
    free(sink->chosen);
    free(sink->plan.items);
    free(sink->plan.folders);
    msg_release(&sink->message);
    *sink = (struct sink){sink->assignment, sink->cache, sink->places};
}

void sink_destroy(struct sink *sink)
{
    end_round(sink);
    places_destroy(sink->places);
    cache_close(sink->cache);
    free(sink);
}

/* A copy can do without. */
static int open_cache(struct sink *sink, struct error *error)
{
    const struct staging *staging = &sink->assignment->spec.staging;
    if (!sink->cache)
        sink->cache = cache_open(staging->cache, staging->cache_limit, true, error);
    if (sink->cache || *staging->destination)
        return 0;
    return error_set(error, "%s; name another directory with --cache",
                     phrase_format("%s", error->text).text);
}

static int take_plan(struct sink *sink, const struct msg_reader *request, struct msg *reply,
                     struct error *error)
{
    struct msg_reader copy = *request;
    end_round(sink);
    msg_put_fields(&sink->message, request->whole);
    copy.whole = msg_bytes(&sink->message);
    sink->plan = plan_get(&copy);
    sink->chosen = mem_array(sink->plan.item_count, sizeof *sink->chosen);
    if (msg_end(&copy, error) < 0 || open_cache(sink, error) < 0 ||
        places_choose(sink->places, &sink->plan, sink->cache, sink->chosen, error) < 0)
        return -1;
    char *needs = mem_array(sink->plan.item_count, 1);
    for (uint32_t i = 0; i < sink->plan.item_count; i++) {
        needs[i] = (char)(sink->chosen[i].name != NULL);
        sink->unwritten += needs[i] ? sink->plan.items[i].size : 0;
    }
    struct msg apps = {0};
    places_describe_apps(sink->places, &apps);
    *reply = msg_begin(MSG_WORKER_NEEDS, request->job);
    worker_needs_put(reply, &(struct worker_needs){{needs, sink->plan.item_count},
                                                   places_notice(sink->places),
                                                   msg_bytes(&apps)});
    msg_release(&apps);
    free(needs);
    return 0;
}

static int begin_item(struct sink *sink, uint32_t item, struct error *error)
{
    const struct place *place = &sink->chosen[item];
    int folder = open(place->folder, O_PATH | O_CLOEXEC);
    if (sink->cache && folder >= 0)
        cache_make_room(sink->cache, folder, sink->unwritten);
    fd_close(&folder);
    unpacker_destroy(sink->unpacker);
    sink->item = item;
    if (!(sink->unpacker = unpacker_create(place->folder, place->name, error)))
        return -1;
    if (*sink->assignment->spec.staging.destination)
        unpacker_make_copy_of(sink->unpacker, sink->plan.items[item].name);
    return 0;
}

/* On the launch host, the content comes straight from the source, and that needs no cache. */
static int write_block(struct sink *sink, const struct offer *offer, struct error *error)
{
    struct bytes content = {stage_slot(sink->assignment->slots, offer->number), offer->size};
    const char *source = sink->plan.items[offer->item].source;
    bool has_come = offer->size && !sink->assignment->setup.is_launch_host &&
                    !sink->is_cached[offer->number % STAGE_SLOTS];
    if (has_come && !digest_is(digest_of(content), offer->digest))
        return error_set(error, "a part of %s does not match its hash", source);
    if ((!sink->unpacker || sink->item != offer->item) && begin_item(sink, offer->item, error) < 0)
        return -1;
    if (unpacker_add(sink->unpacker, offer->entries, content, error) < 0) {
        if (!*sink->assignment->spec.staging.destination &&
            (error->code == ENOSPC || error->code == EDQUOT))
            error_format(error, "%s; name a larger directory with --cache", error->text);
        return -1;
    }
    sink->unwritten -= MIN(sink->unwritten, offer->size);
    if (has_come && sink->cache)
        cache_put(sink->cache, offer->digest, content, source, sink->unwritten);
    return 0;
}

static bool look(struct sink *sink, const struct offer *offer)
{
    char *slot = stage_slot(sink->assignment->slots, offer->number);
    return sink->is_cached[offer->number % STAGE_SLOTS] =
               sink->cache && cache_get(sink->cache, offer->digest, slot, offer->size);
}

int sink_handle(struct sink *sink, struct msg_reader *request, struct msg *reply,
                struct error *error)
{
    if (request->type == MSG_STAGE_PLAN)
        return take_plan(sink, request, reply, error);
    struct offer offer = offer_get(request);
    request->malformed |=
        offer.item >= sink->plan.item_count || (!offer.is_last && !sink->chosen[offer.item].name);
    if (msg_end(request, error) < 0)
        return -1;
    enum msg_type answer = MSG_WORKER_WROTE;
    if (request->type == MSG_STAGE_OFFER)
        answer = look(sink, &offer) ? MSG_WORKER_HAS : MSG_WORKER_LACKS;
    else if (offer.is_last && sink->cache)
        cache_enforce_limit(sink->cache);
    else if (!offer.is_last && write_block(sink, &offer, error) < 0)
        return -1;
    *reply = msg_begin(answer, request->job);
    msg_put_number(reply, offer.number);
    return 0;
}
