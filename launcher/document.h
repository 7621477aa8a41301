/* The JSON documents that commands print with --json, and from which they print their tables. As
 * with common/memory.h, lack of memory ends the program. */
#ifndef PANDO_LAUNCHER_DOCUMENT_H
#define PANDO_LAUNCHER_DOCUMENT_H

#include <jansson.h>
#include <stdbool.h>

/* For the result of one of Jansson's constructors. */
json_t *document_made(json_t *value);
void document_set(json_t *object, const char *key, json_t *value);
/* Returns the value. */
json_t *document_append(json_t *array, json_t *value);
/* Any text, which need not be UTF-8; null if it is empty. */
json_t *document_string(const char *text);

/* Empty and 0 for what is not there. */
const char *document_text(const json_t *object, const char *key);
long long document_number(const json_t *object, const char *key);
/* The width of a column of such texts. */
int document_width(const json_t *rows, const char *key, const char *heading);

/* An error stays with the stream. */
void document_write(const void *document, FILE *out);
/* Prints and releases the document, or fails for NULL. Errors in writing show when main flushes. */
int document_print(json_t *document, bool as_json, void (*print_table)(const json_t *document));

#endif
