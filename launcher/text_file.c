#include "launcher/text_file.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "common/memory.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

enum { READ_SIZE = 64 << 10 };

static int check_text(const char *name, struct bytes content, struct error *error)
{
    if (memchr(content.data, '\0', content.size))
        return error_set(error, "%s has NUL bytes, so it is UTF-16 or not text; save it as UTF-8",
                         name);
    return 0;
}

static int check_size(const char *name, uint64_t size, struct error *error)
{
    if (size > TEXT_FILE_MAX_SIZE)
        return error_set(error, "%s is larger than the limit of %d MiB", name,
                         TEXT_FILE_MAX_SIZE >> 20);
    return 0;
}

static int parse_lines(const char *name, char *line, text_line_fn *each, void *context,
                       struct error *error)
{
    int result = 0;
    for (unsigned number = 1; *line && result == 0; number++) {
        char *end = line + strcspn(line, "\r\n");
        char *next = end + (text_starts(end, "\r\n") ? 2 : *end != '\0');
        *end = '\0';
        /* On any line, because files get joined with cat. */
        if (text_starts(line, BYTE_ORDER_MARK))
            line += strlen(BYTE_ORDER_MARK);
        if (each(context, line, error) < 0)
            result = error_prefix(error, "%s:%u", name, number);
        line = next;
    }
    return result;
}

int text_file_parse(const char *name, struct bytes content, text_line_fn *each, void *context,
                    struct error *error)
{
    if (check_text(name, content, error) < 0)
        return -1;
    char *text = mem_copy(content.data, content.size);
    int result = parse_lines(name, text, each, context, error);
    free(text);
    return result;
}

/* The caller frees the text, whether or not this succeeds. */
static int read_text(int fd, const char *path, const char *kind, char **text, struct error *error)
{
    struct stat file;
    if (fstat(fd, &file) == 0 && check_size(path, (uint64_t)file.st_size, error) < 0)
        return -1;
    for (size_t size = 0, capacity = 0;;) {
        if (size + READ_SIZE > capacity) {
            capacity = MIN(2 * size, TEXT_FILE_MAX_SIZE) + READ_SIZE;
            *text = mem_resize(*text, capacity);
        }
        ssize_t got = read(fd, *text + size, READ_SIZE);
        if (got < 0)
            return error_errno(error, "cannot read the %s %s", kind, path);
        if (!got) {
            (*text)[size] = '\0';
            return 0;
        }
        if (check_text(path, (struct bytes){*text + size, (size_t)got}, error) < 0 ||
            check_size(path, size += (size_t)got, error) < 0)
            return -1;
    }
}

int text_file_read(const char *path, const char *kind, text_line_fn *each, void *context,
                   struct error *error)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return error_errno(error, "cannot open the %s %s", kind, path);
    char *text = NULL;
    int result = read_text(fd, path, kind, &text, error);
    fd_close(&fd);
    if (result == 0)
        result = parse_lines(path, text, each, context, error);
    free(text);
    return result;
}
