#include "common/placement.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/basics.h"

enum { MAX_NESTING = 8 };

static int add_block(struct placement *placement, struct placement_block block, struct error *error)
{
    uint32_t count = placement->block_count;
    if (!placement->blocks || (count & (count - 1)) == 0) {
        void *grown = reallocarray(placement->blocks, count ? 2 * count : 1, sizeof block);
        if (!grown)
            return error_errno(error, "cannot hold the placement");
        placement->blocks = grown;
    }
    placement->blocks[placement->block_count++] = block;
    return 0;
}

int placement_append(struct placement *placement, uint32_t first_node, uint32_t nodes,
                     uint32_t ranks_each, struct error *error)
{
    uint64_t period = placement->period + (uint64_t)nodes * ranks_each;
    if (!nodes || !ranks_each || period > INT32_MAX ||
        (uint64_t)first_node + nodes > PLACEMENT_MAX_NODES)
        return error_set(error, "the placement block (%u,%u,%u) is out of range", first_node, nodes,
                         ranks_each);

    struct placement_block block = {first_node, nodes, ranks_each, placement->period};
    struct placement_block *last =
        placement->block_count ? &placement->blocks[placement->block_count - 1] : NULL;
    if (last && last->ranks_each == ranks_each && last->first_node + last->nodes == first_node)
        last->nodes += nodes;
    else if (add_block(placement, block, error) < 0)
        return -1;
    placement->period = (uint32_t)period;
    placement->node_count = MAX(placement->node_count, first_node + nodes);
    return 0;
}

void placement_release(struct placement *placement)
{
    free(placement->blocks);
    *placement = (struct placement){0};
}

uint32_t placement_node_of(const struct placement *placement, uint32_t rank)
{
    uint32_t offset = rank % placement->period, low = 0, high = placement->block_count;
    while (high - low > 1) {
        uint32_t middle = low + (high - low) / 2;
        if (placement->blocks[middle].first_rank <= offset)
            low = middle;
        else
            high = middle;
    }
    const struct placement_block *block = &placement->blocks[low];
    return block->first_node + (offset - block->first_rank) / block->ranks_each;
}

/* Of the first pass. */
static uint32_t first_rank_on(const struct placement_block *block, uint32_t node)
{
    return block->first_rank + (node - block->first_node) * block->ranks_each;
}

/* How many ranks the block gives the node, in all passes. */
static uint32_t count_on(const struct placement *placement, const struct placement_block *block,
                         uint32_t node)
{
    uint32_t last_pass = placement->size % placement->period;
    return placement->size / placement->period * block->ranks_each +
           MIN(block->ranks_each, last_pass - MIN(last_pass, first_rank_on(block, node)));
}

static bool has_node(const struct placement_block *block, uint32_t node)
{
    return node - block->first_node < block->nodes;
}

void placement_count(const struct placement *placement, uint32_t *counts)
{
    for (uint32_t i = 0; i < placement->block_count; i++) {
        const struct placement_block *block = &placement->blocks[i];
        for (uint32_t node = block->first_node; has_node(block, node); node++)
            counts[node] += count_on(placement, block, node);
    }
}

void placement_visit(const struct placement *placement, const bool *wanted, placement_run_fn *each,
                     void *context)
{
    for (uint32_t i = 0; i < placement->block_count; i++) {
        const struct placement_block *block = &placement->blocks[i];
        for (uint32_t node = block->first_node; has_node(block, node); node++)
            for (uint32_t first = first_rank_on(block, node);
                 wanted[node] && first < placement->size; first += placement->period)
                each(context, first, MIN(first + block->ranks_each, placement->size));
    }
}

uint32_t placement_ranks_of(const struct placement *placement, uint32_t node, uint32_t *ranks)
{
    uint32_t count = 0;
    for (uint32_t i = 0; !ranks && i < placement->block_count; i++)
        if (has_node(&placement->blocks[i], node))
            count += count_on(placement, &placement->blocks[i], node);
    for (uint64_t pass = 0; ranks && pass < placement->size; pass += placement->period) {
        for (uint32_t i = 0; i < placement->block_count; i++) {
            const struct placement_block *block = &placement->blocks[i];
            if (!has_node(block, node))
                continue;
            uint64_t first = pass + first_rank_on(block, node);
            uint64_t end = MIN(first + block->ranks_each, placement->size);
            for (uint64_t rank = first; rank < end; rank++)
                ranks[count++] = (uint32_t)rank;
        }
    }
    return count;
}

static size_t format_block(char *text, size_t room, size_t used, uint32_t first_node,
                           uint32_t nodes, uint32_t ranks_each)
{
    if (used >= room || !nodes || !ranks_each)
        return used;
    return used +
           (size_t)snprintf(text + used, room - used, ",(%u,%u,%u)", first_node, nodes, ranks_each);
}

bool placement_format(const struct placement *placement, enum placement_form form, char *text,
                      size_t room)
{
    uint32_t left = placement->size;
    if (form == PLACEMENT_ONE_PASS)
        left = MIN(left, placement->period);
    size_t used = (size_t)snprintf(text, room, "(vector");
    if (placement->node_count == 1) {
        used = format_block(text, room, used, 0, 1, placement->size);
        left = 0;
    }
    for (uint32_t i = 0; left && used < room; i = (i + 1) % placement->block_count) {
        const struct placement_block *block = &placement->blocks[i];
        uint32_t ranks = MIN(left, block->nodes * block->ranks_each);
        uint32_t full_nodes = ranks / block->ranks_each;
        used = format_block(text, room, used, block->first_node, full_nodes, block->ranks_each);
        used = format_block(text, room, used, block->first_node + full_nodes, 1,
                            ranks % block->ranks_each);
        left -= ranks;
    }
    if (used + sizeof ")" > room)
        return false;
    memcpy(text + used, ")", sizeof ")");
    return true;
}

static bool skip(const char **at, const char *expected)
{
    if (!text_starts(*at, expected))
        return false;
    *at += strlen(expected);
    return true;
}

static bool read_number(const char **at, const char *before, uint32_t *number)
{
    if (!skip(at, before) || !isdigit((unsigned char)**at))
        return false;
    char *end;
    unsigned long value = strtoul(*at, &end, 10);
    *number = (uint32_t)value;
    *at = end;
    return value <= INT32_MAX;
}

static bool read_items(struct placement *placement, const char **at, int depth,
                       struct error *error);

static bool read_repetition(struct placement *placement, const char **at, int depth,
                            struct error *error)
{
    const char *start = *at;
    uint32_t times, done = 0;
    do {
        *at = start;
        if (!read_items(placement, at, depth + 1, error) || !read_number(at, "]x", &times))
            return false;
    } while (++done < times && placement->period < placement->size);
    return true;
}

static bool read_item(struct placement *placement, const char **at, int depth, struct error *error)
{
    if (skip(at, "["))
        return depth < MAX_NESTING && read_repetition(placement, at, depth, error);
    uint32_t first_node, nodes = 1, ranks_each = 1;
    bool good = **at != '(' ? read_number(at, "", &first_node)
                            : read_number(at, "(", &first_node) && read_number(at, ",", &nodes) &&
                                  read_number(at, ",", &ranks_each) && skip(at, ")");
    return good && placement_append(placement, first_node, nodes, ranks_each, error) == 0;
}

static bool read_items(struct placement *placement, const char **at, int depth, struct error *error)
{
    do {
        if (!read_item(placement, at, depth, error))
            return false;
    } while (skip(at, ","));
    return true;
}

int placement_parse(struct placement *placement, const char *text, struct error *error)
{
    const char *at = text;
    if (!skip(&at, "(vector,") || !read_items(placement, &at, 0, error) || !text_is(at, ")"))
        return error_set(error, "cannot read the process mapping '%s'", error_excerpt(text).text);
    return 0;
}
