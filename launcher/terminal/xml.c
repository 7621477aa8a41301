#include "launcher/terminal/xml.h"

#include <stdlib.h>

#include "common/containers.h"
#include "common/memory.h"

enum { LONGEST_CHARACTER = 4 };

struct xml_remnant {
    unsigned char stream[3 * sizeof(uint32_t)]; /* its spawn, rank and descriptor */
    char bytes[LONGEST_CHARACTER];
    size_t size;
    UT_hash_handle hh;
};

static size_t announced_size(unsigned char first)
{
    return first < 0xc2 || first > 0xf4 ? 1 : first < 0xe0 ? 2 : first < 0xf0 ? 3 : 4;
}

/* Of the UTF-8 character at the start, or 0 if that is none which XML allows. */
static size_t character_size(const unsigned char *text, size_t left)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    size_t size = announced_size(*text);
    if (size == 1)
        return *text < 0x80 && (*text >= ' ' || *text == '\t' || *text == '\n' || *text == '\r');
    uint32_t code = *text & (0xffU >> (size + 1));
    for (size_t i = 1; i < size; i++) {
        if (i >= left || (text[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (text[i] & 0x3fU);
    }
    bool is_allowed = code >= least[size] && code <= 0x10ffff && (code < 0xd800 || code > 0xdfff) &&
                      code != 0xfffe && code != 0xffff;
    return is_allowed ? size : 0;
}

static void escape(const char *text, size_t size, FILE *out)
{
    for (size_t at = 0, step; at < size; at += MAX(step, 1)) {
        step = character_size((const unsigned char *)text + at, size - at);
        if (!step)
            fputs("&#xFFFD;", out);
        else if (text[at] == '&')
            fputs("&amp;", out);
        else if (text[at] == '<' || text[at] == '>')
            fputs(text[at] == '<' ? "&lt;" : "&gt;", out);
        else if (step == 1 && text[at] < ' ')
            fprintf(out, "&#%03d;", text[at]);
        else
            fwrite(text + at, 1, step, out);
    }
}

static char *elements(const char *name, const char *attributes, struct bytes text)
{
    char *xml;
    size_t size;
    FILE *out = mem_stream_open(&xml, &size);
    for (const char *at = text.data, *limit = at + text.size, *end; at < limit; at = end) {
        end = memchr(at, '\n', (size_t)(limit - at));
        end = end ? end + 1 : limit;
        fprintf(out, "<%s%s>", name, attributes);
        escape(at, (size_t)(end - at), out);
        fprintf(out, "</%s>\n", name);
    }
    mem_stream_close(out);
    return xml;
}

/* How many bytes at the end are a character that is cut short. */
static size_t unfinished(const char *text, size_t size)
{
    for (size_t back = 1; back <= size && back < LONGEST_CHARACTER; back++) {
        unsigned char byte = (unsigned char)text[size - back];
        if ((byte & 0xc0) != 0x80)
            return announced_size(byte) > back ? back : 0;
    }
    return 0;
}

static struct xml_remnant *remnant_of(struct xml_remnant **remnants, const struct speaker *speaker)
{
    uint32_t numbers[] = {speaker->spawn, speaker->rank, (uint32_t)speaker->descriptor};
    unsigned char stream[sizeof numbers];
    memcpy(stream, numbers, sizeof stream);
    struct xml_remnant *remnant;
    HASH_FIND(hh, *remnants, stream, sizeof stream, remnant);
    if (!remnant) {
        remnant = mem_array(1, sizeof *remnant);
        memcpy(remnant->stream, stream, sizeof stream);
        HASH_ADD(hh, *remnants, stream, sizeof stream, remnant);
    }
    return remnant;
}

char *xml_of_output(struct xml_remnant **remnants, const struct speaker *speaker, bool is_stamped,
                    struct bytes text)
{
    struct xml_remnant *remnant = remnant_of(remnants, speaker);
    size_t size = remnant->size + text.size;
    char *joined = mem_resize(NULL, size);
    memcpy(mempcpy(joined, remnant->bytes, remnant->size), text.data, text.size);
    remnant->size = unfinished(joined, size);
    size -= remnant->size;
    memcpy(remnant->bytes, joined + size, remnant->size);

    char *attributes =
        pattern_expand(is_stamped ? " rank=\"%r\" timestamp=\"%T\"" : " rank=\"%r\"", speaker);
    char *xml = elements(speaker->descriptor == STDOUT_FILENO ? "stdout" : "stderr", attributes,
                         (struct bytes){joined, size});
    free(attributes);
    free(joined);
    return xml;
}

char *xml_of_message(const char *lines)
{
    return elements("message", "", bytes_of(lines));
}

void xml_release(struct xml_remnant **remnants)
{
    struct xml_remnant *remnant = *remnants, *next;
    HASH_CLEAR(hh, *remnants);
    for (; remnant; remnant = next) {
        next = remnant->hh.next;
        free(remnant);
    }
}
