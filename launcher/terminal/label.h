/* Labels at the start of each line, for output that comes in pieces from many ranks. */
#ifndef PANDO_LAUNCHER_TERMINAL_LABEL_H
#define PANDO_LAUNCHER_TERMINAL_LABEL_H

#include "common/basics.h"
#include "common/loop.h"
#include "launcher/terminal/pattern.h"

/* Who has written the start of a file's last line, and not yet its end. It begins zeroed. */
struct open_line {
    bool is_open;
    uint32_t rank, spawn;
    int descriptor;
};

void label_end_line(struct open_line *line, struct evbuffer *out);
/* `label` is a pattern. With NULL, no byte is added to the text, which must not be empty. */
void label_add(struct open_line *line, const struct speaker *speaker, const char *label,
               struct bytes text, struct evbuffer *out);

#endif
