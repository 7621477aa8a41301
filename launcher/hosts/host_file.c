#include "launcher/hosts/host_file.h"

#include <fcntl.h>
#include <stdlib.h>

#include "common/memory.h"
#include "launcher/hosts/host_line.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

static int parse_line(struct host_list *list, char *line, struct error *error)
{
    /* On any line, because files get joined with cat. */
    if (text_starts(line, BYTE_ORDER_MARK))
        line += strlen(BYTE_ORDER_MARK);
    line[strcspn(line, "#")] = '\0';
    if (host_line_parse(list, line, error) == 0)
        return 0;
    bool is_ascii = true;
    for (const char *at = line; *at; at++)
        is_ascii &= (unsigned char)*at < 0x80;
    return error_set(error, "%s, in \"%s\"%s", error->text, error_excerpt(line).text,
                     is_ascii ? "" : ", which has a character outside ASCII");
}

int host_file_parse(struct host_list *list, const char *name, struct bytes content,
                    struct error *error)
{
    if (memchr(content.data, '\0', content.size))
        return error_set(error, "%s has NUL bytes, so it is UTF-16 or not text; save it as UTF-8",
                         name);
    char *text = mem_copy(content.data, content.size), *line = text;
    uint32_t mentions_before = list->mentions;
    int result = 0;
    for (unsigned number = 1; *line && result == 0; number++) {
        char *end = line + strcspn(line, "\r\n");
        char *next = end + (text_starts(end, "\r\n") ? 2 : *end != '\0');
        *end = '\0';
        if (parse_line(list, line, error) < 0)
            result = error_prefix(error, "%s:%u", name, number);
        line = next;
    }
    free(text);
    if (result == 0 && list->mentions == mentions_before)
        return error_set(error, "%s names no host", name);
    return result;
}

int host_file_read(struct host_list *list, const char *path, struct error *error)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return error_errno(error, "cannot open the host file %s", path);
    char *content = NULL;
    size_t size = 0, capacity = 0;
    ssize_t got = 1;
    for (; got > 0 && size <= HOST_FILE_MAX_SIZE; size += (size_t)MAX(got, 0)) {
        if (size == capacity) {
            capacity = 2 * capacity + 4096;
            content = mem_resize(content, capacity);
        }
        got = read(fd, content + size, capacity - size);
    }
    int result;
    if (got < 0)
        result = error_errno(error, "cannot read the host file %s", path);
    else if (size > HOST_FILE_MAX_SIZE)
        result = error_set(error, "%s is larger than the limit of %d MiB for a host file", path,
                           HOST_FILE_MAX_SIZE >> 20);
    else
        result = host_file_parse(list, path, (struct bytes){content, size}, error);
    free(content);
    fd_close(&fd);
    return result;
}
