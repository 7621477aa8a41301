/* A place in data, from which a walk goes on in the order of the type map. A cursor cannot fail and
 * owns nothing, not even the datatype, so it may be copied or abandoned. It touches memory only to
 * pack and unpack, so its addresses may as well be offsets in a file or a window. */
#ifndef PANDO_CLIENT_MPI_DATATYPE_CURSOR_H
#define PANDO_CLIENT_MPI_DATATYPE_CURSOR_H

#include "client/mpi/datatype/data.h"

enum { CURSOR_FRAMES = 8 };

struct cursor {
    struct data data;
    size_t position; /* in packed bytes */

    /* The rest is private. */
    bool by_element;
    /* Equal blocks at a stride. `done` bytes of the first are behind the cursor. */
    struct cursor_blocks {
        uintptr_t address;
        size_t size, count, done;
        ptrdiff_t stride;
        const struct datatype *type;
    } blocks;
    /* A ring of the innermost types that the cursor is in. */
    unsigned top, depth;
    struct cursor_frame {
        const struct datatype *type;
        uintptr_t base; /* of the current repeat */
        size_t more, repeat,
            next; /* instances after this one, and the repeat and next part in it */
    } frames[CURSOR_FRAMES];
};

struct run {
    uintptr_t address;
    size_t size;
    const struct datatype *element; /* NULL unless the cursor goes by element */
};

/* `position` is at most the data's size, which is at most PTRDIFF_MAX. */
void cursor_start(struct cursor *cursor, struct data data, size_t position);
/* The same for a cursor each of whose runs has one named type. Pairs are taken apart. */
void cursor_start_by_element(struct cursor *cursor, struct data data, size_t position);

static inline size_t cursor_left(const struct cursor *cursor)
{
    return data_size(cursor->data) - cursor->position;
}

/* These move over `size` bytes, which must be left. */
void cursor_pack(struct cursor *cursor, void *bytes, size_t size);
void cursor_unpack(struct cursor *cursor, const void *bytes, size_t size);
void cursor_copy(struct cursor *to, struct cursor *from, size_t size);
void cursor_skip(struct cursor *cursor, size_t size);

/* Moves over the longest run of adjacent bytes, up to `most`. False at the end, or if that is 0. */
bool cursor_next(struct cursor *cursor, size_t most, struct run *run);
/* The type of the next element, for a cursor that goes by element. NULL at the end. */
const struct datatype *cursor_element(struct cursor *cursor);

#endif
