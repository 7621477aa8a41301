/* A round of staging over a tree in memory. A seed fixes the tree, what each host needs and has in
 * its cache, and the order in which queues deliver. */
#include "pm/stage/flow.h"
#include "tests/unit/unit.h"

enum { MOST_HOSTS = 10, ITEMS = 3, MOST_BLOCKS = 50, EDGE_CREDIT = 1 << 20, SEEDS = 300 };
enum lane { FROM_PARENT, TO_PARENT, TO_SINK, FROM_SINK, TO_SOURCE, FROM_SOURCE, LANES };

struct queue {
    struct msg *list;
    size_t first, count;
};

struct host {
    struct world *world;
    struct host *parent, *children[MOST_HOSTS];
    uint32_t child_count;
    int edge; /* at its parent */
    struct flow *flow;
    char *slots, needs[ITEMS];
    bool has_cached[MOST_BLOCKS], has_answered, has_ended;
    struct queue lanes[LANES];
    uint32_t next_block; /* that its sink may write */
    size_t in_flight, received[MOST_BLOCKS];
};

struct world {
    uint64_t seed;
    struct host hosts[MOST_HOSTS];
    uint32_t host_count, block_count, next_block, offers;
    struct {
        uint32_t item, size;
    } blocks[MOST_BLOCKS];
    uint32_t block_of[MOST_BLOCKS]; /* each offer */
    struct item items[ITEMS];
    struct plan plan;
    char needs[ITEMS];
    bool has_ended;
};

static struct error error;
static char noise[STAGE_BLOCK_SIZE + MOST_BLOCKS]; /* block n begins at byte n */
static char slots[MOST_HOSTS][STAGE_SLOTS * STAGE_BLOCK_SIZE];

static struct msg_reader opened(struct bytes message)
{
    struct msg_reader msg;
    assert_works(msg_open(&msg, message, &error), error);
    return msg;
}

static void enqueue(struct host *host, enum lane lane, struct bytes message)
{
    struct queue *queue = &host->lanes[lane];
    queue->list = mem_grow(queue->list, queue->count, sizeof *queue->list);
    queue->list[queue->count] = (struct msg){0};
    msg_put_fields(&queue->list[queue->count++], message);
}

static void send_on(void *context, int edge, struct bytes message)
{
    struct host *host = context;
    struct msg_reader msg = opened(message);
    if (edge == FLOW_UP) {
        enqueue(host, TO_PARENT, message);
        return;
    }
    struct host *child = host->children[edge];
    enqueue(child, FROM_PARENT, message);
    if (msg.type != MSG_STAGE_DATA)
        return;
    struct block_part part = block_part_get(&msg);
    child->received[host->world->block_of[part.number]] += part.data.size;
    child->in_flight += part.data.size;
    assert_true(child->in_flight <= EDGE_CREDIT);
}

static void ask_source(void *host, struct bytes request)
{
    enqueue(host, TO_SOURCE, request);
}

static void ask_sink(void *host, struct bytes request)
{
    enqueue(host, TO_SINK, request);
}

static bool needs_block(const struct host *host, uint32_t block)
{
    return host->needs[host->world->blocks[block].item];
}

static void assert_written_everywhere(const struct world *world, uint32_t block)
{
    for (const struct host *host = world->hosts; host < world->hosts + world->host_count; host++)
        assert_true(!needs_block(host, block) || host->next_block > block);
}

static void act_as_source(struct world *world, struct msg_reader *request)
{
    if (request->type == MSG_STAGE_NEEDS) {
        memcpy(world->needs, msg_get_bytes(request).data, ITEMS);
        return;
    }
    if (world->has_ended)
        return;
    struct offer offer = {msg_get_u32(request), .entries = bytes_of("")};
    assert_int_equal(offer.number, world->offers++);
    if (offer.number >= STAGE_SLOTS)
        assert_written_everywhere(world, world->block_of[offer.number - STAGE_SLOTS]);
    while (world->next_block < world->block_count &&
           !world->needs[world->blocks[world->next_block].item])
        world->next_block++;
    if (!(offer.is_last = world->has_ended = world->next_block == world->block_count)) {
        uint32_t block = world->block_of[offer.number] = world->next_block++;
        offer.item = world->blocks[block].item;
        offer.size = world->blocks[block].size;
        memcpy(stage_slot(world->hosts->slots, offer.number), noise + block, offer.size);
    }
    struct msg msg = msg_begin(MSG_STAGE_OFFER, 1);
    offer_put(&msg, &offer);
    enqueue(world->hosts, FROM_SOURCE, msg_bytes(&msg));
    msg_release(&msg);
}

static void write_block(struct host *host, const struct offer *offer)
{
    const struct world *world = host->world;
    while (host->next_block < world->block_count && !needs_block(host, host->next_block))
        host->next_block++;
    assert_int_equal(host->next_block,
                     offer->is_last ? world->block_count : world->block_of[offer->number]);
    assert_true(
        !memcmp(stage_slot(host->slots, offer->number), noise + host->next_block, offer->size));
    host->next_block++;
    host->has_ended = offer->is_last;
}

static void act_as_sink(struct host *host, struct msg_reader *request)
{
    struct offer offer = offer_get(request);
    enum msg_type answer = MSG_WORKER_WROTE;
    if (request->type == MSG_WORKER_WRITE) {
        write_block(host, &offer);
    } else {
        uint32_t block = host->world->block_of[offer.number];
        answer = host->has_cached[block] ? MSG_WORKER_HAS : MSG_WORKER_LACKS;
        /* A look that fails leaves rubbish, as a corrupt block does. */
        memcpy(stage_slot(host->slots, offer.number), noise + block + !host->has_cached[block],
               offer.size);
    }
    struct msg msg = msg_begin(answer, 1);
    msg_put_number(&msg, offer.number);
    enqueue(host, FROM_SINK, msg_bytes(&msg));
    msg_release(&msg);
}

/* A daemon drops a flow that is over, so nothing may come for one. */
static struct flow *live_flow(const struct host *host)
{
    assert_false(flow_is_over(host->flow));
    return host->flow;
}

static void deliver(struct host *host, enum lane lane)
{
    struct msg message = host->lanes[lane].list[host->lanes[lane].first++];
    struct msg_reader msg = opened(msg_bytes(&message)), copy = msg;
    if (msg.type == MSG_STAGE_DATA)
        host->in_flight -= block_part_get(&copy).data.size;
    if (lane == TO_SOURCE)
        act_as_source(host->world, &msg);
    else if (lane == TO_SINK)
        act_as_sink(host, &msg);
    else if (lane == FROM_PARENT)
        assert_works(flow_receive(live_flow(host), FLOW_UP, &msg, &error), error);
    else if (lane == TO_PARENT)
        assert_works(flow_receive(live_flow(host->parent), host->edge, &msg, &error), error);
    else
        assert_works(flow_receive_own(live_flow(host), &msg, &error), error);
    msg_release(&message);
    assert_true(!flow_has_served_host(host->flow) || host->has_ended ||
                !memchr(host->needs, 1, ITEMS));
}

/* Drains a few messages of one queue, so that some hosts run far ahead of others. */
static bool step(struct world *world)
{
    uint32_t places = world->host_count * LANES, start = roll(&world->seed, places);
    for (uint32_t i = start; i < start + places; i++) {
        struct host *host = &world->hosts[i % places / LANES];
        struct queue *queue = &host->lanes[i % LANES];
        if (!host->has_answered) {
            host->has_answered = true;
            assert_works(flow_set_own_needs(host->flow, (struct bytes){host->needs, ITEMS}, &error),
                         error);
            return true;
        }
        if (queue->first == queue->count)
            continue;
        for (uint32_t burst = 1 + roll(&world->seed, 20); burst && queue->first < queue->count;
             burst--)
            deliver(host, i % LANES);
        return true;
    }
    return false;
}

static void make_blocks(struct world *world)
{
    static const uint32_t sizes[] = {1, 100, 100, 5000, 70000, 300000};
    world->block_count = roll(&world->seed, MOST_BLOCKS);
    for (uint32_t i = 0; i < world->block_count; i++) {
        uint32_t size = roll(&world->seed, 30)
                            ? roll(&world->seed, sizes[roll(&world->seed, COUNT_OF(sizes))])
                            : STAGE_BLOCK_SIZE;
        world->blocks[i].item = i * ITEMS / world->block_count;
        world->blocks[i].size = size;
        world->items[world->blocks[i].item].size += size;
    }
    world->plan = (struct plan){0, world->items, ITEMS};
}

static struct world *make_world(uint64_t seed)
{
    static const struct flow_ops ops = {send_on, ask_source, ask_sink};
    struct world *world = mem_new(struct world);
    world->seed = seed;
    world->host_count = 1 + roll(&world->seed, MOST_HOSTS);
    make_blocks(world);
    for (uint32_t i = 0; i < world->host_count; i++) {
        struct host *host = &world->hosts[i];
        *host = (struct host){world, i ? &world->hosts[roll(&world->seed, i)] : NULL,
                              .slots = slots[i]};
        if (i) {
            host->edge = (int)host->parent->child_count++;
            host->parent->children[host->edge] = host;
        }
        uint32_t need = roll(&world->seed, 4), warmth = roll(&world->seed, 4);
        for (size_t item = 0; item < ITEMS; item++)
            host->needs[item] = (char)(roll(&world->seed, 3) < need);
        for (size_t block = 0; block < MOST_BLOCKS; block++)
            host->has_cached[block] = roll(&world->seed, 3) < warmth;
    }
    for (struct host *host = world->hosts; host < world->hosts + world->host_count; host++)
        host->flow = flow_create(
            &(struct flow_config){1, !host->parent, host->child_count, &world->plan, host->slots},
            &ops, host);
    return world;
}

static void destroy_world(struct world *world)
{
    for (struct host *host = world->hosts; host < world->hosts + world->host_count; host++) {
        flow_destroy(host->flow);
        for (struct queue *queue = host->lanes; queue < host->lanes + LANES; queue++) {
            while (queue->first < queue->count)
                msg_release(&queue->list[queue->first++]);
            free(queue->list);
        }
    }
    free(world);
}

static bool must_receive(const struct host *host, uint32_t block)
{
    bool is_wanted_below = false;
    for (uint32_t i = 0; i < host->child_count; i++)
        is_wanted_below |= must_receive(host->children[i], block);
    return needs_block(host, block) ? !host->has_cached[block] : is_wanted_below;
}

static void make_noise(void)
{
    uint64_t seed = 1;
    for (size_t i = 0; i < sizeof noise; i++)
        noise[i] = (char)roll(&seed, 256);
}

TEST(every_host_gets_its_blocks_in_order_and_content_crosses_only_where_it_must)
{
    make_noise();
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        struct world *world = make_world(seed);
        while (step(world))
            continue;
        for (struct host *host = world->hosts; host < world->hosts + world->host_count; host++) {
            struct stage_progress progress = flow_progress(host->flow);
            if (!progress.is_over || !flow_has_served_host(host->flow))
                fail_msg("seed %d hangs", (int)seed);
            assert_true(host->parent || progress.done == progress.total);
            for (uint32_t i = 0; host->parent && i < world->block_count; i++)
                assert_int_equal(host->received[i],
                                 must_receive(host, i) ? world->blocks[i].size : 0);
        }
        destroy_world(world);
    }
}

TEST(a_neighbour_that_breaks_the_protocol_is_refused)
{
    static const enum msg_type types[] = {MSG_STAGE_WANT,  MSG_STAGE_WRITTEN, MSG_STAGE_CREDIT,
                                          MSG_STAGE_NEEDS, MSG_STAGE_DATA,    MSG_STAGE_OFFER};
    static const struct flow_ops ops = {send_on, ask_source, ask_sink};
    struct plan plan = {0, &(struct item){0}, 1};
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        struct flow *flow =
            flow_create(&(struct flow_config){1, false, 1, &plan, *slots}, &ops, NULL);
        struct msg message = msg_begin(types[i], 1);
        if (types[i] == MSG_STAGE_OFFER)
            offer_put(&message, &(struct offer){.size = 1, .entries = bytes_of("")});
        else if (types[i] == MSG_STAGE_DATA)
            block_part_put(&message, &(struct block_part){0, bytes_of("unasked")});
        else if (types[i] == MSG_STAGE_NEEDS)
            msg_put_bytes(&message, bytes_of("too many"));
        else
            msg_put_number(&message, EDGE_CREDIT + 1);
        struct msg_reader msg = opened(msg_bytes(&message));
        bool is_from_above = types[i] == MSG_STAGE_OFFER || types[i] == MSG_STAGE_DATA;
        assert_int_equal(flow_receive(flow, is_from_above ? FLOW_UP : 0, &msg, &error), -1);
        msg_release(&message);
        flow_destroy(flow);
    }
}
