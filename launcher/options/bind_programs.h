/* The binding of each of a job's programs. A program's own options win. One that it lacks is taken
 * from the first program that has it, so an option that is given once holds for the whole job. */
#ifndef PANDO_LAUNCHER_OPTIONS_BIND_PROGRAMS_H
#define PANDO_LAUNCHER_OPTIONS_BIND_PROGRAMS_H

#include "launcher/options/run_options.h"

/* Moves the binding options that have just been parsed to their segment. */
void bind_programs_collect(struct run_options *options, struct segment_options *segment);
/* Once all are parsed: gives the job the first of each. */
void bind_programs_merge(struct run_options *options);
/* Settles the job's binding, which is the first program's, and each program's. */
int bind_programs_settle(struct run_options *options, struct error *error);

#endif
