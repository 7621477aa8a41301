/* Groups, by which Open MPI 5 makes a communicator from a session. To construct or destruct one is
 * a group fence. Each host draws a token, and the greatest becomes the group's context id. */
#include <sodium.h>
#include <stdlib.h>

#include "pm/pmix/server.h"

#ifdef PMIX_GROUP_CONTEXT_ID /* from version 4 */

/* What members bring. Up to version 5 that is one string of bytes for each host, and the library
 * wants them joined. Later it is lists, which it wants back as they are. */
#define KEY_ENDPOINTS "pmix.grp.endpt"
static const char *const brought[] = {KEY_ENDPOINTS, "pmix.grp.info", "pmix.grp.infoarray"};

struct results {
    struct info_list list;
    size_t unpacked; /* so many come first, and are the library's to free */
};

static void release_results(void *context)
{
    struct results *results = context;
    for (size_t i = 0; i < results->list.count; i++) {
        pmix_info_t *item = &results->list.items[i];
        if (i < results->unpacked)
            PMIX_VALUE_DESTRUCT(&item->value);
        else if (item->value.type == PMIX_BYTE_OBJECT)
            free(item->value.data.bo.bytes); /* NULL if the library has taken them */
    }
    info_release(&results->list);
    free(results);
}

static pmix_status_t unpack(struct results *results, struct bytes payload)
{
    struct msg endpoints = {0};
    pmix_status_t status = PMIX_SUCCESS;
    for (struct msg_reader all = msg_open_fields(payload); !status && msg_has_more(&all);) {
        pmix_data_buffer_t buffer = info_buffer(msg_get_bytes(&all));
        pmix_info_t item = {0};
        status = PMIx_Data_unpack(NULL, &buffer, &item, &(int32_t){1}, PMIX_INFO);
        free(buffer.base_ptr);
        if (item.value.type == PMIX_BYTE_OBJECT) {
            msg_put_fields(&endpoints,
                           (struct bytes){item.value.data.bo.bytes, item.value.data.bo.size});
            free(item.value.data.bo.bytes);
        } else if (!status) {
            info_add(&results->list, item.key, item.value);
        }
    }
    results->unpacked = results->list.count;
    if (endpoints.size) {
        pmix_byte_object_t joined = {mem_copy(endpoints.data, endpoints.size), endpoints.size};
        info_add(&results->list, KEY_ENDPOINTS, (pmix_value_t){PMIX_BYTE_OBJECT, {.bo = joined}});
    }
    msg_release(&endpoints);
    return status;
}

static void on_ended(struct request *request, pmix_status_t status,
                     const struct kvs_group_fence *fence)
{
    struct results *results = mem_new(struct results);
    struct info_list *list = &results->list;
    if (!status && request->token && !(status = unpack(results, fence->payload))) {
        info_add(list, PMIX_GROUP_CONTEXT_ID, (pmix_value_t){PMIX_SIZE, {.size = fence->token}});
        info_add_array(
            list, PMIX_GROUP_MEMBERSHIP,
            (pmix_data_array_t){PMIX_PROC, request->proc_count, info_own(list, request->procs)});
        request->procs = NULL;
    }
    /* Version 6 finds the group by it. */
    info_add_text(list, PMIX_GROUP_ID, mem_string(request->group));
    request->callback.info(status, list->items, list->count, request->callback_data,
                           release_results, results);
    request_end(request);
}

static void end_at_once(struct request *request)
{
    on_ended(request, PMIX_SUCCESS, &(struct kvs_group_fence){.token = request->token});
}

static void pack_brought(struct request *request, const pmix_info_t *item)
{
    for (size_t i = 0; i < COUNT_OF(brought); i++) {
        pmix_data_buffer_t buffer = {0};
        if (!text_is(item->key, brought[i]))
            continue;
        if (PMIx_Data_pack(NULL, &buffer, (pmix_info_t *)item, 1, PMIX_INFO) != PMIX_SUCCESS)
            mem_exhausted(); /* The library has just unpacked it. */
        msg_put_bytes(&request->body, (struct bytes){buffer.base_ptr, buffer.bytes_used});
        free(buffer.base_ptr);
    }
}

static pmix_status_t on_group(pmix_group_operation_t operation, char group[],
                              const pmix_proc_t procs[], size_t count,
                              const pmix_info_t directives[], size_t directive_count,
                              pmix_info_cbfunc_t callback, void *data)
{
    bool constructs = operation == PMIX_GROUP_CONSTRUCT;
    /* All members must be named, by all. */
    if ((!constructs && operation != PMIX_GROUP_DESTRUCT) || !count ||
        info_find(directives, directive_count, "pmix.grp.btstrp") ||
        info_find(directives, directive_count, "pmix.grp.add"))
        return PMIX_ERR_NOT_SUPPORTED;
    const pmix_info_t *local = info_find(directives, directive_count, PMIX_GROUP_LOCAL_ONLY);
    bool is_local = local && (local->value.type != PMIX_BOOL || local->value.data.flag);
    /* If it had to wait for this answer, version 5.0 would ask twice. */
    if (is_local && !constructs)
        return PMIX_OPERATION_SUCCEEDED;
    struct request *request =
        fences_make(constructs ? FOR_CONSTRUCT : FOR_DESTRUCT, procs, count, data);
    request->callback.info = callback;
    request->ended = on_ended;
    request->group = mem_string(group);
    if (constructs) {
        randombytes_buf(&request->token, sizeof request->token);
        /* Open MPI keeps the id 0 for itself, and prints an id as signed. */
        request->token = request->token >> 1 | 1;
        for (size_t i = 0; i < directive_count; i++)
            pack_brought(request, &directives[i]);
    }
    if (is_local)
        request->begin = end_at_once;
    return request_submit(request);
}

void groups_offer(pmix_server_module_t *module)
{
    module->group = on_group;
}

#else

void groups_offer(pmix_server_module_t *module)
{
}

#endif
