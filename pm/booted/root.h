/* What only the root of a booted tree does: it keeps the roster, and tells the count of slots, the
 * additions and the name service of each change. */
#ifndef PANDO_PM_BOOTED_ROOT_H
#define PANDO_PM_BOOTED_ROOT_H

#include "common/wire/query.h"
#include "pm/job/site.h"
#include "pm/slots/relay.h"

struct root;

struct root *root_create(const struct job_site *site, struct slot_relay *relay);
void root_destroy(struct root *root);

/* The boot has succeeded. Jobs and additions wait for that. */
void root_keep(struct root *root);
bool root_is_kept(const struct root *root);

void root_note_host(struct root *root, const struct host_record *record);
void root_take_slot_note(struct root *root, const struct slot_note *note);
/* Sends the note back to its daemon. False if the tree has no such. */
bool root_answer_drain(struct root *root, struct drain_note note);

/* As `answer` of struct queries_ops: the first for QUERY_ROSTER and QUERY_ADMIT, and the second for
 * QUERY_ADD. */
bool root_write_roster(struct root *root, const struct query *query, struct msg *records);
bool root_add(struct root *root, const struct query *query, struct msg *records);
/* The answer to QUERY_FORGET. Should the host's daemon come back, it is dismissed. */
void root_forget_host(struct root *root, uint32_t id, struct msg *records);

#endif
