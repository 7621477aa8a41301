/* Performance variables, which are the channel's counters. */
#ifndef PANDO_CLIENT_MPI_TOOL_PVAR_H
#define PANDO_CLIENT_MPI_TOOL_PVAR_H

#include "client/mpi/tool/tool.h"

enum pvar_class { T_PVAR_CLASS_COUNTER, T_PVAR_CLASS_AGGREGATE };

/* A handle that stands for all those of a session. */
#define PVAR_ALL_HANDLES ((const void *)-1)

/* Each can be started, stopped, written, and read and reset at once. */
int pvar_describe(int index, struct description *description, int *class, struct error *error);
int pvar_find(const char *name, int class, int *index, struct error *error);

struct pvar_session *pvar_session_create(struct tool *tool, struct error *error);
int pvar_session_free(struct tool *tool, const void *given_session, struct error *error);

struct pvar_handle *pvar_handle_create(struct tool *tool, const void *given_session, int index,
                                       struct error *error);
int pvar_handle_free(struct tool *tool, const void *given_session, const void *given_handle,
                     struct error *error);

enum pvar_action { PVAR_START, PVAR_STOP, PVAR_RESET };

/* Only this one takes PVAR_ALL_HANDLES. */
int pvar_act(struct tool *tool, const void *given_session, const void *given_handle,
             enum pvar_action action, struct error *error);
/* Reads, and then writes. Either may be NULL. */
int pvar_exchange(struct tool *tool, const void *given_session, const void *given_handle,
                  unsigned long long *old, const unsigned long long *new, struct error *error);

#endif
