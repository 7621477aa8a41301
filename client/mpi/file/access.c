/* Independent access. Data that cannot be used in place goes through a buffer of bounded size, and
 * the view is walked a batch of pieces at a time. */
#include "client/mpi/file/access.h"

#include <stdlib.h>

#include "client/mpi/file/pieces.h"

enum { BUFFER_SIZE = 1 << 20 };

void access_fail(struct access *access, const struct error *fault)
{
    if (access->fault.code)
        return;
    access->fault = *fault;
    if (!fault->code)
        access->fault.code = ERR_IO;
}

/* Returns how many bytes it moved, which is less than `size` at the end of the file. */
static ssize_t move_pieces(const struct access *access, struct pieces pieces, char *bytes,
                           size_t size, struct error *error)
{
    struct storage *storage = &access->file->storage;
    const struct file_hints *hints = &access->file->hints;
    if (!access->is_write)
        return pieces_read(storage, pieces, bytes, hints->sieve_reads != CHOICE_DISABLE, error);
    bool may_sieve = hints->sieve_writes == CHOICE_ENABLE ||
                     (hints->sieve_writes == CHOICE_AUTOMATIC && storage->has_server_locks &&
                      !access->is_collective);
    return pieces_write(storage, pieces, bytes, may_sieve, error) < 0 ? -1 : (ssize_t)size;
}

/* The same for the next `size` bytes of the view. */
static ssize_t move_bytes(const struct access *access, char *bytes, size_t size,
                          struct error *error)
{
    const struct view *view = &access->file->view;
    if (view->tile->is_contiguous) {
        struct piece whole = {view_offset(view, access->next), size};
        return move_pieces(access, (struct pieces){&whole, 1}, bytes, size, error);
    }
    struct piece *list = malloc(MIN(size, PIECES_AT_ONCE) * sizeof *list);
    if (!list)
        return error_raise(error, ERR_NO_MEM, "no memory to access %s",
                           access->file->storage.label.text);
    struct cursor cursor;
    view_walk(view, &cursor, access->next, access->next + size);
    size_t done = 0, batch = 0;
    ssize_t moved = 0;
    while (done < size && moved == (ssize_t)batch) {
        size_t count = 0;
        batch = 0;
        for (struct run run;
             count < PIECES_AT_ONCE && cursor_next(&cursor, size - done - batch, &run);
             batch += run.size)
            list[count++] = (struct piece){(int64_t)run.address, run.size};
        moved = move_pieces(access, (struct pieces){list, count}, bytes + done, batch, error);
        done += (size_t)moved;
    }
    free(list);
    return moved < 0 ? -1 : (ssize_t)done;
}

static int lock_for_atomicity(const struct access *access, struct error *error)
{
    struct file *file = access->file;
    if (file->exclusion != EXCLUDE_BY_LOCKS)
        return 0;
    int64_t offset = 0, size = 0;
    if (view_ascends(&file->view, access->next, access->end)) {
        offset = view_offset(&file->view, access->next);
        size = view_offset(&file->view, access->end - 1) + 1 - offset;
    }
    int locked = storage_lock(&file->storage, offset, size, access->is_write, error);
    if (locked)
        return locked;
    return error_raise(error, ERR_IO,
                       "cannot lock %s for an atomic access: its file system has stopped granting "
                       "locks; call MPI_File_set_atomicity again to do without them",
                       file->storage.label.text);
}

/* Moves `room` bytes at a time by way of the buffer, or without one all in place. A lock is taken
 * as late and released as early as can be. */
static int move_all(struct access *access, char *buffer, size_t room, struct error *error)
{
    struct payload *payload = &access->payload;
    int locked = 0, result = 0;
    while (result == 0 && access->next < access->end) {
        size_t size = MIN(room, access->end - access->next), at = access->next - access->start;
        char *bytes = buffer ? buffer : payload_in_place(payload) + at;
        ssize_t moved = -1;
        if ((!buffer || !access->is_write || payload_get(payload, at, bytes, size, error) == 0) &&
            (locked || (locked = lock_for_atomicity(access, error)) >= 0))
            moved = move_bytes(access, bytes, size, error);
        if (moved < 0)
            return storage_unlock(&access->file->storage, locked, -1, error);
        access->next += (size_t)moved;
        if ((size_t)moved < size || access->next == access->end) {
            access->end = access->next;
            result = storage_unlock(&access->file->storage, locked, 0, error);
            locked = 0;
        }
        if (result == 0 && buffer && !access->is_write)
            result = payload_put(payload, at, bytes, (size_t)moved, error);
    }
    return storage_unlock(&access->file->storage, locked, result, error);
}

void access_directly(struct access *access)
{
    if (!access_has_more(access))
        return;
    const struct datarep *datarep = access->payload.datarep;
    bool is_in_place = payload_in_place(&access->payload);
    /* Other threads run during the program's conversions, so those must not happen under a lock. */
    bool is_whole = is_in_place || (access->file->is_atomic && datarep && datarep->registered);
    size_t room = MIN(access->end - access->next, is_whole ? SIZE_MAX : BUFFER_SIZE);
    char *buffer = is_in_place ? NULL : malloc(room);
    struct error fault;
    int result = is_in_place || buffer ? move_all(access, buffer, room, &fault)
                                       : error_raise(&fault, ERR_NO_MEM, "no memory to access %s",
                                                     access->file->storage.label.text);
    if (result < 0)
        access_fail(access, &fault);
    free(buffer);
}
