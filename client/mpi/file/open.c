/* Opening, closing and deleting. Rank 0 alone creates a file, before the others open it. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>

#include "client/mpi/core/errhandler.h"
#include "client/mpi/core/world.h"
#include "client/mpi/file/agreement.h"
#include "client/mpi/file/file.h"

static void destroy(struct object *object)
{
    struct file *file = (struct file *)object;
    storage_destroy(&file->storage);
    view_release(&file->view);
    free(file->aggregators);
    free(file->doomed_path);
    if (file->comm)
        file->comm->owner = NULL;
    object_drop(file->comm);
}

static int check_mode(int mode, const char *path, struct error *error)
{
    const char *fault = NULL;
    if (__builtin_popcount(mode & (FILE_READ_ONLY | FILE_READ_WRITE | FILE_WRITE_ONLY)) != 1)
        fault = "needs exactly one of MPI_MODE_RDONLY, MPI_MODE_RDWR and MPI_MODE_WRONLY";
    else if (mode & FILE_READ_ONLY && mode & (FILE_CREATE | FILE_EXCLUSIVE))
        fault = "cannot have MPI_MODE_CREATE or MPI_MODE_EXCL with MPI_MODE_RDONLY";
    else if (mode & FILE_READ_WRITE && mode & FILE_SEQUENTIAL)
        fault = "cannot have MPI_MODE_SEQUENTIAL with MPI_MODE_RDWR";
    return fault ? error_raise(error, ERR_AMODE, "cannot open %s: the mode %s", path, fault) : 0;
}

/* The program may have changed its directory by the time it closes the file. */
static int doom(struct file *file, struct error *error)
{
    const char *path = file->storage.path;
    char *folder = NULL;
    if (*path != '/' && !(folder = getcwd(NULL, 0)))
        return error_raise(error, ERR_IO,
                           "cannot find the folder of %s, to delete it on close: %s; give an "
                           "absolute path",
                           file->storage.label.text, strerror(errno));
    int length =
        asprintf(&file->doomed_path, "%s%s%s", folder ? folder : "", folder ? "/" : "", path);
    free(folder);
    if (length >= 0)
        return 0;
    file->doomed_path = NULL;
    return error_raise(error, ERR_NO_MEM, "no memory to open %s", file->storage.label.text);
}

static int open_here(struct file *file, const struct info *info, struct error *error)
{
    int mode = file->mode, rank = file->comm->rank;
    int flags = mode & FILE_READ_ONLY ? O_RDONLY : mode & FILE_WRITE_ONLY ? O_WRONLY : O_RDWR;
    /* The others ask to create it too, since an NFS client may remember that it was missing. */
    if (mode & FILE_CREATE)
        flags |= O_CREAT | (!rank && mode & FILE_EXCLUSIVE ? O_EXCL : 0);
    file_wait_begin(file);
    int result = storage_open(&file->storage, flags, file_hints_permissions(info), error);
    file_wait_end(file);
    if (result < 0)
        return -1;
    return !rank && mode & FILE_DELETE_ON_CLOSE ? doom(file, error) : 0;
}

static int open_everywhere(struct file *file, const struct info *info, struct error *error)
{
    struct comm *comm = file->comm;
    struct storage *storage = &file->storage;
    bool is_first = !comm->rank && file->mode & FILE_CREATE;
    if (file->mode & FILE_CREATE &&
        ranks_agree(comm, is_first ? open_here(file, info, error) : 0, NULL, 0, error) < 0)
        return -1;
    int result = is_first ? 0 : open_here(file, info, error);

    enum { END, NEEDS_LOCKS, LACKS_SERVER_LOCKS, LACKS_MEMORY, FACTS };
    int64_t facts[FACTS] = {0};
    if (result == 0 && !comm->rank && file->mode & FILE_APPEND)
        result = storage_size(storage, &facts[END], error);
    facts[NEEDS_LOCKS] = storage->needs_locks;
    facts[LACKS_SERVER_LOCKS] = storage->needs_locks && !storage->has_server_locks;
    facts[LACKS_MEMORY] = !arbiter_open(&file->arbiter, comm);
    if (ranks_agree(comm, result, facts, FACTS, error) < 0)
        return -1;

    /* A rank on the server itself sees a local file system, but must lock like the others. */
    storage->needs_locks = facts[NEEDS_LOCKS];
    storage->has_server_locks = facts[NEEDS_LOCKS] && !facts[LACKS_SERVER_LOCKS];
    if (facts[LACKS_MEMORY])
        arbiter_unshare(&file->arbiter);
    file->pointer = facts[END];
    file->moved_shared_pointer = facts[END];
    if (!comm->rank)
        arbiter_exchange(&file->arbiter, facts[END]);
    /* This also keeps the others from the shared pointer until it is set. */
    return file_set_info(file, info, error);
}

struct file *file_open(struct comm *comm, const char *name, int mode, const struct info *info,
                       struct error *error)
{
    if (comm_is_inter(comm)) {
        error_format_code(error, ERR_COMM, "cannot open %s on an intercommunicator", name);
        return NULL;
    }
    struct file *file = object_create(OBJECT_FILE, sizeof *file, destroy, error);
    if (!file)
        return NULL;
    file->mode = mode;
    file->view = view_of_bytes();
    errhandler_inherit(&file->object, &comm->world->no_file);
    int result = storage_init(&file->storage, name, error);
    if (result == 0)
        result = check_mode(mode, file->storage.label.text, error);
    if ((file->comm = comm_dup_private(comm, error)))
        file->comm->owner = &file->object;
    if (file->comm &&
        ranks_agree_on(file->comm, result, mode, "the mode of the file", error) == 0 &&
        (file->aggregators = file_hints_preset(&file->hints, file->comm, error)) &&
        open_everywhere(file, info, error) == 0)
        return file;
    arbiter_close(&file->arbiter);
    object_drop(file);
    return NULL;
}

static int close_here(struct file *file, struct error *error)
{
    if (!(file->mode & FILE_DELETE_ON_CLOSE) && storage_flush(&file->storage, error) < 0) {
        fd_close(&file->storage.fd);
        return -1;
    }
    return storage_close(&file->storage, error);
}

int file_close(struct file *file, struct error *error)
{
    if (file_drain(file, error) < 0)
        return -1;
    file_wait_begin(file);
    int result = close_here(file, error);
    file_wait_end(file);
    if (file->split && result == 0)
        result = error_raise(error, ERR_IO, "%s was closed before its split collective was ended",
                             file->storage.label.text);
    object_drop(file->split);
    file->split = NULL;
    result = ranks_agree(file->comm, result, NULL, 0, error);
    arbiter_close(&file->arbiter);
    if (!(file->mode & FILE_DELETE_ON_CLOSE) || (result < 0 && !error->code))
        return result;

    /* All have closed it by now, so NFS leaves no hidden copy. It may be gone already. */
    struct error fault;
    if (file->doomed_path && storage_delete(file->doomed_path, &fault) < 0 &&
        fault.code != ERR_NO_SUCH_FILE && result == 0) {
        *error = fault;
        result = -1;
    }
    return ranks_agree(file->comm, result, NULL, 0, error);
}

int file_delete(const char *name, struct error *error)
{
    return storage_delete(storage_path_of(name), error);
}
