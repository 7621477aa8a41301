/* A view is its filetype, tiled over the file. It is never flattened: a cursor seeks to a position,
 * and the way back from an offset is a binary search. */
#include "client/mpi/file/view.h"

#include <inttypes.h>

struct view view_of_bytes(void)
{
    const struct datatype *byte = &predefined_types[TYPE_BYTE];
    return (struct view){0, byte, byte, datarep_native(), byte, 1, false};
}

/* The class of these faults is ERR_IO, since that is what programs know from ROMIO. */
static int check_order(const struct datatype *type, const char *role, bool is_writable,
                       bool *overlaps, struct error *error)
{
    *overlaps = false;
    if (type->size && type->true_lower < 0)
        return error_raise(error, ERR_IO, "the %s has the negative displacement %td", role,
                           type->true_lower);
    if (type->is_ascending)
        return 0;
    struct cursor cursor;
    cursor_start_by_element(&cursor, (struct data){0, 1, type}, 0);
    uintptr_t last = 0, end = 0;
    for (struct run run; cursor_next(&cursor, SIZE_MAX, &run);) {
        if (run.address < end && is_writable)
            return error_raise(error, ERR_IO,
                               "the %s goes back to displacement %" PRIuPTR
                               "; in a file that can be written, its parts must be in order and "
                               "must not overlap",
                               role, run.address);
        if (run.address < last)
            return error_raise(error, ERR_IO,
                               "the %s has displacement %" PRIuPTR " after %" PRIuPTR
                               "; its parts must be in order",
                               role, run.address, last);
        *overlaps |= run.address < end;
        last = run.address;
        end = MAX(end, run.address + run.size);
    }
    return 0;
}

static int check_types(struct view *view, const struct datatype *etype, bool is_writable,
                       struct error *error)
{
    if (check_order(etype, "etype", is_writable, &view->overlaps, error) < 0 ||
        check_order(view->tile, "filetype", is_writable, &view->overlaps, error) < 0)
        return -1;
    if (view->tile->size && (!etype->size || view->tile->size % etype->size))
        return error_raise(error, ERR_ARG,
                           "the filetype has %zu bytes, which is no multiple of the etype's %zu",
                           view->tile->size, etype->size);
    view->etype_size = (int64_t)MAX(etype->size, 1);
    return 0;
}

int view_make(struct view *view, int64_t displacement, const struct datatype *etype,
              const struct datatype *filetype, const struct datarep *datarep, bool is_writable,
              struct error *error)
{
    if (displacement < 0)
        return error_raise(error, ERR_ARG, "the displacement %" PRId64 " is negative",
                           displacement);
    if (!etype->is_committed || !filetype->is_committed)
        return error_raise(error, ERR_TYPE, "the %s is not committed; call MPI_Type_commit first",
                           etype->is_committed ? "filetype" : "etype");
    *view = (struct view){displacement, object_hold(etype), object_hold(filetype), datarep};
    const struct datatype *unit = datarep_layout(datarep, etype, error);
    view->tile = unit ? datarep_layout(datarep, filetype, error) : NULL;
    int result = view->tile ? check_types(view, unit, is_writable, error) : -1;
    object_drop(unit);
    if (result < 0)
        view_release(view);
    return result;
}

void view_release(struct view *view)
{
    object_drop(view->etype);
    object_drop(view->filetype);
    object_drop(view->tile);
    *view = (struct view){0};
}

static size_t tiles_before(const struct view *view, size_t end)
{
    return end / view->tile->size + (end % view->tile->size != 0);
}

static bool fits(const struct view *view, int64_t etypes, size_t size, size_t *position)
{
    const struct datatype *tile = view->tile;
    int64_t start, end, last_tile, high;
    if (etypes < 0 || __builtin_mul_overflow(etypes, view->etype_size, &start) ||
        __builtin_add_overflow(start, size, &end))
        return false;
    *position = (size_t)start;
    if (!size || !tile->size)
        return true;
    size_t tiles = tiles_before(view, (size_t)end);
    return tiles <= INT64_MAX / tile->size &&
           !__builtin_mul_overflow(tiles - 1, tile->extent, &last_tile) &&
           !__builtin_add_overflow(last_tile, view->displacement, &last_tile) &&
           !__builtin_add_overflow(MAX(last_tile, view->displacement),
                                   tile->true_lower + tile->true_extent, &high) &&
           last_tile + tile->true_lower >= 0;
}

int view_locate(const struct view *view, int64_t etypes, size_t size, size_t *position,
                struct error *error)
{
    if (fits(view, etypes, size, position))
        return 0;
    if (etypes < 0)
        return error_raise(error, ERR_ARG, "the offset %" PRId64 " is negative", etypes);
    return error_raise(error, ERR_ARG,
                       "%zu bytes at offset %" PRId64 " of the view are outside any possible file",
                       size, etypes);
}

int view_byte_offset(const struct view *view, int64_t etypes, int64_t *offset, struct error *error)
{
    size_t position;
    if (view_locate(view, etypes, 1, &position, error) < 0)
        return -1;
    *offset = view->tile->size ? view_offset(view, position) : view->displacement;
    return 0;
}

int64_t view_end(const struct view *view, int64_t file_size)
{
    if (!view->tile->size)
        return 0;
    /* Tiles that do not move on never reach the end, so only the first counts. */
    int64_t low = 0, high = view->tile->extent > 0 ? INT64_MAX : (int64_t)view->tile->size;
    for (high /= view->etype_size; low < high;) {
        int64_t middle = low + (high - low) / 2;
        size_t position;
        if (fits(view, middle, 1, &position) && view_offset(view, position) < file_size)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void view_walk(const struct view *view, struct cursor *cursor, size_t position, size_t end)
{
    struct data tiles = {(uintptr_t)view->displacement, tiles_before(view, end), view->tile};
    cursor_start(cursor, tiles, position);
}

int64_t view_offset(const struct view *view, size_t position)
{
    if (view->tile->is_contiguous)
        return view->displacement + view->tile->true_lower + (int64_t)position;
    struct cursor cursor;
    struct run run = {0};
    view_walk(view, &cursor, position, position + 1);
    cursor_next(&cursor, 1, &run);
    return (int64_t)run.address;
}

bool view_ascends(const struct view *view, size_t position, size_t end)
{
    return !view->overlaps && (view->tile->extent >= view->tile->true_extent ||
                               position / view->tile->size + 1 >= tiles_before(view, end));
}

size_t view_find(const struct view *view, size_t position, size_t end, int64_t offset)
{
    while (position < end) {
        size_t middle = position + (end - position) / 2;
        if (view_offset(view, middle) < offset)
            position = middle + 1;
        else
            end = middle;
    }
    return position;
}
