/* File views. A position counts the bytes that a view shows, and an offset those of the file. */
#ifndef PANDO_CLIENT_MPI_FILE_VIEW_H
#define PANDO_CLIENT_MPI_FILE_VIEW_H

#include "client/mpi/datatype/cursor.h"
#include "client/mpi/file/datarep.h"

struct view {
    int64_t displacement;
    const struct datatype *etype, *filetype; /* held */
    const struct datarep *datarep;
    const struct datatype *tile; /* held: the filetype as it lies in the file */
    int64_t etype_size;          /* in the file; at least 1 */
    bool overlaps;               /* a tile shows some byte twice */
};

/* The whole file, as bytes. */
struct view view_of_bytes(void);
int view_make(struct view *view, int64_t displacement, const struct datatype *etype,
              const struct datatype *filetype, const struct datarep *datarep, bool is_writable,
              struct error *error);
/* Accepts one that is zeroed. */
void view_release(struct view *view);

/* The position of an etype, if all `size` bytes from there have offsets that a file can have. */
int view_locate(const struct view *view, int64_t etypes, size_t size, size_t *position,
                struct error *error);
int view_byte_offset(const struct view *view, int64_t etypes, int64_t *offset, struct error *error);
/* The first etype that starts at or after the end of a file of this size. */
int64_t view_end(const struct view *view, int64_t file_size);

/* The rest takes only positions that view_locate has passed, in a view that shows something. */

/* The cursor's addresses are offsets. It may be moved as far as `end`. */
void view_walk(const struct view *view, struct cursor *cursor, size_t position, size_t end);
int64_t view_offset(const struct view *view, size_t position);
/* Whether offsets rise all the way from one position to the other. */
bool view_ascends(const struct view *view, size_t position, size_t end);
/* In a range that ascends: the first position whose offset is at least that, or else `end`. */
size_t view_find(const struct view *view, size_t position, size_t end, int64_t offset);

#endif
