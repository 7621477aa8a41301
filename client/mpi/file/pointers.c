/* Seeking and telling, for the individual and the shared file pointer. */
#include <inttypes.h>

#include "client/mpi/file/agreement.h"
#include "client/mpi/file/file.h"

int file_check_not_sequential(const struct file *file, struct error *error)
{
    if (file->mode & FILE_SEQUENTIAL)
        return error_raise(error, ERR_UNSUPPORTED_OPERATION,
                           "%s is open with MPI_MODE_SEQUENTIAL, which allows only reads and "
                           "writes at the shared file pointer",
                           file->storage.label.text);
    return 0;
}

/* Leaves the pointer alone if it fails. */
static int seek(struct file *file, int64_t *pointer, int64_t offset, int whence,
                struct error *error)
{
    int64_t base = whence == FILE_FROM_POINTER ? *pointer : 0, target;
    if (whence == FILE_FROM_END) {
        file_wait_begin(file);
        int result = storage_size(&file->storage, &base, error);
        file_wait_end(file);
        if (result < 0)
            return -1;
        base = view_end(&file->view, base);
    }
    if (__builtin_add_overflow(base, offset, &target) || target < 0)
        return error_raise(error, ERR_ARG,
                           "cannot seek by %" PRId64 " from %" PRId64
                           " in %s: that is outside the view",
                           offset, base, file->storage.label.text);
    *pointer = target;
    return 0;
}

int file_seek(struct file *file, int64_t offset, int whence, struct error *error)
{
    if (file_check_not_sequential(file, error) < 0)
        return -1;
    return seek(file, &file->pointer, offset, whence, error);
}

int file_seek_shared(struct file *file, int64_t offset, int whence, struct error *error)
{
    int64_t both = (int64_t)((uint64_t)offset * 4 + (uint64_t)whence);
    if (file_check_not_sequential(file, error) < 0 || file_drain(file, error) < 0 ||
        ranks_agree_on(file->comm, 0, both, "the place to seek to", error) < 0)
        return -1;
    int result = 0;
    if (!file->comm->rank) {
        int64_t pointer = arbiter_exchange(&file->arbiter, 0);
        result = seek(file, &pointer, offset, whence, error);
        arbiter_exchange(&file->arbiter, pointer);
        file->moved_shared_pointer = true;
    }
    return ranks_agree(file->comm, result, NULL, 0, error);
}

int file_position(const struct file *file, int64_t *offset, struct error *error)
{
    *offset = file->pointer;
    return file_check_not_sequential(file, error);
}

int file_position_shared(struct file *file, int64_t *offset, struct error *error)
{
    struct world *world = file->comm->world;
    struct ticket ticket = {0};
    /* A program may call this in a loop, while others wait for rank 0's answers. */
    if (file_check_not_sequential(file, error) < 0 || progress_poll(world, error) < 0 ||
        arbiter_add(&file->arbiter, 0, &ticket, error) < 0 ||
        (!ticket.is_answered && progress_wait_until(world, &ticket.is_answered, error) < 0))
        return -1;
    *offset = ticket.pointer;
    return 0;
}
