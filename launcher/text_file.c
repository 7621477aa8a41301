#include "launcher/text_file.h"

#include <fcntl.h>
#include <stdlib.h>

#include "common/memory.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

int text_file_parse(const char *name, struct bytes content, text_line_fn *each, void *context,
                    struct error *error)
{
    if (memchr(content.data, '\0', content.size))
        return error_set(error, "%s has NUL bytes, so it is UTF-16 or not text; save it as UTF-8",
                         name);
    char *text = mem_copy(content.data, content.size), *line = text;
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
    free(text);
    return result;
}

int text_file_read(const char *path, const char *kind, text_line_fn *each, void *context,
                   struct error *error)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return error_errno(error, "cannot open the %s %s", kind, path);
    char *content = NULL;
    size_t size = 0, capacity = 0;
    ssize_t got = 1;
    for (; got > 0 && size <= TEXT_FILE_MAX_SIZE; size += (size_t)MAX(got, 0)) {
        if (size == capacity) {
            capacity = 2 * capacity + 4096;
            content = mem_resize(content, capacity);
        }
        got = read(fd, content + size, capacity - size);
    }
    int result;
    if (got < 0)
        result = error_errno(error, "cannot read the %s %s", kind, path);
    else if (size > TEXT_FILE_MAX_SIZE)
        result = error_set(error, "%s is larger than the limit of %d MiB", path,
                           TEXT_FILE_MAX_SIZE >> 20);
    else
        result = text_file_parse(path, (struct bytes){content, size}, each, context, error);
    free(content);
    fd_close(&fd);
    return result;
}
