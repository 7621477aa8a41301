#include "launcher/result_file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "common/basics.h"

int result_file_check(const char *path, struct error *error)
{
    struct stat file;
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, DEFFILEMODE);
    bool is_writable = fd >= 0
                           ? unlink(path) == 0
                           : errno == EEXIST && stat(path, &file) == 0 && access(path, W_OK) == 0;
    if (is_writable && fd < 0 && S_ISDIR(file.st_mode)) {
        is_writable = false;
        errno = EISDIR;
    }
    fd_close(&fd);
    return is_writable ? 0 : error_errno(error, "cannot write %s", path);
}

static bool is_open_as(const char *path, FILE *stream)
{
    struct stat named, open;
    return stat(path, &named) == 0 && fstat(fileno(stream), &open) == 0 &&
           named.st_dev == open.st_dev && named.st_ino == open.st_ino;
}

int result_file_write(const char *path, result_print_fn *print, const void *result,
                      struct error *error)
{
    FILE *standard = is_open_as(path, stdout) ? stdout : is_open_as(path, stderr) ? stderr : NULL;
    FILE *out = standard ? standard : fopen(path, "we");
    if (out)
        print(result, out);
    bool is_written = out && !ferror(out);
    if (out && (standard ? fflush(out) : fclose(out)) != 0)
        is_written = false;
    return is_written ? 0 : error_errno(error, "cannot write %s", path);
}
