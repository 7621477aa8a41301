/* The root's side of adding hosts: see common/wire/addition.h.
 *
 * Each host that is not up gets a new id. If the tree has had it, the new id takes the old one's
 * place once its daemon has linked, and the old daemon is dismissed whenever it turns up. Hosts
 * that a failure would take out again get no job meanwhile. An addition waits for any other that
 * has one of its hosts. */
#ifndef PANDO_PM_BOOTED_ADDITIONS_H
#define PANDO_PM_BOOTED_ADDITIONS_H

#include "pm/booted/roster.h"
#include "pm/tree/tree.h"

struct additions;

struct additions *additions_create(const struct orders *orders, struct tree *tree,
                                   struct roster *roster);
void additions_destroy(struct additions *additions);

/* As `answer` of struct queries_ops. When it is true, the roster may have changed. */
bool additions_answer(struct additions *additions, const struct query *query, struct msg *report);

/* Each report on a host, once the roster has had it. */
void additions_note(struct additions *additions, const struct host_record *report);

#endif
