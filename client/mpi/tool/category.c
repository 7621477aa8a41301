#include "client/mpi/tool/category.h"

#include "client/mpi/tool/event.h"

static const struct category {
    char name[8], description[48];
} table[CATEGORIES] = {
    [TOPIC_GENERAL] = {"pando", "All of Pando's MPI"},
    [TOPIC_SHM] = {"shm", "Shared memory, among the ranks of a host"},
    [TOPIC_TCP] = {"tcp", "TCP, between hosts"},
    [TOPIC_VERBS] = {"verbs", "InfiniBand and RoCE, between hosts"},
    [TOPIC_OFI] = {"ofi", "libfabric, between hosts"},
};

int category_describe(int index, struct description *description, struct error *error)
{
    if (tool_check_index(index, CATEGORIES, "category", error) < 0)
        return -1;
    *description = (struct description){table[index].name, table[index].description};
    return 0;
}

int category_find(const char *name, int *index, struct error *error)
{
    for (*index = 0; *index < CATEGORIES; ++*index)
        if (text_is(table[*index].name, name))
            return 0;
    return error_raise(error, T_ERR_INVALID_NAME, "there is no category of that name");
}

static bool contains(enum topic topic, enum member kind, int index)
{
    switch (kind) {
    case MEMBER_CVAR:
        return setting_at(index)->topic == topic;
    case MEMBER_PVAR:
        return counter_at(index)->topic == topic;
    case MEMBER_EVENT:
        return topic == TOPIC_GENERAL;
    default:
        return topic == TOPIC_GENERAL && index != TOPIC_GENERAL;
    }
}

int category_members(int index, enum member kind, int room, int *indices, struct error *error)
{
    if (tool_check_index(index, CATEGORIES, "category", error) < 0)
        return -1;
    const int totals[] = {[MEMBER_CVAR] = settings_count(),
                          [MEMBER_PVAR] = COUNTERS,
                          [MEMBER_EVENT] = EVENT_TYPES,
                          [MEMBER_CATEGORY] = CATEGORIES};
    int count = 0;
    for (int i = 0; i < totals[kind]; i++) {
        if (!contains((enum topic)index, kind, i))
            continue;
        if (count < room)
            indices[count] = i;
        count++;
    }
    return count;
}
