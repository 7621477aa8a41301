#include "common/wire/pmi2_message.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#include "common/number.h"

/* Slurm pads the length on the right, and MPICH on the left. */
int pmi2_message_size(struct bytes input, struct error *error)
{
    char header[PMI2_HEADER_SIZE + 1] = "", *end;
    if (input.size < PMI2_HEADER_SIZE)
        return 0;
    memcpy(header, input.data, PMI2_HEADER_SIZE);
    long length = strtol(header, &end, 10);
    if (length <= 0 || end + strspn(end, " ") != header + PMI2_HEADER_SIZE)
        return error_set(error, "expected a PMI-2 message's length, not '%s'",
                         error_excerpt(header).text);
    if (length > PMI2_MAX_MESSAGE - PMI2_HEADER_SIZE)
        return error_set(error, "a message has %ld bytes, and the limit is %d", length,
                         PMI2_MAX_MESSAGE - PMI2_HEADER_SIZE);
    return input.size < (size_t)(PMI2_HEADER_SIZE + length) ? 0 : (int)(PMI2_HEADER_SIZE + length);
}

/* Fields are moved down over the header, which leaves room to end the last one. MVAPICH does not
 * double the `;` in an abort's message, so a piece with no `=` is dropped. */
int pmi2_message_parse(struct pmi2_message *message, char *input, size_t size, struct error *error)
{
    if (memchr(input, '\0', size))
        return error_set(error, "a message holds a NUL byte");
    char *out = input;
    for (const char *at = input + PMI2_HEADER_SIZE, *end = input + size; at < end; at++) {
        char *field = out;
        while (at < end && *at != '=' && *at != ';')
            *out++ = *at++;
        if (at == end || *at == ';') {
            out = field;
            continue;
        }
        *out++ = '\0';
        for (at++; at < end && (*at != ';' || (at + 1 < end && at[1] == ';')); at++) {
            at += *at == ';';
            *out++ = *at;
        }
        *out++ = '\0';
        if (at == end)
            break;
    }
    *message = (struct pmi2_message){input, out};
    return out > input && text_is(input, "cmd")
               ? 0
               : error_set(error, "a message must begin with cmd=");
}

const char *pmi2_message_next(const struct pmi2_message *message, const char *name)
{
    const char *next = pmi2_value_of(pmi2_value_of(name));
    return next < message->end ? next : NULL;
}

const char *pmi2_message_find(const struct pmi2_message *message, const char *name)
{
    for (const char *field = message->first; field; field = pmi2_message_next(message, field))
        if (text_is(field, name))
            return pmi2_value_of(field);
    return NULL;
}

bool pmi2_message_is_true(const struct pmi2_message *message, const char *name)
{
    const char *value = pmi2_message_find(message, name);
    return value && strcasecmp(value, "TRUE") == 0;
}

int pmi2_message_text(const struct pmi2_message *message, const char *name, const char **value,
                      struct error *error)
{
    *value = pmi2_message_find(message, name);
    return *value ? 0 : error_set(error, "the field '%s' is missing", name);
}

int pmi2_message_number(const struct pmi2_message *message, const char *name, int min, int max,
                        int *number, struct error *error)
{
    return number_parse_field(name, pmi2_message_find(message, name), min, max, number, error);
}

static void add_byte(struct pmi2_writer *writer, char byte)
{
    if (writer->size++ < sizeof writer->text)
        writer->text[writer->size - 1] = byte;
}

void pmi2_writer_begin(struct pmi2_writer *writer, const char *command)
{
    writer->size = PMI2_HEADER_SIZE;
    pmi2_writer_add(writer, "cmd", command);
}

void pmi2_writer_add(struct pmi2_writer *writer, const char *name, const char *value)
{
    while (*name)
        add_byte(writer, *name++);
    add_byte(writer, '=');
    for (; *value; value++) {
        if (*value == ';')
            add_byte(writer, ';');
        add_byte(writer, *value);
    }
    add_byte(writer, ';');
}

void pmi2_writer_add_number(struct pmi2_writer *writer, const char *name, int64_t number)
{
    char text[24];
    snprintf(text, sizeof text, "%" PRId64, number);
    pmi2_writer_add(writer, name, text);
}

int pmi2_writer_end(struct pmi2_writer *writer, struct bytes *whole, struct error *error)
{
    char header[24];
    if (writer->size > sizeof writer->text)
        return error_set(error, "a PMI-2 message would have %zu bytes, and the limit is %zu",
                         writer->size, sizeof writer->text);
    snprintf(header, sizeof header, "%-6zu", writer->size - PMI2_HEADER_SIZE);
    memcpy(writer->text, header, PMI2_HEADER_SIZE);
    *whole = (struct bytes){writer->text, writer->size};
    return 0;
}
