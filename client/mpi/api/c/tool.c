#include "client/mpi/api/c/tool.h"

static const MPI_T_cb_safety safeties[SAFETY_LEVELS] = {
    [T_CB_REQUIRE_NONE] = MPI_T_CB_REQUIRE_NONE,
    [T_CB_REQUIRE_MPI_RESTRICTED] = MPI_T_CB_REQUIRE_MPI_RESTRICTED,
    [T_CB_REQUIRE_THREAD_SAFE] = MPI_T_CB_REQUIRE_THREAD_SAFE,
    [T_CB_REQUIRE_ASYNC_SIGNAL_SAFE] = MPI_T_CB_REQUIRE_ASYNC_SIGNAL_SAFE};

int safety_from_c(MPI_T_cb_safety given, enum safety *safety, struct error *error)
{
    for (int level = 0; level < SAFETY_LEVELS; level++) {
        *safety = (enum safety)level;
        if (safeties[level] == given)
            return 0;
    }
    return error_raise(error, T_ERR_INVALID, "%d is no level of callback safety", (int)given);
}

void call_event_function(const struct event_call *call)
{
    MPI_T_event_registration registration = (MPI_T_event_registration)call->registration;
    MPI_T_cb_safety safety = safeties[call->safety];
    if (call->which == EVENT_OCCURRED)
        ((MPI_T_event_cb_function *)call->function)((MPI_T_event_instance)call->event, registration,
                                                    safety, call->user_data);
    else if (call->which == EVENT_DROPPED)
        ((MPI_T_event_dropped_cb_function *)call->function)((MPI_Count)call->dropped, registration,
                                                            0, safety, call->user_data);
    else
        ((MPI_T_event_free_cb_function *)call->function)(registration, safety, call->user_data);
}

void give_description(const struct description *description, char *name, int *name_length,
                      char *text, int *text_length, MPI_Datatype *type)
{
    tool_give_text(name, name_length, description->name);
    tool_give_text(text, text_length, description->text);
    if (type)
        *type = datatype_to_c(description->type);
}

void give_elements(const struct description *description, MPI_Datatype *types,
                   MPI_Aint *displacements, int *count)
{
    for (int i = 0; i < MIN(*count, EVENT_ELEMENTS); i++) {
        if (types)
            types[i] = datatype_to_c(description->type);
        if (displacements)
            displacements[i] = i * description->type->extent;
    }
    *count = EVENT_ELEMENTS;
}

int give_hints(MPI_Info *info, struct error *error)
{
    struct info *hints = info ? info_create(error) : NULL;
    if (hints)
        *info = info_to_c(handle_give(hints, true));
    return info && !hints ? -1 : 0;
}
