#include "pm/stage/flow.h"

#include <stdlib.h>

/* All branches together have MOST_CREDIT, if that leaves each a part. */
enum { EDGE_CREDIT = 1 << 20, MOST_CREDIT = 8 << 20 };
/* With its frame, a part fits one of libevent's buffers, and malloc keeps that for the next part.
 */
enum { PART_SIZE = (32 << 10) - 256 };

enum own_state { OWN_DONE, OWN_LOOKS, OWN_WAITS, OWN_WRITES };

struct block {
    struct msg request; /* for the sink to write it */
    uint32_t size, filled;
    enum own_state own;
    bool is_wanted, is_asked_for;
};

struct outflow {
    bool has_answered, takes_part;
    uint32_t credit, written;
    uint32_t wanted[STAGE_SLOTS], first, end; /* a queue of blocks' numbers */
    uint32_t offset;                          /* within the first */
};

struct flow {
    struct flow_config config;
    const struct flow_ops *ops;
    void *context;
    struct outflow *branches;
    uint32_t answers; /* of the branches and this host */
    char *own_needs, *needs;
    bool has_own_needs, takes_part, has_served_host, has_last, is_over;
    struct block blocks[STAGE_SLOTS];
    uint32_t requested, offered, next_write, passed; /* counts of blocks */
    struct stage_progress progress;
    struct flow_counts counts;
};

struct flow *flow_create(const struct flow_config *config, const struct flow_ops *ops,
                         void *context)
{
    struct flow *flow = mem_new(struct flow);
    *flow = (struct flow){*config,
                          ops,
                          context,
                          mem_array(config->branches, sizeof(struct outflow)),
                          .own_needs = mem_array(config->plan->item_count, 1),
                          .needs = mem_array(config->plan->item_count, 1)};
    for (uint32_t i = 0; i < config->branches; i++)
        flow->branches[i].credit = MAX(PART_SIZE, MIN(EDGE_CREDIT, MOST_CREDIT / config->branches));
    return flow;
}

void flow_destroy(struct flow *flow)
{
    if (!flow)
        return;
    for (size_t i = 0; i < STAGE_SLOTS; i++)
        msg_release(&flow->blocks[i].request);
    free(flow->branches);
    free(flow->own_needs);
    free(flow->needs);
    free(flow);
}

static struct block *block_of(struct flow *flow, uint32_t number)
{
    return &flow->blocks[number % STAGE_SLOTS];
}

static bool is_on_its_way(const struct flow *flow, uint32_t number)
{
    return number >= flow->passed && number < flow->offered;
}

static void post(struct flow *flow, int edge, struct msg *msg)
{
    flow->ops->send(flow->context, edge, msg_bytes(msg));
    msg_release(msg);
}

static void tell_upstream(struct flow *flow, enum msg_type type, uint32_t number)
{
    struct msg msg = msg_begin(type, flow->config.job);
    msg_put_number(&msg, number);
    post(flow, FLOW_UP, &msg);
}

static void feed(struct flow *flow, uint32_t branch)
{
    struct outflow *out = &flow->branches[branch];
    while (out->first != out->end) {
        uint32_t number = out->wanted[out->first % STAGE_SLOTS];
        const struct block *block = block_of(flow, number);
        uint32_t size = MIN(block->filled - out->offset, PART_SIZE);
        if (!size || size > out->credit)
            return;
        const char *data = stage_slot(flow->config.slots, number) + out->offset;
        struct msg msg = msg_begin(MSG_STAGE_DATA, flow->config.job);
        block_part_put(&msg, &(struct block_part){number, {data, size}});
        post(flow, (int)branch, &msg);
        flow->counts.sent += size;
        out->credit -= size;
        out->offset = (out->offset + size) % block->size;
        out->first += !out->offset;
    }
}

static void ask_for_content(struct flow *flow)
{
    for (uint32_t number = flow->passed; number < flow->offered; number++) {
        struct block *block = block_of(flow, number);
        if (block->is_wanted && !block->is_asked_for && block->own != OWN_LOOKS &&
            block->filled < block->size) {
            block->is_asked_for = true;
            tell_upstream(flow, MSG_STAGE_WANT, number);
        }
    }
}

static void write_in_order(struct flow *flow)
{
    for (; flow->next_write < flow->offered; flow->next_write++) {
        struct block *block = block_of(flow, flow->next_write);
        if (block->own == OWN_DONE)
            continue;
        if (block->own == OWN_LOOKS || block->filled < block->size)
            return;
        block->own = OWN_WRITES;
        flow->ops->ask_sink(flow->context, msg_bytes(&block->request));
    }
}

static void free_slots(struct flow *flow)
{
    uint32_t before = flow->passed, end = flow->next_write;
    for (uint32_t i = 0; i < flow->config.branches; i++)
        end = flow->branches[i].takes_part ? MIN(end, flow->branches[i].written) : end;
    for (; flow->passed < end && block_of(flow, flow->passed)->own == OWN_DONE; flow->passed++)
        flow->progress.done += block_of(flow, flow->passed)->size;
    if (!flow->config.is_root && flow->passed > before)
        tell_upstream(flow, MSG_STAGE_WRITTEN, flow->passed);
    flow->is_over = flow->has_last && flow->passed == flow->offered;
}

static void read_ahead(struct flow *flow)
{
    while (!flow->has_last && flow->requested < flow->passed + STAGE_SLOTS) {
        struct msg msg = msg_begin(MSG_WORKER_READ, flow->config.job);
        msg_put_number(&msg, flow->requested++);
        flow->ops->ask_source(flow->context, msg_bytes(&msg));
        msg_release(&msg);
    }
}

static int advance(struct flow *flow)
{
    if (!flow->takes_part)
        return 0;
    ask_for_content(flow);
    for (uint32_t i = 0; i < flow->config.branches; i++)
        feed(flow, i);
    write_in_order(flow);
    free_slots(flow);
    if (flow->config.is_root)
        read_ahead(flow);
    return 0;
}

static void pass_needs_on(struct flow *flow)
{
    const struct plan *plan = flow->config.plan;
    for (uint32_t i = 0; i < plan->item_count; i++) {
        flow->takes_part |= flow->needs[i] != 0;
        flow->progress.total += flow->needs[i] ? plan->items[i].size : 0;
    }
    flow->is_over = !flow->takes_part;
    struct msg msg = msg_begin(MSG_STAGE_NEEDS, flow->config.job);
    msg_put_bytes(&msg, (struct bytes){flow->needs, plan->item_count});
    if (flow->config.is_root)
        flow->ops->ask_source(flow->context, msg_bytes(&msg));
    else
        flow->ops->send(flow->context, FLOW_UP, msg_bytes(&msg));
    msg_release(&msg);
}

/* Returns whether they hold any need, or -1. */
static int merge_needs(struct flow *flow, struct bytes needs, struct error *error)
{
    bool has_any = false;
    if (needs.size != flow->config.plan->item_count)
        return error_set(error, "the needs of a host do not fit the plan");
    for (size_t i = 0; i < needs.size; i++) {
        has_any |= needs.data[i] != 0;
        flow->needs[i] = (char)(flow->needs[i] || needs.data[i]);
    }
    if (++flow->answers > flow->config.branches)
        pass_needs_on(flow);
    return has_any;
}

int flow_set_own_needs(struct flow *flow, struct bytes needs, struct error *error)
{
    int has_any = merge_needs(flow, needs, error);
    if (has_any < 0)
        return -1;
    memcpy(flow->own_needs, needs.data, needs.size);
    flow->has_own_needs = has_any;
    flow->has_served_host = !has_any;
    return advance(flow);
}

static int take_offer(struct flow *flow, struct msg_reader *msg, struct error *error)
{
    struct offer offer = offer_get(msg);
    msg->malformed |= !flow->takes_part || flow->has_last || offer.number != flow->offered ||
                      offer.number >= flow->passed + STAGE_SLOTS ||
                      offer.item >= flow->config.plan->item_count;
    if (msg_end(msg, error) < 0)
        return -1;
    for (uint32_t i = 0; i < flow->config.branches; i++)
        if (flow->branches[i].takes_part)
            flow->ops->send(flow->context, (int)i, msg->whole);
    struct block *block = block_of(flow, flow->offered++);
    msg_release(&block->request);
    *block = (struct block){.size = offer.size, .filled = flow->config.is_root ? offer.size : 0};
    flow->has_last = offer.is_last;
    if (offer.is_last ? !flow->has_own_needs : !flow->own_needs[offer.item])
        return advance(flow);
    block->request = msg_begin(MSG_WORKER_WRITE, flow->config.job);
    offer_put(&block->request, &offer);
    block->own = block->filled < block->size ? OWN_LOOKS : OWN_WAITS;
    if (block->own == OWN_LOOKS)
        flow->ops->ask_sink(flow->context, msg->whole);
    return advance(flow);
}

static int take_data(struct flow *flow, struct msg_reader *msg, struct error *error)
{
    struct block_part part = block_part_get(msg);
    struct block *block = block_of(flow, part.number);
    msg->malformed |= !is_on_its_way(flow, part.number) || !block->is_asked_for ||
                      part.data.size > block->size - block->filled;
    if (msg_end(msg, error) < 0)
        return -1;
    memcpy(stage_slot(flow->config.slots, part.number) + block->filled, part.data.data,
           part.data.size);
    block->filled += (uint32_t)part.data.size;
    flow->counts.received += part.data.size;
    tell_upstream(flow, MSG_STAGE_CREDIT, (uint32_t)part.data.size);
    return advance(flow);
}

static int take_needs(struct flow *flow, struct outflow *out, struct msg_reader *msg,
                      struct error *error)
{
    struct bytes needs = msg_get_bytes(msg);
    msg->malformed |= out->has_answered;
    int has_any = msg_end(msg, error) < 0 ? -1 : merge_needs(flow, needs, error);
    out->has_answered = true;
    out->takes_part = has_any > 0;
    return has_any < 0 ? -1 : advance(flow);
}

static int take_number(struct flow *flow, struct outflow *out, struct msg_reader *msg,
                       struct error *error)
{
    uint32_t number = msg_get_u32(msg);
    if (msg_end(msg, error) < 0)
        return -1;
    if (msg->type == MSG_STAGE_CREDIT && number <= EDGE_CREDIT) {
        out->credit += number;
    } else if (msg->type == MSG_STAGE_WRITTEN && number >= out->written &&
               number <= flow->offered) {
        out->written = number;
    } else if (msg->type == MSG_STAGE_WANT && is_on_its_way(flow, number) &&
               block_of(flow, number)->size && out->end - out->first < STAGE_SLOTS) {
        out->wanted[out->end++ % STAGE_SLOTS] = number;
        block_of(flow, number)->is_wanted = true;
    } else {
        return msg_refuse(msg, error);
    }
    return advance(flow);
}

int flow_receive(struct flow *flow, int edge, struct msg_reader *msg, struct error *error)
{
    if (edge != FLOW_UP)
        return (msg->type == MSG_STAGE_NEEDS ? take_needs : take_number)(
            flow, &flow->branches[edge], msg, error);
    if (flow->config.is_root)
        return msg_refuse(msg, error);
    return (msg->type == MSG_STAGE_OFFER ? take_offer : take_data)(flow, msg, error);
}

int flow_receive_own(struct flow *flow, struct msg_reader *msg, struct error *error)
{
    if (msg->type == MSG_STAGE_OFFER)
        return take_offer(flow, msg, error);
    uint32_t number = msg_get_u32(msg);
    struct block *block = block_of(flow, number);
    bool is_written = msg->type == MSG_WORKER_WROTE;
    msg->malformed |=
        !is_on_its_way(flow, number) || block->own != (is_written ? OWN_WRITES : OWN_LOOKS);
    if (msg_end(msg, error) < 0)
        return -1;
    block->own = is_written ? OWN_DONE : OWN_WAITS;
    block->is_wanted |= msg->type == MSG_WORKER_LACKS;
    if (msg->type == MSG_WORKER_HAS) {
        block->filled = block->size;
        flow->counts.cached += block->size;
    }
    flow->has_served_host |= is_written && flow->has_last && number + 1 == flow->offered;
    return advance(flow);
}

bool flow_has_served_host(const struct flow *flow)
{
    return flow->has_served_host;
}

bool flow_is_over(const struct flow *flow)
{
    return flow->is_over;
}

struct stage_progress flow_progress(const struct flow *flow)
{
    return (struct stage_progress){flow->progress.done, flow->progress.total, flow->is_over};
}

struct flow_counts flow_counts(const struct flow *flow)
{
    return flow->counts;
}
