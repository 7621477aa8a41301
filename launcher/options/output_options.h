/* Other launchers' options that label, stamp, merge or redirect output. They become patterns. */
#ifndef PANDO_LAUNCHER_OPTIONS_OUTPUT_OPTIONS_H
#define PANDO_LAUNCHER_OPTIONS_OUTPUT_OPTIONS_H

#include "launcher/options/parser.h"
#include "launcher/terminal/printer.h"

struct output_options {
    struct output_style style; /* complete once the options are settled */
    struct option_texts directives;
    const char *directory, *xml_file, *only_rank;
    bool with_rank, with_task, with_tag, with_time, with_date, merges, has_no_pty, lists_exit_codes;
    struct option_texts made; /* the patterns that it owns */
};

struct option_group output_options_group(struct output_options *options);
int output_options_settle(struct output_options *options, struct error *error);
/* Frees what settling has made. */
void output_options_release(struct output_options *options);

/* Whether the ranks' standard output, as it is, ends on the launcher's. */
bool output_options_show_ranks(const struct output_options *options);

#endif
