#include "common/wire/msg.h"

#include <msgpack.h>
#include <stdlib.h>

#include "common/memory.h"

static int append(void *context, const char *data, size_t size)
{
    struct msg *msg = context;
    if (size > msg->capacity - msg->size) {
        msg->capacity = MAX(2 * msg->capacity, msg->size + size + 64);
        msg->data = mem_resize(msg->data, msg->capacity);
    }
    if (size)
        memcpy(msg->data + msg->size, data, size);
    msg->size += size;
    return 0;
}

struct msg msg_begin(enum msg_type type, uint64_t job)
{
    struct msg msg = {0};
    msg_put_number(&msg, type);
    msg_put_number(&msg, job);
    return msg;
}

void msg_release(struct msg *msg)
{
    free(msg->data);
    *msg = (struct msg){0};
}

struct bytes msg_bytes(const struct msg *msg)
{
    return (struct bytes){msg->data, msg->size};
}

void msg_put_number(struct msg *msg, uint64_t number)
{
    msgpack_pack_uint64(&(msgpack_packer){msg, append}, number);
}

void msg_put_bytes(struct msg *msg, struct bytes bytes)
{
    msgpack_pack_bin(&(msgpack_packer){msg, append}, bytes.size);
    append(msg, bytes.data, bytes.size);
}

/* With its NUL, so that a reader can use it in place. */
void msg_put_text(struct msg *msg, const char *text)
{
    msg_put_bytes(msg, (struct bytes){text, strlen(text) + 1});
}

void msg_put_texts(struct msg *msg, const char *const *texts)
{
    size_t count = 0;
    while (texts[count])
        count++;
    msg_put_number(msg, count);
    for (size_t i = 0; i < count; i++)
        msg_put_text(msg, texts[i]);
}

void msg_put_fields(struct msg *msg, struct bytes fields)
{
    append(msg, fields.data, fields.size);
}

/* Unsigned integers and binaries are all that messages have, and take no memory to unpack. */
static bool opens_known_field(unsigned char first)
{
    return first <= 0x7f || (first >= 0xc4 && first <= 0xc6) || (first >= 0xcc && first <= 0xcf);
}

/* msgpack_unpack_next would allocate a zone for each binary, and never use it. */
static bool next_field(struct msg_reader *reader, msgpack_object_type type, msgpack_object *field)
{
    reader->malformed = !msg_has_more(reader) ||
                        !opens_known_field((unsigned char)reader->whole.data[reader->offset]) ||
                        msgpack_unpack(reader->whole.data, reader->whole.size, &reader->offset,
                                       &(msgpack_zone){0}, field) <= MSGPACK_UNPACK_CONTINUE ||
                        field->type != type;
    return !reader->malformed;
}

struct msg_reader msg_open_fields(struct bytes fields)
{
    return (struct msg_reader){.whole = fields};
}

int msg_open(struct msg_reader *reader, struct bytes whole, struct error *error)
{
    *reader = msg_open_fields(whole);
    reader->type = (enum msg_type)msg_get_number(reader, PROTOCOL_MAX_TYPE);
    reader->job = msg_get_number(reader, UINT64_MAX);
    return reader->malformed ? error_set(error, "a frame holds no known message") : 0;
}

uint64_t msg_get_number(struct msg_reader *reader, uint64_t max)
{
    msgpack_object field;
    if (next_field(reader, MSGPACK_OBJECT_POSITIVE_INTEGER, &field) && field.via.u64 <= max)
        return field.via.u64;
    reader->malformed = true;
    return 0;
}

uint32_t msg_get_u32(struct msg_reader *reader)
{
    return (uint32_t)msg_get_number(reader, UINT32_MAX);
}

bool msg_get_flag(struct msg_reader *reader)
{
    return msg_get_number(reader, 1);
}

uint32_t msg_get_count(struct msg_reader *reader)
{
    return (uint32_t)msg_get_number(reader, MIN(msg_rest(reader).size, UINT32_MAX));
}

struct bytes msg_get_bytes(struct msg_reader *reader)
{
    msgpack_object field;
    if (!next_field(reader, MSGPACK_OBJECT_BIN, &field) || !field.via.bin.size)
        return bytes_of("");
    return (struct bytes){field.via.bin.ptr, field.via.bin.size};
}

const char *msg_get_text(struct msg_reader *reader)
{
    struct bytes bytes = msg_get_bytes(reader);
    if (strnlen(bytes.data, bytes.size) + 1 == bytes.size)
        return bytes.data;
    reader->malformed = true;
    return "";
}

const char **msg_get_texts(struct msg_reader *reader)
{
    uint32_t count = msg_get_count(reader);
    const char **texts = mem_array((size_t)count + 1, sizeof *texts);
    for (uint32_t i = 0; i < count && !reader->malformed; i++)
        texts[i] = msg_get_text(reader);
    return texts;
}

bool msg_has_more(const struct msg_reader *reader)
{
    return !reader->malformed && reader->offset < reader->whole.size;
}

struct bytes msg_rest(const struct msg_reader *reader)
{
    if (!msg_has_more(reader))
        return bytes_of("");
    return (struct bytes){reader->whole.data + reader->offset, reader->whole.size - reader->offset};
}

int msg_end(const struct msg_reader *reader, struct error *error)
{
    if (reader->malformed || msg_has_more(reader))
        return error_set(error, "a message of type %d is malformed", (int)reader->type);
    return 0;
}

int msg_refuse(const struct msg_reader *reader, struct error *error)
{
    return error_set(error, "a message of type %d came out of turn", (int)reader->type);
}
