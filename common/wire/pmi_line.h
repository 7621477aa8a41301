/* One line of the PMI-1 wire protocol, for servers and clients: `key=value` fields between blanks.
 * Nothing is escaped, so `value`, `message` and `port` run to the end of the line, and `service`
 * runs to ` port=`. */
#ifndef PANDO_COMMON_WIRE_PMI_LINE_H
#define PANDO_COMMON_WIRE_PMI_LINE_H

#include <stdint.h>

#include "common/error.h"

/* As announced in `maxes`, each counting a NUL. MPICH 4.0 takes a process mapping of 993 bytes less
 * the first two, so those are small. MPICH 5 fits its address in one value of the third. */
enum { PMI_MAX_KVSNAME = 64, PMI_MAX_KEY = 64, PMI_MAX_VALUE = 16384 };

enum { PMI_MAX_LINE = PMI_MAX_VALUE + 1024, PMI_MAX_FIELDS = 16 };

/* Pando's server adds this field to its reply to `init`, with the version of its extensions. */
#define PMI_EXTENSIONS_FIELD "pando"
#define PMI_EXTENSIONS_VERSION "1"

/* A client whose socket was made by the process with this id need not ask. */
#define PMI_DAEMON_VARIABLE "PANDO_DAEMON_PID"

#define PMI_MAPPING_KEY "PMI_process_mapping"
/* The same in one pass. Only the table can give a long one, so clients ask `pando_neighbours`. */
#define PMI_PLACEMENT_KEY "PANDO_placement"
/* One that fits this comes with the reply to `pando_attach` too. */
enum { PMI_SHORT_PLACEMENT = 128 };

/* The `msg`, or PMI-2's `errmsg`, for a value that exists and that the wire cannot carry. */
#define PMI_REFUSAL_TOO_LONG "value_too_long"
#define PMI_REFUSAL_NEWLINE "value_has_newline"

struct pmi_line {
    unsigned count;
    struct {
        const char *name, *value;
    } fields[PMI_MAX_FIELDS];
};

/* Splits the text, which has no newline, in place. */
int pmi_line_parse(struct pmi_line *line, char *text, struct error *error);

/* NULL if the line has no such field. */
const char *pmi_line_find(const struct pmi_line *line, const char *name);

int pmi_line_text(const struct pmi_line *line, const char *name, const char **value,
                  struct error *error);
int pmi_line_number(const struct pmi_line *line, const char *name, int64_t min, int64_t max,
                    int *number, struct error *error);

#endif
