#include "launcher/status/wait_table.h"

#include <stdlib.h>

#include "launcher/status/stuck.h"

/* Fewer ranks than the first are clearer with their peers by name. */
enum { LEAST_RELATIVE = 4, FIRST_ROWS = 10, LAST_ROWS = 2 };

static uint32_t offset_of(const struct wait_graph *graph, int32_t peer, uint32_t rank)
{
    return ((uint32_t)peer + graph->size - rank) % graph->size;
}

/* How many waits name each rank, and each offset. */
struct mentions {
    uint32_t by_rank, by_offset;
};

static struct mentions *count_peers(const struct wait_graph *graph)
{
    struct mentions *mentions = mem_array(graph->size, sizeof *mentions);
    for (uint32_t rank = 0; rank < graph->size; rank++) {
        for (uint32_t i = 0; graph->of_rank[rank] && i < graph->of_rank[rank]->terms.count; i++) {
            int32_t peer = wait_peer(graph, &graph->of_rank[rank]->terms.items[i], rank);
            if (peer >= 0) {
                mentions[peer].by_rank++;
                mentions[offset_of(graph, peer, rank)].by_offset++;
            }
        }
    }
    return mentions;
}

static struct wait_terms terms_to_show(const struct wait_graph *graph,
                                       const struct mentions *mentions, uint32_t rank)
{
    struct wait_terms terms = graph->of_rank[rank]->terms;
    terms.is_sending = terms.has_threads = false;
    terms.world_collectives = 0;
    terms.needs_one &= terms.count > 1;
    for (struct wait_item *item = terms.items; item < terms.items + terms.count; item++) {
        int32_t peer = wait_peer(graph, item, rank);
        uint32_t offset = peer < 0 ? 0 : offset_of(graph, peer, rank);
        item->is_relative = peer >= 0 && mentions[offset].by_offset >= LEAST_RELATIVE &&
                            mentions[offset].by_offset > mentions[peer].by_rank;
        item->peer = item->is_relative ? (int32_t)offset : peer;
        item->number = item->kind == WAIT_COLLECTIVE ? item->number : 0;
        item->stride_count = 0;
        item->is_moving = item->spans_jobs = false;
    }
    return terms;
}

struct findings wait_table_group(const struct wait_graph *graph)
{
    struct findings groups = {0};
    struct mentions *mentions = count_peers(graph);
    for (uint32_t rank = 0; rank < graph->size; rank++) {
        const struct wait_group *group = graph->of_rank[rank];
        if (!group || wait_is_final(group))
            continue;
        struct wait_terms terms = terms_to_show(graph, mentions, rank);
        struct condition condition = {.note = ""};
        memcpy(condition.call, group->finding->condition.call, sizeof condition.call);
        findings_add_wait(&groups, condition, &terms, group->finding->evidence, rank);
    }
    free(mentions);
    findings_settle(&groups);
    return groups;
}

static int signed_offset(const struct wait_item *item, uint32_t size)
{
    return (uint32_t)item->peer > size / 2 ? item->peer - (int)size : item->peer;
}

static struct phrase word_peer(const struct wait_item *item, uint32_t size)
{
    if (item->peer < 0)
        return phrase_format(item->peer == WAIT_ANYONE ? "any rank" : "a rank of another job");
    if (!item->is_relative)
        return phrase_format("rank %d", item->peer);
    int offset = signed_offset(item, size);
    if (abs(offset) <= 1)
        return phrase_format(!offset      ? "itself"
                             : offset > 0 ? "the next rank"
                                          : "the previous rank");
    return phrase_format("the rank %d %s", abs(offset), offset > 0 ? "above" : "below");
}

static const struct {
    const char *name, *words;
} kinds[WAIT_KINDS] = {[WAIT_OTHER] = {"other", "for another request"},
                       [WAIT_RECEIVE] = {"receive", "from"},
                       [WAIT_SEND] = {"send", "to"},
                       [WAIT_COLLECTIVE] = {"collective", ""},
                       [WAIT_POST] = {"post", "for MPI_Win_post by"},
                       [WAIT_COMPLETE] = {"complete", "for MPI_Win_complete"},
                       [WAIT_LOCK] = {"lock", "for the lock of"},
                       [WAIT_ACCESS] = {"access", "for an access to"},
                       [WAIT_FINALIZE] = {"other", ""},
                       [WAIT_ENDED] = {"other", ""}};

static bool has_tag(const struct wait_item *item)
{
    return item->kind == WAIT_RECEIVE || item->kind == WAIT_SEND;
}

static void word_item(const struct wait_item *item, const char *call, uint32_t size, FILE *out)
{
    if (item->kind != WAIT_COLLECTIVE)
        fprintf(out, " %s", kinds[item->kind].words);
    else if (!wait_is_named_by(item->collective, call))
        fprintf(out, " for %s", wait_word_collective(item->collective).text);
    else if (item->collective.root >= 0)
        fprintf(out, " with root %d", item->collective.root);
    if (has_tag(item) || item->peer != WAIT_ANYONE)
        fprintf(out, " %s", word_peer(item, size).text);
    if (has_tag(item))
        fprintf(out, item->tag < 0 ? ", any tag," : ", tag %d,", item->tag);
    if (item->kind != WAIT_OTHER)
        fprintf(out, " on %s", wait_name_scope(item).text);
    if (item->kind == WAIT_COLLECTIVE)
        fprintf(out, " (collective %u)", item->number);
}

static json_t *number_if(bool is_known, json_int_t number)
{
    return is_known ? json_integer(number) : json_null();
}

static json_t *describe_item(const struct wait_item *item, uint32_t size)
{
    bool is_collective = item->kind == WAIT_COLLECTIVE;
    return document_made(json_pack(
        "{s:s, s:o, s:o, s:b, s:o, s:o, s:o, s:o, s:o}", "kind", kinds[item->kind].name, "rank",
        number_if(item->peer >= 0 && !item->is_relative, item->peer), "offset",
        number_if(item->is_relative, signed_offset(item, size)), "other_job",
        item->peer == WAIT_FOREIGN, "tag", number_if(item->tag >= 0, item->tag), "communicator",
        document_string(item->kind == WAIT_OTHER ? "" : wait_name_scope(item).text), "collective",
        document_string(wait_name_collective(item->collective)), "number",
        number_if(is_collective, item->number), "root",
        number_if(item->collective.root >= 0, item->collective.root)));
}

void wait_table_describe(json_t *row, const struct finding *group, uint32_t size)
{
    struct wait_terms terms = finding_terms(group);
    const char *call = group->condition.call;
    json_t *items = document_made(json_array());
    char *text;
    size_t length;
    FILE *out = mem_stream_open(&text, &length);
    fputs(*call ? call : "MPI", out);
    for (uint32_t i = 0; i < terms.count; i++) {
        fputs(!i ? "" : terms.needs_one ? "; or" : "; and", out);
        word_item(&terms.items[i], call, size, out);
        document_append(items, describe_item(&terms.items[i], size));
    }
    fputs(!terms.has_more ? "" : terms.needs_one ? "; or others" : "; and others", out);
    mem_stream_close(out);
    document_set(row, "call", document_string(call));
    document_set(row, "needs", document_string(terms.needs_one ? "any" : "all"));
    document_set(row, "for", items);
    document_set(row, "more", json_boolean(terms.has_more));
    document_set(row, "summary", document_string(text));
    free(text);
}

void wait_table_print(const json_t *rows, FILE *out)
{
    size_t count = json_array_size(rows);
    int width = (int)strlen("RANKS");
    bool is_cut = count > FIRST_ROWS + LAST_ROWS + 1;
    for (size_t i = 0; i < count; i++)
        if (!is_cut || i < FIRST_ROWS || i >= count - LAST_ROWS)
            width = MAX(
                width,
                (int)strlen(error_excerpt(document_text(json_array_get(rows, i), "ranks")).text));
    if (count)
        fprintf(out, "  COUNT  %-*s  WAITING IN\n", width, "RANKS");
    for (size_t i = 0; i < count; i++) {
        const json_t *row = json_array_get(rows, i);
        if (!is_cut || i < FIRST_ROWS || i >= count - LAST_ROWS)
            fprintf(out, "%7lld  %-*s  %s\n", document_number(row, "count"), width,
                    error_excerpt(document_text(row, "ranks")).text, document_text(row, "summary"));
        else if (i == FIRST_ROWS)
            fprintf(out, "         (%zu more groups, which 'pando status --json' lists)\n",
                    count - FIRST_ROWS - LAST_ROWS);
    }
}
