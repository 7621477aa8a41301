/* The blocking, nonblocking and split forms of an operation. What is checked here is the same on
 * all ranks, so a collective can fail without telling the others. */
#include "client/mpi/file/file.h"

int file_check_writable(const struct file *file, struct error *error)
{
    if (file->mode & FILE_READ_ONLY)
        return error_raise(error, ERR_READ_ONLY,
                           "cannot change %s: it is open with MPI_MODE_RDONLY",
                           file->storage.label.text);
    return 0;
}

static int check_mode(const struct file *file, int how, struct error *error)
{
    if (!(how & FILE_SHARED) && file_check_not_sequential(file, error) < 0)
        return -1;
    if (how & FILE_WRITE)
        return file_check_writable(file, error);
    if (file->mode & FILE_WRITE_ONLY)
        return error_raise(error, ERR_ACCESS, "cannot read %s: it is open with MPI_MODE_WRONLY",
                           file->storage.label.text);
    return 0;
}

/* Takes over the reference. */
static int await(struct request *request, struct status *status, struct error *error)
{
    int result = request_await(request, status, error);
    object_drop(request);
    return result;
}

int file_access(struct file *file, int how, int64_t offset, struct data data, struct status *status,
                struct error *error)
{
    if (check_mode(file, how, error) < 0)
        return -1;
    bool is_refused;
    struct request *request = file_operation_start(file, how, offset, data, &is_refused, error);
    if (!request)
        return -1;
    /* The wait may be over without a look at the channel, where others ask for rank 0's answers. */
    if (!file->comm->rank && file->comm->size > 1 && progress_poll(request->world, error) < 0) {
        object_drop(request);
        return -1;
    }
    return await(request, status, error);
}

struct request *file_start(struct file *file, int how, int64_t offset, struct data data,
                           struct error *error)
{
    if (check_mode(file, how, error) < 0)
        return NULL;
    bool is_refused;
    struct request *request = file_operation_start(file, how, offset, data, &is_refused, error);
    if (!request || (progress_poll(request->world, error) == 0 && !is_refused))
        return request;
    object_drop(request);
    return NULL;
}

int file_begin(struct file *file, int how, int64_t offset, struct data data, struct error *error)
{
    if (file->split)
        return error_raise(error, ERR_IO,
                           "%s has a split collective under way; end that before beginning another",
                           file->storage.label.text);
    file->split_how = how;
    file->split = file_start(file, how, offset, data, error);
    return file->split ? 0 : -1;
}

int file_end(struct file *file, int how, struct status *status, struct error *error)
{
    struct request *request = file->split;
    if (!request || file->split_how != how)
        return error_raise(error, ERR_IO,
                           "%s has no split collective of this kind to end; call the _begin "
                           "function of the same name first",
                           file->storage.label.text);
    file->split = NULL;
    return await(request, status, error);
}
