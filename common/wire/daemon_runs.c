#include "common/wire/daemon_runs.h"

#include "common/memory.h"

void daemon_runs_add(struct daemon_runs *runs, struct daemon_run run)
{
    if (runs->count &&
        runs->list[runs->count - 1].first + runs->list[runs->count - 1].count == run.first) {
        runs->list[runs->count - 1].count += run.count;
        return;
    }
    runs->list = mem_grow(runs->list, runs->count, sizeof run);
    runs->list[runs->count++] = run;
}

uint32_t daemon_runs_at(const struct daemon_runs *runs, uint32_t place)
{
    const struct daemon_run *run = runs->list;
    for (; place >= run->count; run++)
        place -= run->count;
    return run->first + place;
}

bool daemon_runs_find(const struct daemon_runs *runs, uint32_t id, uint32_t *place)
{
    uint32_t before = 0;
    for (uint32_t i = 0; i < runs->count; before += runs->list[i++].count) {
        if (id - runs->list[i].first < runs->list[i].count) {
            *place = before + id - runs->list[i].first;
            return true;
        }
    }
    return false;
}

uint64_t daemon_runs_length(const struct daemon_runs *runs)
{
    uint64_t ids = 0;
    for (uint32_t i = 0; i < runs->count; i++)
        ids += runs->list[i].count;
    return ids;
}
