/* The CPUs that a rank file gives each rank. A daemon looks up its own ranks and reads no others.
 * It is all inline, since the binding module uses it too. */
#ifndef PANDO_COMMON_WIRE_RANK_CPUS_H
#define PANDO_COMMON_WIRE_RANK_CPUS_H

#include <endian.h>
#include <stdlib.h>

#include "common/wire/record.h"

/* Little-endian. */
struct rank_cpus_row {
    uint32_t line, text_offset;
};

struct rank_cpus {
    const char *file;
    bool is_physical;   /* the numbers are the kernel's, not hwloc's logical ones */
    struct bytes table; /* a row for each rank; empty without a rank file */
    struct bytes texts; /* each ends with a NUL, and is a series of `[P-P:]C-C,` */
};

RECORD(rank_cpus)
{
    codec_text(codec, &self->file);
    codec_flag(codec, &self->is_physical);
    codec_bytes(codec, &self->table);
    codec_bytes(codec, &self->texts);
    codec_require(codec, !self->texts.size || !self->texts.data[self->texts.size - 1]);
}

/* The text is empty where the file gives the rank no CPUs. */
static inline const char *rank_cpus_of(const struct rank_cpus *cpus, uint32_t rank, uint32_t *line)
{
    struct rank_cpus_row row = {0, UINT32_MAX};
    if (rank < cpus->table.size / sizeof row)
        memcpy(&row, cpus->table.data + (size_t)rank * sizeof row, sizeof row);
    *line = le32toh(row.line);
    return le32toh(row.text_offset) < cpus->texts.size ? cpus->texts.data + le32toh(row.text_offset)
                                                       : "";
}

/* The last of a range that was written `*`. */
enum { CPU_SPAN_ALL = INT32_MAX };

/* Cores of the host, or of each of some packages. */
struct cpu_span {
    bool has_package;
    uint32_t first_package, last_package;
    uint32_t first, last;
};

/* Returns the character that has ended the range. */
static inline char cpu_span_range(const char **text, uint32_t *first, uint32_t *last)
{
    char *end;
    *first = *last = (uint32_t)strtoul(*text, &end, 10);
    if (*end == '-')
        *last = (uint32_t)strtoul(end + 1, &end, 10);
    *text = end + (*end != '\0');
    return *end;
}

/* Takes the next span off a rank's text, whose CPUs are those of all its spans. */
static inline bool cpu_span_next(const char **text, struct cpu_span *span)
{
    if (!**text)
        return false;
    *span = (struct cpu_span){0};
    if (cpu_span_range(text, &span->first, &span->last) == ':') {
        *span = (struct cpu_span){true, span->first, span->last};
        cpu_span_range(text, &span->first, &span->last);
    }
    return true;
}

#endif
