/* What the tool interface gives back in C's own types. Each result may be NULL. */
#ifndef PANDO_CLIENT_MPI_API_C_TOOL_H
#define PANDO_CLIENT_MPI_API_C_TOOL_H

#include "client/mpi/api/c/binding.h"
#include "client/mpi/tool/event.h"
#include "client/mpi/tool/pvar.h"

event_caller_fn call_event_function;

int safety_from_c(MPI_T_cb_safety given, enum safety *safety, struct error *error);

static inline const void *pvar_handle_from_c(MPI_T_pvar_handle handle)
{
    return handle == MPI_T_PVAR_ALL_HANDLES ? PVAR_ALL_HANDLES : handle;
}

void give_description(const struct description *description, char *name, int *name_length,
                      char *text, int *text_length, MPI_Datatype *type);
/* `*count` is the room, and becomes the number of an event's elements. */
void give_elements(const struct description *description, MPI_Datatype *types,
                   MPI_Aint *displacements, int *count);
/* No hints are used, so it is a new and empty one. */
int give_hints(MPI_Info *info, struct error *error);

#endif
