/* Where the things that a job names lie on the launch host. Free what these return. */
#ifndef PANDO_PM_STAGE_SOURCES_H
#define PANDO_PM_STAGE_SOURCES_H

#include "common/wire/job_spec.h"

/* Of a path that is to be staged or copied. */
char *sources_absolute(const struct job_spec *spec, const char *path);
/* Its last part. Empty for one such as `.` or `data/.`, which stands for a folder's contents. */
char *sources_name(const char *path);

/* What follows $PANDO_STAGE in a word, or NULL. In a spawned job the parent's stage counts as well,
 * since a child may run on a host that lacks that. */
const char *sources_rest_in_stage(const struct job_spec *spec, const char *word);

/* The executable file that a word would run, or NULL. `is_staged` says whether it is one of the
 * files that go to the stage. */
char *sources_find_program(const struct job_spec *spec, const struct job_app *app, const char *word,
                           bool *is_staged);

/* With its folder's links resolved, and its own name kept. NULL if there is no such folder. */
char *sources_settle(const char *path);

#endif
