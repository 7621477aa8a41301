#include "common/wire/findings.h"

#include <stdlib.h>

static struct condition get_condition(struct msg_reader *msg)
{
    struct condition condition;
    condition.activity = (enum activity)msg_get_number(msg, ACTIVITY_COUNT - 1);
    condition.barrier = msg_get_u32(msg);
    condition.state = (char)msg_get_number(msg, INT8_MAX);
    condition.note = msg_get_text(msg);
    snprintf(condition.call, sizeof condition.call, "%s", msg_get_text(msg));
    return condition;
}

static struct finding *finding_of(struct findings *findings, const struct condition *condition)
{
    struct finding *finding;
    struct msg key = {0};
    msg_put_number(&key, condition->activity);
    msg_put_number(&key, condition->barrier);
    msg_put_number(&key, (unsigned char)condition->state);
    msg_put_text(&key, condition->note ? condition->note : "");
    msg_put_text(&key, condition->call);
    HASH_FIND(hh, findings->first, key.data, key.size, finding);
    if (finding) {
        msg_release(&key);
        return finding;
    }
    struct msg_reader own = msg_open_fields(msg_bytes(&key));
    finding = mem_new(struct finding);
    *finding = (struct finding){key, get_condition(&own)};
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
    for (struct finding *finding = findings->first; finding; finding = finding_next(finding)) {
        msg_put_fields(msg, msg_bytes(&finding->key));
        msg_put_number(msg, finding->run_count);
        for (uint32_t i = 0; i < finding->run_count; i++) {
            msg_put_number(msg, finding->runs[i].first);
            msg_put_number(msg, finding->runs[i].end);
        }
    }
}

int findings_get(struct findings *findings, struct msg_reader *msg, uint32_t size,
                 struct error *error)
{
    while (msg_has_more(msg)) {
        struct condition condition = get_condition(msg);
        struct finding *finding = NULL;
        for (uint32_t left = msg_get_count(msg); left && !msg->malformed; left--) {
            struct rank_run run = {(uint32_t)msg_get_number(msg, size)};
            run.end = (uint32_t)msg_get_number(msg, size);
            msg->malformed |= run.end <= run.first;
            if (!msg->malformed)
                add_run(finding = finding ? finding : finding_of(findings, &condition), run);
        }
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

struct msg survey_request_encode(uint64_t job, const struct survey_request *request)
{
    struct msg msg = msg_begin(MSG_SURVEY, job);
    msg_put_number(&msg, request->id);

    msg_put_number(&msg, request->with_stacks);
    return msg;
}

int survey_request_decode(struct survey_request *request, struct msg_reader *msg,
                          struct error *error)
{
    request->id = msg_get_number(msg, UINT64_MAX);

    request->with_stacks = msg_get_flag(msg);
    return msg_end(msg, error);
}
