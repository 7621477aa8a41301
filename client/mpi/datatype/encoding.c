/* A datatype as bytes. A named one is its index. Any other is a list of the contents of the types
 * that went into it, each once, and each after those that it refers to:
 *
 *   combiner, length of its lists, numbers..., types...
 *
 * These are 64-bit words. A type is a named one's index, or else PREDEFINED_TYPE_LIMIT plus its
 * place in the list. Decoding runs the constructors again, on other elements for a file. */
#include <stdlib.h>

#include "client/mpi/datatype/constructors.h"
#include "client/mpi/datatype/layout.h"
#include "client/mpi/datatype/parameterized.h"

_Static_assert(sizeof(ptrdiff_t) == sizeof(uint64_t), "a number is a word");
enum { HEADER_WORDS = 2 };

/* Numbers the types in post-order, and returns the last. The links are the stack of the walk, and
 * then lead from each type to the one before it. */
static struct datatype *list_types(struct datatype *type, size_t *words)
{
    struct datatype *last = NULL;
    type->link = NULL;
    for (size_t ordinal = PREDEFINED_TYPE_LIMIT; type;) {
        struct contents *contents = type->contents;
        if (contents->types_visited < contents->type_count) {
            struct datatype *inner = (struct datatype *)contents->types[contents->types_visited++];
            if (inner->contents && !inner->contents->ordinal) {
                inner->link = type;
                type = inner;
            }
            continue;
        }
        struct datatype *outer = type->link;
        contents->ordinal = ordinal++;
        *words += HEADER_WORDS + contents->number_count + contents->type_count;
        type->link = last;
        last = type;
        type = outer;
    }
    return last;
}

/* Writes the words that end at `end`, and returns where they begin. */
static uint64_t *encode_contents(const struct contents *contents, uint64_t *end)
{
    uint64_t *types = end - contents->type_count, *numbers = types - contents->number_count;
    for (size_t i = 0; i < contents->type_count; i++) {
        const struct datatype *inner = contents->types[i];
        types[i] = inner->contents ? inner->contents->ordinal : inner->object.index;
    }
    memcpy(numbers, contents->numbers, contents->number_count * sizeof *numbers);
    uint64_t *header = numbers - HEADER_WORDS;
    header[0] = contents->combiner;
    header[1] = contents->length;
    return header;
}

static void encode(struct datatype *root, struct error *error)
{
    size_t count = 0;
    struct datatype *type = list_types(root, &count);
    uint64_t *words = allocate(count, sizeof *words, error), *end = words ? words + count : NULL;
    for (; type; type = type->link) {
        if (words)
            end = encode_contents(type->contents, end);
        type->contents->ordinal = type->contents->types_visited = 0;
    }
    root->contents->encoding = words;
    root->contents->encoding_size = count * sizeof *words;
}

const void *datatype_encode(const struct datatype *type, size_t *size, struct error *error)
{
    if (datatype_is_named(type)) {
        *size = sizeof type->object.index;
        return &type->object.index;
    }
    if (!type->contents->encoding)
        encode((struct datatype *)type, error);
    *size = type->contents->encoding_size;
    return type->contents->encoding;
}

struct decoder {
    const char *bytes;
    size_t words_left;
    file_extent_fn *extent_of; /* NULL to make the type as it was */
    void *context;
    const struct datatype **types; /* held, by their numbers in the encoding */
    size_t type_count;
};

static void *damaged(struct error *error)
{
    error_format_code(error, ERR_INTERN, "the description of a datatype is damaged");
    return NULL;
}

static uint64_t take_word(struct decoder *decoder)
{
    uint64_t word;
    memcpy(&word, decoder->bytes, sizeof word);
    decoder->bytes += sizeof word;
    decoder->words_left--;
    return word;
}

/* What stands for a named type in the file. */
static const struct datatype *bytes_for(const struct decoder *decoder, const struct datatype *type,
                                        struct error *error)
{
    size_t size = 0, index_size = 0;
    if (!type->size)
        return type;
    bool is_pair = type->format == FORMAT_PAIR;
    if (decoder->extent_of(decoder->context, is_pair ? &predefined_types[type->value_type] : type,
                           &size, error) < 0 ||
        (is_pair && decoder->extent_of(decoder->context, &predefined_types[type->index_type],
                                       &index_size, error) < 0))
        return NULL;
    return datatype_contiguous(false, size + index_size, &predefined_types[TYPE_BYTE], error);
}

/* The same for an unnamed one, whose contents it takes over. */
static const struct datatype *bytes_for_unnamed(const struct decoder *decoder,
                                                struct contents *contents, struct error *error)
{
    const struct datatype *type = NULL, *element;
    if (contents->combiner == COMBINER_VALUE_INDEX)
        type = datatype_contiguous(false, contents->types[0]->size + contents->types[1]->size,
                                   &predefined_types[TYPE_BYTE], error);
    else if ((element = f90_element(contents, error)))
        type = bytes_for(decoder, element, error);
    contents_destroy(contents);
    return type;
}

/* The decoder keeps its hold on the result. */
static const struct datatype *find_type(struct decoder *decoder, uint64_t number,
                                        struct error *error)
{
    if (!number || number >= decoder->type_count)
        return damaged(error);
    const struct datatype **type = &decoder->types[number];
    if (number < PREDEFINED_TYPE_LIMIT && !decoder->extent_of)
        return &predefined_types[number];
    if (!*type)
        *type = bytes_for(decoder, &predefined_types[number], error);
    return *type;
}

static const struct datatype *decode_contents(struct decoder *decoder, struct error *error)
{
    if (decoder->words_left < HEADER_WORDS)
        return damaged(error);
    uint64_t combiner = take_word(decoder), length = take_word(decoder);
    if (combiner == COMBINER_NAMED || combiner >= COMBINER_LIMIT || length > decoder->words_left)
        return damaged(error);
    struct contents *contents = contents_create((enum combiner)combiner, false, length, error);
    if (!contents)
        return NULL;
    if (contents->number_count + contents->type_count > decoder->words_left) {
        contents_destroy(contents);
        return damaged(error);
    }
    for (size_t i = 0; i < contents->number_count; i++)
        contents->numbers[i] = (ptrdiff_t)take_word(decoder);
    for (size_t i = 0; i < contents->type_count; i++) {
        contents->types[i] = find_type(decoder, take_word(decoder), error);
        if (!contents->types[i]) {
            contents_destroy(contents);
            return NULL;
        }
    }
    if (decoder->extent_of && combiner >= COMBINER_F90_REAL)
        return bytes_for_unnamed(decoder, contents, error);
    return datatype_from_contents(contents, error);
}

static const struct datatype *decode_list(struct decoder *decoder, struct error *error)
{
    const struct datatype *type;
    decoder->type_count = PREDEFINED_TYPE_LIMIT;
    decoder->types = allocate(PREDEFINED_TYPE_LIMIT + decoder->words_left / HEADER_WORDS + 1,
                              sizeof(void *), error);
    if (!decoder->types)
        return NULL;
    do {
        type = decode_contents(decoder, error);
        decoder->types[decoder->type_count++] = type;
    } while (type && decoder->words_left);
    object_hold(type);
    for (size_t i = 0; i < decoder->type_count; i++)
        object_drop(decoder->types[i]);
    free(decoder->types);
    return type;
}

static const struct datatype *decode(struct decoder decoder, size_t size, struct error *error)
{
    const struct datatype *type;
    uint32_t index;
    if (size == sizeof index) {
        memcpy(&index, decoder.bytes, sizeof index);
        if (!(type = datatype_predefined(index)))
            return damaged(error);
        if (decoder.extent_of)
            type = bytes_for(&decoder, type, error);
    } else {
        decoder.words_left = size / sizeof(uint64_t);
        type = decode_list(&decoder, error);
    }
    if (type)
        datatype_commit(type);
    return type;
}

const struct datatype *datatype_decode(const void *bytes, size_t size, struct error *error)
{
    return decode((struct decoder){bytes}, size, error);
}

const struct datatype *datatype_in_file(const struct datatype *type, file_extent_fn *extent_of,
                                        void *context, struct error *error)
{
    size_t size;
    const char *bytes = datatype_encode(type, &size, error);
    return bytes ? decode((struct decoder){bytes, 0, extent_of, context}, size, error) : NULL;
}
