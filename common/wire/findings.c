#include "common/wire/findings.h"

#include <stdlib.h>

static void codec_i32(struct codec *codec, int32_t *field)
{
    codec_u32(codec, (uint32_t *)field);
}

RECORD(wait_call)
{
    CODEC_NUMBER(codec, &self->kind, COLLECTIVE_KINDS - 1);
    codec_i32(codec, &self->root);
}

RECORD(wait_item)
{
    const char *name = self->name;
    CODEC_NUMBER(codec, &self->kind, WAIT_KINDS - 1);
    CODEC_NUMBER(codec, &self->scope, SCOPE_KINDS - 1);
    codec_i32(codec, &self->peer);
    codec_i32(codec, &self->tag);
    codec_u64(codec, &self->context);
    codec_u32(codec, &self->number);
    wait_call_fields(codec, &self->collective);
    codec_flag(codec, &self->is_relative);
    codec_flag(codec, &self->is_moving);
    codec_flag(codec, &self->spans_jobs);
    codec_flag(codec, &self->is_of_world);
    CODEC_NUMBER(codec, &self->stride_count, WAIT_STRIDES);
    for (uint32_t i = 0; i < self->stride_count; i++) {
        codec_i32(codec, &self->members[i].first);
        codec_i32(codec, &self->members[i].step);
        codec_u32(codec, &self->members[i].count);
    }
    codec_text(codec, &name);
    if (codec->reads)
        snprintf(self->name, sizeof self->name, "%s", name);
}

RECORD(wait_terms)
{
    codec_flag(codec, &self->needs_one);
    codec_flag(codec, &self->has_more);
    codec_flag(codec, &self->is_sending);
    codec_flag(codec, &self->has_threads);
    codec_u32(codec, &self->world_collectives);
    CODEC_NUMBER(codec, &self->count, WAIT_ITEMS);
    for (uint32_t i = 0; i < self->count; i++)
        wait_item_fields(codec, &self->items[i]);
}

RECORD(wait_evidence)
{
    codec_u32(codec, &self->idle_ms);
    codec_u32(codec, &self->balance);
    CODEC_NUMBER(codec, &self->stray.item, WAIT_ITEMS - 1);
    codec_u32(codec, &self->stray.from);
    wait_call_fields(codec, &self->stray.collective);
}

RECORD(condition)
{
    const char *call = self->call;
    CODEC_NUMBER(codec, &self->activity, ACTIVITY_COUNT - 1);
    codec_u32(codec, &self->barrier);
    CODEC_NUMBER(codec, &self->state, INT8_MAX);
    codec_text(codec, &self->note);
    codec_text(codec, &call);
    codec_bytes(codec, &self->wait);
    if (codec->reads)
        snprintf(self->call, sizeof self->call, "%s", call);
}

RECORD(rank_run)
{
    codec_u32(codec, &self->first);
    codec_u32(codec, &self->end);
    codec_require(codec, self->first < self->end);
}

RECORD(finding)
{
    condition_fields(codec, &self->condition);
    if (self->condition.wait.size)
        wait_evidence_fields(codec, &self->evidence);
    CODEC_LIST(codec, &self->runs, &self->run_count, rank_run);
}

static struct finding *finding_of(struct findings *findings, const struct condition *condition)
{
    struct finding *finding, **table = condition->wait.size ? &findings->waits : &findings->first;
    struct msg key = {0};
    condition_put(&key, condition);
    HASH_FIND(hh, *table, key.data, key.size, finding);
    if (finding) {
        msg_release(&key);
        return finding;
    }
    struct msg_reader own = msg_open_fields(msg_bytes(&key));
    finding = mem_new(struct finding);
    *finding = (struct finding){key, condition_get(&own), .evidence.idle_ms = UINT32_MAX};
    HASH_ADD_KEYPTR(hh, *table, key.data, key.size, finding);
    return finding;
}

static void add_run(struct finding *finding, struct rank_run run)
{
    finding->runs = mem_grow(finding->runs, finding->run_count, sizeof run);
    finding->runs[finding->run_count++] = run;
    finding->ranks += run.end - run.first;
}

void findings_add(struct findings *findings, const struct condition *condition, struct rank_run run)
{
    add_run(finding_of(findings, condition), run);
}

static void add_evidence(struct wait_evidence *own, struct wait_evidence more)
{
    own->idle_ms = MIN(own->idle_ms, more.idle_ms);
    own->balance += more.balance;
    if (more.stray.collective.kind &&
        (!own->stray.collective.kind || more.stray.from < own->stray.from))
        own->stray = more.stray;
}

void findings_add_wait(struct findings *findings, struct condition condition,
                       const struct wait_terms *terms, struct wait_evidence evidence, uint32_t rank)
{
    struct msg encoded = {0};
    wait_terms_put(&encoded, terms);
    condition.wait = msg_bytes(&encoded);
    struct finding *finding = finding_of(findings, &condition);
    add_run(finding, (struct rank_run){rank, rank + 1});
    add_evidence(&finding->evidence, evidence);
    msg_release(&encoded);
}

struct wait_terms finding_terms(const struct finding *finding)
{
    struct msg_reader fields = msg_open_fields(finding->condition.wait);
    struct wait_terms terms = wait_terms_get(&fields);
    return fields.malformed ? (struct wait_terms){0} : terms;
}

static int compare_runs(const void *one, const void *other)
{
    const struct rank_run *a = one, *b = other;
    return (a->first > b->first) - (a->first < b->first);
}

static void settle(struct finding *first)
{
    for (struct finding *finding = first; finding; finding = finding_next(finding)) {
        struct rank_run *runs = finding->runs, *last = runs;
        qsort(runs, finding->run_count, sizeof *runs, compare_runs);
        for (const struct rank_run *run = runs + 1; run < runs + finding->run_count; run++) {
            if (run->first == last->end)
                last->end = run->end;
            else
                *++last = *run;
        }
        finding->run_count = (uint32_t)(last + 1 - runs);
    }
}

void findings_settle(struct findings *findings)
{
    settle(findings->first);
    settle(findings->waits);
}

void findings_put(struct msg *msg, struct findings *findings)
{
    findings_settle(findings);
    for (struct finding *finding = findings->first; finding; finding = finding_next(finding))
        finding_put(msg, finding);
    for (struct finding *finding = findings->waits; finding; finding = finding_next(finding))
        finding_put(msg, finding);
}

int findings_get(struct findings *findings, struct msg_reader *msg, uint32_t size,
                 struct error *error)
{
    while (msg_has_more(msg)) {
        struct finding sent = finding_get(msg), *own = NULL;
        for (uint32_t i = 0; i < sent.run_count; i++)
            msg->malformed |= sent.runs[i].end > size;
        for (uint32_t i = 0; i < sent.run_count && !msg->malformed; i++)
            add_run(own = own ? own : finding_of(findings, &sent.condition), sent.runs[i]);
        if (own)
            add_evidence(&own->evidence, sent.evidence);
        free(sent.runs);
    }
    return msg_end(msg, error);
}

static void release(struct finding *table)
{
    while (table) {
        struct finding *finding = table;
        TABLE_REMOVE(table, finding);
        msg_release(&finding->key);
        free(finding->runs);
        free(finding);
    }
}

void findings_release(struct findings *findings)
{
    release(findings->first);
    release(findings->waits);
    *findings = (struct findings){0};
}
