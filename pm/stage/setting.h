/* What staging changes about how a job's programs start on one host. */
#ifndef PANDO_PM_STAGE_SETTING_H
#define PANDO_PM_STAGE_SETTING_H

#include "common/wire/job_spec.h"

/* Each text is NULL or owned. */
struct app_setting {
    char *program;
    char *search;  /* before the user's LD_LIBRARY_PATH */
    char *preload; /* likewise */
    bool starts_in_stage;
};

/* To a list with colons, unless it is there. */
void setting_add(char **list, const char *item, size_t length);
/* Appends the job_app as it is to run. `stage` is NULL for a job that has none. */
void setting_apply(const struct app_setting *setting, const struct job_spec *spec,
                   const struct job_app *app, const char *stage, struct msg *apps);
void setting_release(struct app_setting *setting);

#endif
