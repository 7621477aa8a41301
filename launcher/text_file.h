/* Text files as people and their editors save them: any line end, and a byte-order mark. */
#ifndef PANDO_LAUNCHER_TEXT_FILE_H
#define PANDO_LAUNCHER_TEXT_FILE_H

#include "common/basics.h"
#include "common/error.h"

enum { TEXT_FILE_MAX_SIZE = 64 << 20 };

/* It may change the line, which has no line end. */
typedef int text_line_fn(void *context, char *line, struct error *error);

/* An error gets the file's name and the line's number. `kind` is such as "host file". */
int text_file_read(const char *path, const char *kind, text_line_fn *each, void *context,
                   struct error *error);
int text_file_parse(const char *name, struct bytes content, text_line_fn *each, void *context,
                    struct error *error);

#endif
