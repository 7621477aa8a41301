#include "common/wire/bind_request.h"

void bind_request_put(struct msg *msg, const struct bind_request *request)
{
    msg_put_number(msg, request->bind_to);
    msg_put_number(msg, request->map_by);
    msg_put_number(msg, request->ranks_per_object);
    msg_put_number(msg, request->cpus_per_rank);
    msg_put_number(msg, request->needs_those_cpus);
    msg_put_number(msg, request->may_overload);
    msg_put_number(msg, request->report);
    msg_put_number(msg, request->kind);
    msg_put_number(msg, request->membind);
    msg_put_text(msg, request->cpu_list);
    msg_put_text(msg, request->cpu_map);
}

struct bind_request bind_request_get(struct msg_reader *msg)
{
    struct bind_request request;
    request.bind_to = (enum bind_object)msg_get_number(msg, BIND_PACKAGE);
    request.map_by = (enum bind_object)msg_get_number(msg, BIND_OBJECT_COUNT - 1);
    request.ranks_per_object = msg_get_u32(msg);
    request.cpus_per_rank = msg_get_u32(msg);
    request.needs_those_cpus = msg_get_flag(msg);
    request.may_overload = msg_get_flag(msg);
    request.report = msg_get_flag(msg);
    request.kind = (enum cpu_kind)msg_get_number(msg, CPU_KIND_EFFICIENCY);
    request.membind = (enum membind)msg_get_number(msg, MEMBIND_INTERLEAVE);
    request.cpu_list = msg_get_text(msg);
    request.cpu_map = msg_get_text(msg);
    msg->malformed |= !request.cpus_per_rank;
    return request;
}
