/* The launcher's standard input. It is read only as far as a rank asks for it, and a terminal only
 * while the launcher is in the foreground. */
#ifndef PANDO_LAUNCHER_TERMINAL_READER_H
#define PANDO_LAUNCHER_TERMINAL_READER_H

#include "common/basics.h"
#include "common/loop.h"

struct reader;

/* No bytes mean the end of the file. */
typedef void reader_got_fn(void *context, struct bytes input);

/* The loop must be able to watch any file, and SIGTTIN must be blocked. */
struct reader *reader_create(struct event_base *loop, reader_got_fn *got, void *context);
void reader_destroy(struct reader *reader);

void reader_allow(struct reader *reader, size_t bytes);

#endif
