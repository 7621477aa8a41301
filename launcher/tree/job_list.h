/* The document of `pando jobs`: the jobs that run, and those that wait, in their order. */
#ifndef PANDO_LAUNCHER_TREE_JOB_LIST_H
#define PANDO_LAUNCHER_TREE_JOB_LIST_H

#include "common/wire/query.h"
#include "launcher/document.h"

/* `tree` may be NULL. */
json_t *job_list_make(const char *tree);
/* `from` is the launch host. Returns the job's entry. */
json_t *job_list_add(json_t *document, const struct job_record *job, const char *from);
void job_list_extend(json_t *document, json_t *other);
bool job_list_is_empty(const json_t *document);

/* `job` is a number or an alias. The result is 0 if there is no such job. */
int job_list_find(const json_t *document, const char *job, uint32_t *number, struct error *error);

#endif
