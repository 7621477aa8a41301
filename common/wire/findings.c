#include "common/wire/findings.h"

#include <stdlib.h>

RECORD(condition)
{
    const char *call = self->call;
    CODEC_NUMBER(codec, &self->activity, ACTIVITY_COUNT - 1);
    codec_u32(codec, &self->barrier);
    CODEC_NUMBER(codec, &self->state, INT8_MAX);
    codec_text(codec, &self->note);
    codec_text(codec, &call);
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
    CODEC_LIST(codec, &self->runs, &self->run_count, rank_run);
}

static struct finding *finding_of(struct findings *findings, const struct condition *condition)
{
    struct finding *finding;
    struct msg key = {0};
    condition_put(&key, condition);
    HASH_FIND(hh, findings->first, key.data, key.size, finding);
    if (finding) {
        msg_release(&key);
        return finding;
    }
    struct msg_reader own = msg_open_fields(msg_bytes(&key));
    finding = mem_new(struct finding);
    *finding = (struct finding){key, condition_get(&own)};
    HASH_ADD_KEYPTR(hh, findings->first, key.data, key.size, finding);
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

static int compare_runs(const void *one, const void *other)
{
    const struct rank_run *a = one, *b = other;
    return (a->first > b->first) - (a->first < b->first);
}

void findings_settle(struct findings *findings)
{
    for (struct finding *finding = findings->first; finding; finding = finding_next(finding)) {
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

void findings_put(struct msg *msg, struct findings *findings)
{
    findings_settle(findings);
    for (struct finding *finding = findings->first; finding; finding = finding_next(finding))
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
        free(sent.runs);
    }
    return msg_end(msg, error);
}

void findings_release(struct findings *findings)
{
    while (findings->first) {
        struct finding *finding = findings->first;
        TABLE_REMOVE(findings->first, finding);
        msg_release(&finding->key);
        free(finding->runs);
        free(finding);
    }
}
