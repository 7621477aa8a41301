/* Publish, lookup and unpublish, through the tree's directory. A request's body is a row of name
 * requests, which go there one after another. A value is its publisher and itself, as the library
 * packs them. */
#include <stdlib.h>

#include "pm/pmix/server.h"

/* Apart from those of PMI-1, whose names have no newline. */
#define NAME_PREFIX "\n"

static void add_name(struct request *request, const char *key, struct name_request fields)
{
    char *name = mem_format(NAME_PREFIX "%s", key);
    fields.name = bytes_of(name);
    struct msg encoded = name_request_encode(&fields);
    msg_put_bytes(&request->body, msg_bytes(&encoded));
    msg_release(&encoded);
    free(name);
}

static void end_lookup(struct request *request)
{
    pmix_status_t status = !request->found_count ? PMIX_ERR_NOT_FOUND
                           : request->status     ? PMIX_ERR_PARTIAL_SUCCESS
                                                 : PMIX_SUCCESS;
    request->callback.lookup(status, request->found, request->found_count, request->callback_data);
    for (size_t i = 0; i < request->found_count; i++)
        PMIX_VALUE_DESTRUCT(&request->found[i].value);
    free(request->found);
    request_end(request);
}

static void send_next(struct request *request)
{
    if (msg_has_more(&request->rest))
        request_mail(request, request->kind, (struct mail_address){0},
                     msg_get_bytes(&request->rest));
    else if (request->kind == MAIL_LOOKUP)
        end_lookup(request);
    else
        request_complete(request, request->status);
}

static bool unpack_found(struct request *request, struct bytes value)
{
    pmix_data_buffer_t buffer = info_buffer(value);
    request->found = mem_grow(request->found, request->found_count, sizeof *request->found);
    pmix_pdata_t *found = memset(&request->found[request->found_count], 0, sizeof *found);
    bool unpacked =
        PMIx_Data_unpack(NULL, &buffer, found, &(int32_t){1}, PMIX_PDATA) == PMIX_SUCCESS;
    request->found_count += unpacked;
    free(buffer.base_ptr);
    return unpacked;
}

static void on_answered(struct request *request, const struct mail *answer)
{
    if (answer->kind != MAIL_REPLY ||
        (request->kind == MAIL_LOOKUP && !unpack_found(request, answer->body)))
        request->status =
            request->kind == MAIL_PUBLISH ? PMIX_ERR_DUPLICATE_KEY : PMIX_ERR_NOT_FOUND;
    send_next(request);
}

static pmix_status_t submit(struct request *request, enum mail_kind kind)
{
    request->kind = kind;
    request->answered = on_answered;
    request->rest = msg_open_fields(msg_bytes(&request->body));
    return request_submit(request);
}

static pmix_status_t on_publish(const pmix_proc_t *proc, const pmix_info_t info[], size_t count,
                                pmix_op_cbfunc_t callback, void *data)
{
    const pmix_info_t *persistence = info_find(info, count, PMIX_PERSISTENCE);
    bool is_for_one_reader =
        persistence && persistence->value.data.persist == PMIX_PERSIST_FIRST_READ;
    struct request *request = request_make(send_next, proc, data);
    request->callback.plain = callback;
    for (const pmix_info_t *item = info; item < info + count; item++) {
        if (text_starts(item->key, "pmix."))
            continue;
        pmix_data_buffer_t buffer = {0};
        pmix_pdata_t published = {.proc = *proc, .value = item->value};
        memcpy(published.key, item->key, sizeof published.key);
        if (PMIx_Data_pack(NULL, &buffer, &published, 1, PMIX_PDATA) == PMIX_SUCCESS)
            add_name(request, item->key,
                     (struct name_request){.value = {buffer.base_ptr, buffer.bytes_used},
                                           is_for_one_reader});
        else
            request->status = PMIX_ERR_PACK_FAILURE;
        free(buffer.base_ptr);
    }
    return submit(request, MAIL_PUBLISH);
}

static uint32_t seconds_to_wait(const pmix_info_t info[], size_t count)
{
    const pmix_info_t *timeout = info_find(info, count, PMIX_TIMEOUT);
    if (!info_find(info, count, PMIX_WAIT))
        return 0;
    pmix_data_type_t type = timeout ? timeout->value.type : PMIX_UNDEF;
    bool is_int =
        type == PMIX_INT || type == PMIX_INT32 || type == PMIX_UINT || type == PMIX_UINT32;
    return is_int && timeout->value.data.uint32 ? timeout->value.data.uint32 : NAME_WAIT_FOR_EVER;
}

static pmix_status_t on_lookup(const pmix_proc_t *proc, char **keys, const pmix_info_t info[],
                               size_t count, pmix_lookup_cbfunc_t callback, void *data)
{
    struct request *request = request_make(send_next, proc, data);
    request->callback.lookup = callback;
    for (; keys && *keys; keys++)
        add_name(request, *keys, (struct name_request){.wait_s = seconds_to_wait(info, count)});
    return submit(request, MAIL_LOOKUP);
}

/* With no keys it means all of the rank's, which go with its job. */
static pmix_status_t on_unpublish(const pmix_proc_t *proc, char **keys, const pmix_info_t info[],
                                  size_t count, pmix_op_cbfunc_t callback, void *data)
{
    if (!keys)
        return PMIX_ERR_NOT_SUPPORTED;
    struct request *request = request_make(send_next, proc, data);
    request->callback.plain = callback;
    for (; *keys; keys++)
        add_name(request, *keys, (struct name_request){0});
    return submit(request, MAIL_UNPUBLISH);
}

void names_offer(pmix_server_module_t *module)
{
    module->publish = on_publish;
    module->lookup = on_lookup;
    module->unpublish = on_unpublish;
}
