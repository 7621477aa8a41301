#include "launcher/document.h"

#include <stdlib.h>

#include "common/basics.h"
#include "common/memory.h"

json_t *document_made(json_t *value)
{
    if (!value)
        mem_exhausted();
    return value;
}

void document_set(json_t *object, const char *key, json_t *value)
{
    if (json_object_set_new(object, key, value) < 0)
        mem_exhausted();
}

json_t *document_append(json_t *array, json_t *value)
{
    if (json_array_append_new(array, value) < 0)
        mem_exhausted();
    return value;
}

/* JSON is UTF-8, which an argument need not be. */
json_t *document_string(const char *text)
{
    json_t *string = *text ? json_string(text) : json_null();
    if (string)
        return string;
    char *ascii = mem_string(text);
    for (char *at = ascii; *at; at++)
        *at = (char)((unsigned char)*at < 0x80 ? *at : '?');
    string = json_string(ascii);
    free(ascii);
    return string;
}

const char *document_text(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

long long document_number(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

int document_width(const json_t *rows, const char *key, const char *heading)
{
    size_t width = strlen(heading);
    for (size_t i = 0; i < json_array_size(rows); i++)
        width = MAX(width, strlen(document_text(json_array_get(rows, i), key)));
    return (int)width;
}

void document_write(const void *document, FILE *out)
{
    if (json_dumpf(document, out, JSON_INDENT(2) | JSON_REAL_PRECISION(6)) == 0)
        fputc('\n', out);
}

int document_print(json_t *document, bool as_json, void (*print_table)(const json_t *document))
{
    if (!document)
        return -1;
    if (!as_json)
        print_table(document);
    else
        document_write(document, stdout);
    json_decref(document);
    return EXIT_SUCCESS;
}
