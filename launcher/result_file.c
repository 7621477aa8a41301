#include "launcher/result_file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "common/basics.h"

int result_file_open(struct result_file *file, const char *path, struct error *error)
{
    *file = (struct result_file){path, .is_new = access(path, F_OK) < 0};
    int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, DEFFILEMODE);
    if (fd >= 0 && (file->stream = fdopen(fd, "w")))
        return 0;
    error_format_errno(error, "cannot write %s", path);
    fd_close(&fd);
    return -1;
}

int result_file_finish(struct result_file *file, struct error *error)
{
    FILE *stream = file->stream;
    struct stat kind;
    bool is_written = fflush(stream) == 0 && !ferror(stream) && fstat(fileno(stream), &kind) == 0 &&
                      (!S_ISREG(kind.st_mode) || ftruncate(fileno(stream), ftell(stream)) == 0);
    file->stream = NULL;
    return fclose(stream) == 0 && is_written ? 0
                                             : error_errno(error, "cannot write %s", file->path);
}

void result_file_abandon(struct result_file *file)
{
    if (!file->stream)
        return;
    (void)fclose(file->stream); /* nothing was written */
    file->stream = NULL;
    if (file->is_new)
        (void)unlink(file->path); /* at worst, an empty file stays */
}
