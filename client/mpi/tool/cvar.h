/* Control variables, which are the settings, and the enumerations of those that have choices. */
#ifndef PANDO_CLIENT_MPI_TOOL_CVAR_H
#define PANDO_CLIENT_MPI_TOOL_CVAR_H

#include "client/mpi/tool/tool.h"

enum scope { T_SCOPE_CONSTANT, T_SCOPE_LOCAL, T_SCOPE_ALL_EQ };

struct cvar_description {
    struct description common;
    enum scope scope;
    const void *enumeration; /* NULL if it has none */
};

int cvar_describe(int index, struct cvar_description *description, struct error *error);
int cvar_find(const char *name, int *index, struct error *error);

struct cvar_handle *cvar_handle_create(struct tool *tool, int index, int *count,
                                       struct error *error);
int cvar_handle_free(struct tool *tool, const void *given_handle, struct error *error);
int cvar_read(struct tool *tool, const void *given_handle, void *value, struct error *error);
int cvar_write(struct tool *tool, const void *given_handle, const void *value, struct error *error);

/* The lengths are as for tool_give_text. An item's value is its index. */
int enumeration_describe(const void *enumeration, int *count, char *name, int *length,
                         struct error *error);
int enumeration_item(const void *enumeration, int index, char *name, int *length,
                     struct error *error);

#endif
