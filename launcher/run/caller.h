/* What ranks inherit from whoever runs `pando run`. */
#ifndef PANDO_LAUNCHER_RUN_CALLER_H
#define PANDO_LAUNCHER_RUN_CALLER_H

#include "common/wire/job_spec.h"
#include "launcher/options/run_options.h"

/* Puts the options that the bundled MPI reads into the environment. */
int caller_export_settings(const struct run_options *options, bool is_all_local,
                           struct error *error);

/* A program's own options win over the job's. */
void caller_choose_variables(struct job_app *app, const struct environment_options *job,
                             const struct environment_options *own);

/* The path may be - for standard output, or + for standard error. */
int caller_report_pid(const char *path, struct error *error);

/* Fills in the environment, the umask, the limits, and whether output goes to a terminal. */
int caller_describe(struct job_spec *spec, const struct run_options *options, struct error *error);

/* `directory` made absolute, or the current one for NULL. To be freed. */
char *caller_directory(const char *directory, struct error *error);
/* `origin` is the caller's directory, or NULL for a job that sends nothing. */
struct staging caller_staging(const struct run_options *options, const char *origin);

#endif
