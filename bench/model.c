#include "bench/model.h"

#include <stdlib.h>

#include "common/memory.h"

static bool is_before(const struct happening *one, const struct happening *other)
{
    return one->at != other->at ? one->at < other->at : one->order < other->order;
}

void agenda_post(struct agenda *agenda, struct happening happening)
{
    if (agenda->count == agenda->capacity) {
        agenda->capacity = 2 * agenda->capacity + 64;
        agenda->heap = mem_resize(agenda->heap, agenda->capacity * sizeof happening);
    }
    size_t at = agenda->count++;
    happening.order = agenda->posted++;
    for (; at && is_before(&happening, &agenda->heap[(at - 1) / 2]); at = (at - 1) / 2)
        agenda->heap[at] = agenda->heap[(at - 1) / 2];
    agenda->heap[at] = happening;
}

static struct happening take_first(struct agenda *agenda)
{
    struct happening *heap = agenda->heap, first = heap[0], last = heap[--agenda->count];
    size_t at = 0;
    for (size_t child; (child = 2 * at + 1) < agenda->count; at = child) {
        child += child + 1 < agenda->count && is_before(&heap[child + 1], &heap[child]);
        if (!is_before(&heap[child], &last))
            break;
        heap[at] = heap[child];
    }
    heap[at] = last;
    return first;
}

void agenda_run(struct agenda *agenda)
{
    while (agenda->count) {
        struct happening happening = take_first(agenda);
        agenda->now = happening.at;
        happening.happen(&happening);
        free((char *)happening.message.data);
    }
    free(agenda->heap);
}

double station_work(struct station *station, const struct agenda *agenda, double seconds)
{
    return station->processor_free = MAX(station->processor_free, agenda->now) + seconds;
}

double station_send(struct station *station, const struct agenda *agenda, size_t bytes)
{
    const struct model *model = &agenda->model;
    double ready =
        station_work(station, agenda, model->per_message + (double)bytes * model->per_byte);
    station->port_free = MAX(station->port_free, ready) + (double)bytes / model->bytes_a_second;
    return station->port_free + model->latency;
}
