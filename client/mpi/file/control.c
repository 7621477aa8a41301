/* The collectives that change a file's size, hints, view and mode of consistency. Each first waits
 * for this rank's operations, which use the same communicator. */
#include <inttypes.h>

#include "client/mpi/datatype/constructors.h"
#include "client/mpi/file/agreement.h"
#include "client/mpi/file/file.h"

typedef int resize_fn(struct storage *storage, int64_t size, struct error *error);

/* Rank 0 does it, after all have arrived and before any leaves. */
static int resize(struct file *file, resize_fn *change, int64_t size, struct error *error)
{
    if (file_check_writable(file, error) < 0 || file_check_not_sequential(file, error) < 0 ||
        file_drain(file, error) < 0)
        return -1;
    int result = size < 0 ? error_raise(error, ERR_ARG, "the size %" PRId64 " for %s is negative",
                                        size, file->storage.label.text)
                          : 0;
    if (ranks_agree_on(file->comm, result, size, "the file's size", error) < 0)
        return -1;
    file_wait_begin(file);
    result = file->comm->rank ? 0 : change(&file->storage, size, error);
    file_wait_end(file);
    return ranks_agree(file->comm, result, NULL, 0, error);
}

int file_size(struct file *file, int64_t *size, struct error *error)
{
    /* A program may wait in this way for a write that needs this rank's answer. */
    if (progress_poll(file->comm->world, error) < 0)
        return -1;
    file_wait_begin(file);
    int result = storage_size(&file->storage, size, error);
    file_wait_end(file);
    return result;
}

int file_set_size(struct file *file, int64_t size, struct error *error)
{
    return resize(file, storage_resize, size, error);
}

int file_preallocate(struct file *file, int64_t size, struct error *error)
{
    return resize(file, storage_preallocate, size, error);
}

int file_sync(struct file *file, struct error *error)
{
    if (file_drain(file, error) < 0)
        return -1;
    file_wait_begin(file);
    int result = storage_flush(&file->storage, error);
    file_wait_end(file);
    if (ranks_agree(file->comm, result, NULL, 0, error) < 0)
        return -1;
    storage_refresh(&file->storage);
    return 0;
}

/* Some file systems refuse locks, and some grant them but tell no other host. So locks are trusted
 * only if every rank can see one of rank 0's. */
static int choose_exclusion(struct file *file, struct error *error)
{
    struct comm *comm = file->comm;
    bool has_set = !comm->rank && storage_set_probe(&file->storage, comm->context);
    int result = collective_barrier(comm, BLOCKING, error);
    int64_t is_blind = comm->rank ? !storage_sees_probe(&file->storage, comm->context) : !has_set;
    result = ranks_agree(comm, result, &is_blind, 1, error);
    file->exclusion = is_blind ? EXCLUDE_BY_TOKEN : EXCLUDE_BY_LOCKS;
    return ranks_agree(comm, storage_unlock(&file->storage, has_set, result, error), NULL, 0,
                       error);
}

int file_set_atomicity(struct file *file, bool is_atomic, struct error *error)
{
    if (file_drain(file, error) < 0 ||
        ranks_agree_on(file->comm, 0, is_atomic, "the flag for atomic mode", error) < 0)
        return -1;
    file->is_atomic = is_atomic;
    file->exclusion = EXCLUDE_NOTHING;
    return is_atomic && !(file->mode & FILE_READ_ONLY) ? choose_exclusion(file, error) : 0;
}

/* As ranks_agree, for the hints and one more number. */
static int agree_on_hints(struct file *file, int result, const struct info *info, int64_t *number,
                          struct error *error)
{
    struct file_hints hints = file->hints;
    file_hints_read(&hints, info, file->comm->size);
    int64_t numbers[] = {hints.block_size, hints.aggregators, hints.sieve_writes == CHOICE_ENABLE,
                         *number};
    if (ranks_agree(file->comm, result, numbers, COUNT_OF(numbers), error) < 0)
        return -1;
    hints.block_size = numbers[0];
    hints.aggregators = numbers[1];
    /* If one rank sieves, all must lock. */
    if (numbers[2])
        hints.sieve_writes = CHOICE_ENABLE;
    *number = numbers[3];
    file->hints = hints;
    return 0;
}

int file_set_info(struct file *file, const struct info *info, struct error *error)
{
    if (file_drain(file, error) < 0)
        return -1;
    return agree_on_hints(file, 0, info, &(int64_t){0}, error);
}

struct info *file_info(const struct file *file, size_t longest, struct error *error)
{
    const char *path = file->storage.path;
    struct info *info = info_create(error);
    if (info && file_hints_describe(&file->hints, info, error) == 0 &&
        (strlen(path) > longest || info_set(info, "filename", path, error) == 0) &&
        info_set(info, "mpi_memory_alloc_kinds", "mpi,system", error) == 0)
        return info;
    object_drop(info);
    return NULL;
}

static int check_displacement(const struct file *file, bool at_shared_pointer, struct error *error)
{
    if (at_shared_pointer == !!(file->mode & FILE_SEQUENTIAL))
        return 0;
    return error_raise(error, ERR_ARG,
                       "the displacement must be MPI_DISPLACEMENT_CURRENT if, and only if, the "
                       "file is open with MPI_MODE_SEQUENTIAL");
}

/* Sets it to 0, and tells every rank where it was. */
static int reset_shared_pointer(struct file *file, int64_t *pointer, struct error *error)
{
    *pointer = file->comm->rank ? 0 : arbiter_exchange(&file->arbiter, 0);
    file->moved_shared_pointer = false;
    return ranks_agree(file->comm, 0, pointer, 1, error);
}

int file_set_view(struct file *file, int64_t displacement, bool at_shared_pointer,
                  const struct datatype *etype, const struct datatype *filetype,
                  const char *datarep, const struct info *info, struct error *error)
{
    if (file_drain(file, error) < 0)
        return -1;
    struct view view = {0};
    const struct datarep *found = datarep_find(file->comm->world, datarep, error);
    int result = 0;
    if (!found || check_displacement(file, at_shared_pointer, error) < 0 ||
        view_make(&view, at_shared_pointer ? 0 : displacement, etype, filetype, found,
                  !(file->mode & FILE_READ_ONLY), error) < 0)
        result = error_prefix(error, "cannot set the view of %s", file->storage.label.text);

    int64_t has_moved = file->moved_shared_pointer, pointer = 0;
    if (agree_on_hints(file, result, info, &has_moved, error) < 0 ||
        (has_moved && reset_shared_pointer(file, &pointer, error) < 0) ||
        (at_shared_pointer &&
         view_byte_offset(&file->view, pointer, &view.displacement, error) < 0)) {
        view_release(&view);
        return -1;
    }
    view_release(&file->view);
    file->view = view;
    file->pointer = 0;
    return 0;
}

const struct datatype *file_view_type(const struct datatype *type, struct error *error)
{
    return datatype_basic(type) == type ? object_hold(type) : datatype_copy(type, error);
}

int file_type_extent(const struct file *file, const struct datatype *type, ptrdiff_t *extent,
                     struct error *error)
{
    const struct datatype *layout = datarep_layout(file->view.datarep, type, error);
    if (!layout)
        return -1;
    *extent = layout->extent;
    object_drop(layout);
    return 0;
}
