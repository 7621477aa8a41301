#include "pm/pmix/info.h"

#include <stdlib.h>

#include "common/memory.h"

void info_add(struct info_list *list, const char *key, pmix_value_t value)
{
    list->items = mem_grow(list->items, list->count, sizeof *list->items);
    pmix_info_t *item = &list->items[list->count++];
    *item = (pmix_info_t){.value = value};
    snprintf(item->key, sizeof item->key, "%s", key);
}

void *info_own(struct info_list *list, void *memory)
{
    list->owned = mem_grow(list->owned, list->owned_count, sizeof memory);
    return list->owned[list->owned_count++] = memory;
}

void info_add_u32(struct info_list *list, const char *key, uint32_t number)
{
    info_add(list, key, (pmix_value_t){PMIX_UINT32, {.uint32 = number}});
}

void info_add_flag(struct info_list *list, const char *key)
{
    info_add(list, key, (pmix_value_t){PMIX_BOOL, {.flag = true}});
}

void info_add_text(struct info_list *list, const char *key, char *text)
{
    info_add(list, key, (pmix_value_t){PMIX_STRING, {.string = info_own(list, text)}});
}

void info_add_array(struct info_list *list, const char *key, pmix_data_array_t array)
{
    pmix_data_array_t *copy = info_own(list, mem_copy(&array, sizeof array));
    info_add(list, key, (pmix_value_t){PMIX_DATA_ARRAY, {.darray = copy}});
}

void info_add_list(struct info_list *list, const char *key, struct info_list *inner)
{
    info_add_array(list, key,
                   (pmix_data_array_t){PMIX_INFO, inner->count, info_own(list, inner->items)});
    for (size_t i = 0; i < inner->owned_count; i++)
        info_own(list, inner->owned[i]);
    free(inner->owned);
    *inner = (struct info_list){0};
}

void info_release(struct info_list *list)
{
    for (size_t i = 0; i < list->owned_count; i++)
        free(list->owned[i]);
    free(list->owned);
    free(list->items);
    *list = (struct info_list){0};
}

const pmix_info_t *info_find(const pmix_info_t info[], size_t count, const char *key)
{
    for (size_t i = 0; i < count; i++)
        if (text_is(info[i].key, key))
            return &info[i];
    return NULL;
}

pmix_proc_t info_proc(struct job_name name, uint32_t rank)
{
    pmix_proc_t proc = {.rank = rank};
    snprintf(proc.nspace, sizeof proc.nspace, "%s", job_name_nspace(&name).text);
    return proc;
}

pmix_data_buffer_t info_buffer(struct bytes packed)
{
    char *copy = mem_copy(packed.data, packed.size);
    return (pmix_data_buffer_t){copy, copy + packed.size, copy, packed.size, packed.size};
}
