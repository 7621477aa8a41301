/* Categories: one for each topic, and the general one contains the others. */
#ifndef PANDO_CLIENT_MPI_TOOL_CATEGORY_H
#define PANDO_CLIENT_MPI_TOOL_CATEGORY_H

#include "client/mpi/tool/tool.h"

enum { CATEGORIES = TOPICS };

enum member { MEMBER_CVAR, MEMBER_PVAR, MEMBER_EVENT, MEMBER_CATEGORY };

int category_describe(int index, struct description *description, struct error *error);
int category_find(const char *name, int *index, struct error *error);
/* Lists as many as there is room for, and returns how many there are. */
int category_members(int index, enum member kind, int room, int *indices, struct error *error);

#endif
