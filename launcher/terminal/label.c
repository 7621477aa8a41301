#include "launcher/terminal/label.h"

#include <stdlib.h>

void label_end_line(struct open_line *line, struct evbuffer *out)
{
    if (line->is_open)
        evbuffer_add(out, "\n", 1);
    line->is_open = false;
}

static void add_labelled(struct open_line *line, const struct speaker *speaker, const char *pattern,
                         struct bytes text, struct evbuffer *out)
{
    char *label = pattern_expand(pattern, speaker);
    if (line->rank != speaker->rank || line->spawn != speaker->spawn ||
        line->descriptor != speaker->descriptor)
        label_end_line(line, out);
    bool continues = line->is_open;
    for (const char *at = text.data, *limit = at + text.size; at < limit; continues = false) {
        const char *end = memchr(at, '\n', (size_t)(limit - at));
        end = end ? end + 1 : limit;
        if (!continues)
            evbuffer_add(out, label, strlen(label));
        evbuffer_add(out, at, (size_t)(end - at));
        at = end;
    }
    free(label);
}

void label_add(struct open_line *line, const struct speaker *speaker, const char *label,
               struct bytes text, struct evbuffer *out)
{
    if (label)
        add_labelled(line, speaker, label, text, out);
    else
        evbuffer_add(out, text.data, text.size);
    *line = (struct open_line){text.data[text.size - 1] != '\n', speaker->rank, speaker->spawn,
                               speaker->descriptor};
}
