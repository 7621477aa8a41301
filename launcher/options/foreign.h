/* A command line that may have other launchers' options among Pando's own. */
#ifndef PANDO_LAUNCHER_OPTIONS_FOREIGN_H
#define PANDO_LAUNCHER_OPTIONS_FOREIGN_H

#include "launcher/dialects/dialect.h"
#include "launcher/options/parser.h"

/* An option as the user wrote it. */
struct typed_option {
    struct bytes name;
    const char *value; /* after its `=`, or else the next word, or NULL */
    size_t segment;
};

/* It begins zeroed, and must outlive the values of the options, as must the words. */
struct foreign {
    const struct dialect *const *among; /* all of them, if this is NULL */
    struct translation translation;
    struct typed_option *typed;
    size_t typed_count, segment;
};

/* As options_parse. It also takes a number that is joined to its name, as in -n4. */
int foreign_parse(struct foreign *foreign, const struct option_group *groups, char ***words,
                  struct error *error);
void foreign_release(struct foreign *foreign);

#endif
