/* A record's fields are declared once, in the manner of XDR: one function walks them, and its codec
 * either writes or reads each.
 *
 *     RECORD(notice)
 *     {
 *         codec_text(codec, &self->topic);
 *         codec_text(codec, &self->text);
 *     }
 *
 * For `struct notice` this defines notice_put and notice_get, and notice_fields for use within
 * another record. What is read points into the message. Check it with msg_end. */
#ifndef PANDO_COMMON_WIRE_RECORD_H
#define PANDO_COMMON_WIRE_RECORD_H

#include "common/memory.h"
#include "common/wire/msg.h"

/* Writing never changes the record. */
struct codec {
    bool reads;
    struct msg *out;
    struct msg_reader *in;
};

#define RECORD(name)                                                                     \
    static inline void name##_fields(struct codec *codec, struct name *self);            \
    __attribute__((unused)) static inline void name##_put(struct msg *msg,               \
                                                          const struct name *record)     \
    {                                                                                    \
        name##_fields(&(struct codec){.out = msg}, (struct name *)record);               \
    }                                                                                    \
    __attribute__((unused)) static inline struct name name##_get(struct msg_reader *msg) \
    {                                                                                    \
        struct name record;                                                              \
        memset(&record, 0, sizeof record);                                               \
        name##_fields(&(struct codec){.reads = true, .in = msg}, &record);               \
        return record;                                                                   \
    }                                                                                    \
    static inline void name##_fields(struct codec *codec, struct name *self)

/* An integer or enum of any width, from 0 to `max`. */
#define CODEC_NUMBER(codec, field, max)                                                         \
    ((codec)->reads ? (void)(*(field) = (__typeof__(*(field)))msg_get_number((codec)->in, max)) \
                    : msg_put_number((codec)->out, (uint64_t)(*(field))))

static inline void codec_flag(struct codec *codec, bool *field)
{
    CODEC_NUMBER(codec, field, 1);
}

static inline void codec_u32(struct codec *codec, uint32_t *field)
{
    CODEC_NUMBER(codec, field, UINT32_MAX);
}

static inline void codec_u64(struct codec *codec, uint64_t *field)
{
    CODEC_NUMBER(codec, field, UINT64_MAX);
}

static inline void codec_bytes(struct codec *codec, struct bytes *field)
{
    if (codec->reads)
        *field = msg_get_bytes(codec->in);
    else
        msg_put_bytes(codec->out, *field);
}

/* NULL is sent as empty. */
static inline void codec_text(struct codec *codec, const char **field)
{
    if (codec->reads)
        *field = msg_get_text(codec->in);
    else
        msg_put_text(codec->out, *field ? *field : "");
}

/* NULL-terminated, and NULL is sent as none. The reader frees the array alone. */
static inline void codec_texts(struct codec *codec, const char ***field)
{
    if (codec->reads)
        *field = msg_get_texts(codec->in);
    else
        msg_put_texts(codec->out, *field ? *field : (const char *[]){NULL});
}

/* All that follows, as fields that are still encoded. A relay joins those without reading them. */
static inline void codec_rest(struct codec *codec, struct bytes *field)
{
    if (codec->reads) {
        *field = msg_rest(codec->in);
        codec->in->offset += field->size;
    } else {
        msg_put_fields(codec->out, *field);
    }
}

/* What is read is malformed unless this holds. */
static inline void codec_require(struct codec *codec, bool holds)
{
    if (codec->reads && !holds)
        codec->in->malformed = true;
}

/* An array within the record, of exactly this size. */
static inline void codec_array(struct codec *codec, void *field, size_t size)
{
    struct bytes bytes = {field, size};
    codec_bytes(codec, &bytes);
    codec_require(codec, bytes.size == size);
    if (codec->reads && bytes.size == size)
        memcpy(field, bytes.data, size);
}

/* Returns how many items to walk. A list has fewer of them than the message has bytes left. */
static inline uint32_t codec_count(struct codec *codec, uint32_t *count)
{
    if (codec->reads)
        *count = msg_get_count(codec->in);
    else
        msg_put_number(codec->out, *count);
    return *count;
}

static inline bool codec_has_failed(const struct codec *codec)
{
    return codec->reads && codec->in->malformed;
}

/* `*count` records. The reader frees the array, whose items after a malformed one are zeroed. */
#define CODEC_LIST(codec, items, count, name)                                      \
    do {                                                                           \
        uint32_t length = codec_count(codec, count);                               \
        if ((codec)->reads)                                                        \
            *(items) = mem_array(length, sizeof(struct name));                     \
        for (uint32_t item = 0; item < length && !codec_has_failed(codec); item++) \
            name##_fields(codec, &(*(items))[item]);                               \
    } while (0)

#endif
