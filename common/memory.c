#include "common/memory.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void mem_exhausted(void)
{
    fputs("pando: out of memory\n", stderr);
    _exit(EXIT_FAILURE);
}

static void *present(void *memory)
{
    if (!memory)
        mem_exhausted();
    return memory;
}

void *mem_array(size_t count, size_t size)
{
    return present(calloc(count ? count : 1, size));
}

void *mem_resize(void *memory, size_t size)
{
    return present(realloc(memory, size ? size : 1));
}

void *mem_grow(void *array, size_t count, size_t size)
{
    if (count & (count - 1))
        return array;
    return present(reallocarray(array, count ? 2 * count : 1, size));
}

char *mem_copy(const void *data, size_t size)
{
    char *copy = present(malloc(size + 1));
    if (size)
        memcpy(copy, data, size);
    copy[size] = '\0';
    return copy;
}

char *mem_string(const char *text)
{
    return present(strdup(text));
}

char *mem_format(const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return present(length < 0 ? NULL : text);
}

const char **mem_copy_array(const char *const *strings)
{
    size_t count = 0;
    while (strings[count])
        count++;
    return memcpy(mem_array(count + 1, sizeof *strings), strings, count * sizeof *strings);
}

void mem_free_strings(char **strings)
{
    for (char **each = strings; each && *each; each++)
        free(*each);
    free(strings);
}

FILE *mem_stream_open(char **text, size_t *size)
{
    FILE *stream = open_memstream(text, size);
    if (!stream)
        mem_exhausted();
    return stream;
}

void mem_stream_close(FILE *stream)
{
    if (ferror(stream) || fclose(stream) != 0)
        mem_exhausted();
}
