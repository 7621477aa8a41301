/* Datatypes and cursors against the flat type map, and at sizes that no map could hold. */
#include "client/mpi/core/status.h"
#include "client/mpi/datatype/constructors.h"
#include "client/mpi/datatype/external32.h"
#include "client/mpi/datatype/layout.h"
#include "tests/unit/type_model.h"
#include "tests/unit/unit.h"

#define INT (&predefined_types[TYPE_INT])
enum { ROUNDS = 3000, MOST_SPAN = 1 << 14 };

/* Some of a random type, in memory of just their span. */
struct sample {
    struct type_model one, all;
    struct data data;
    ptrdiff_t lowest;
    size_t span, size;
    unsigned char *memory;
    size_t *places; /* where in that each packed byte is */
};

static unsigned char *random_bytes(uint64_t *seed, size_t size)
{
    unsigned char *bytes = malloc(MAX(size, 1));
    assert_non_null(bytes);
    for (size_t i = 0; i < size; i++)
        bytes[i] = (unsigned char)roll(seed, 256);
    return bytes;
}

static struct sample sample_random(uint64_t *seed)
{
    struct sample sample = {0};
    size_t count = 1 + roll(seed, 4);
    for (;; model_release(&sample.one)) {
        sample.one = model_random(seed, roll(seed, 7), false);
        assert_true(datatype_span(sample.one.type, count, &sample.lowest, &sample.span));
        if (sample.span < MOST_SPAN)
            break;
    }
    model_place(&sample.all, &sample.one, 0, count);
    sample.memory = random_bytes(seed, sample.span);
    sample.data =
        (struct data){(uintptr_t)sample.memory - (uintptr_t)sample.lowest, count, sample.one.type};
    size_t most_bytes = (sample.all.count + 1) * sizeof(double);
    sample.places = calloc(most_bytes, sizeof *sample.places);
    assert_non_null(sample.places);
    for (size_t i = 0; i < sample.all.count; i++)
        for (size_t j = 0; j < sample.all.entries[i].size; j++)
            sample.places[sample.size++] =
                (size_t)(sample.all.entries[i].offset - sample.lowest) + j;
    assert_int_equal(data_size(sample.data), sample.size);
    return sample;
}

static void sample_release(struct sample *sample)
{
    model_release(&sample->one);
    model_release(&sample->all);
    free(sample->memory);
    free(sample->places);
}

static size_t random_piece(uint64_t *seed, size_t most)
{
    size_t piece = roll(seed, roll(seed, 3) ? 20 : 2000);
    return MIN(piece, most);
}

static void check_measures(const struct datatype *type, const struct type_model *model)
{
    ptrdiff_t low = model->count ? model->entries[0].offset : 0, high = low;
    bool is_dense = true, is_ascending = true;
    size_t size = 0;
    for (size_t i = 0; i < model->count; i++) {
        struct map_entry entry = model->entries[i];
        is_dense &= entry.offset == high;
        is_ascending &= entry.offset >= high;
        low = MIN(low, entry.offset);
        high = MAX(high, entry.offset + (ptrdiff_t)entry.size);
        size += entry.size;
    }
    assert_int_equal(type->size, size);
    assert_int_equal(type->lower, model->lower);
    assert_int_equal(type->extent, model->upper - model->lower);
    assert_int_equal(type->true_lower, low);
    assert_int_equal(type->true_extent, high - low);
    assert_int_equal(type->is_dense, is_dense);
    assert_int_equal(type->is_ascending, is_ascending);
}

TEST(measures_are_those_of_the_type_map)
{
    for (uint64_t round = 0, seed = 1; round < ROUNDS; round++) {
        struct type_model model = model_random(&seed, round % 7, false);
        check_measures(model.type, &model);
        assert_int_equal(model.type->elements, model.count);
        model_release(&model);
    }
}

TEST(in_a_file_extents_scale_and_bytes_do_not)
{
    for (uint64_t round = 0, seed = 2; round < ROUNDS; round++) {
        struct type_model model = model_random(&seed, round % 5, true);
        const struct datatype *type =
            datatype_in_file(model.type, external32_extent, NULL, &(struct error){0});
        assert_non_null(type);
        check_measures(type, &model);
        assert_int_equal(type->size, model.type->external_size);
        object_drop(type);
        model_release(&model);
    }
}

TEST(bytes_and_elements_convert_both_ways)
{
    for (uint64_t round = 0, seed = 3; round < ROUNDS; round++) {
        struct sample sample = sample_random(&seed);
        const struct datatype *type = sample.data.type;
        struct error error;
        for (size_t i = 0, size = 0, found; i < sample.all.count;
             size += sample.all.entries[i++].size) {
            assert_int_equal(datatype_count_elements(type, size), i);
            assert_works(datatype_size_of_elements(type, i, &found, &error), error);
            assert_int_equal(found, size);
            if (sample.all.entries[i].size > 1)
                assert_int_equal(datatype_count_elements(type, size + 1), COUNT_UNDEFINED);
        }
        sample_release(&sample);
    }
}

/* Takes one random step, and checks what the cursor has passed. */
static void step(struct cursor *cursor, const struct sample *sample, uint64_t *seed)
{
    size_t position = cursor->position, piece = random_piece(seed, cursor_left(cursor));
    const size_t *places = sample->places + position;
    unsigned char *bytes = random_bytes(seed, piece);
    uint32_t kind = roll(seed, 5);
    struct run run;
    if (kind == 0) {
        cursor_skip(cursor, piece);
    } else if (kind == 1) {
        cursor_start(cursor, sample->data, position + piece);
    } else if (kind == 2 && cursor_next(cursor, piece, &run)) {
        size_t size = 1;
        while (size < piece && places[size] == places[0] + size)
            size++;
        assert_ptr_equal(run.address, sample->memory + places[0]);
        assert_int_equal(run.size, size);
        piece = size;
    } else {
        cursor_pack(cursor, bytes, piece);
        for (size_t i = 0; i < piece; i++)
            assert_int_equal(bytes[i], sample->memory[places[i]]);
    }
    assert_int_equal(cursor->position, position + piece);
    free(bytes);
}

TEST(a_cursor_packs_skips_and_yields_runs_from_anywhere)
{
    for (uint64_t round = 0, seed = 4; round < ROUNDS; round++) {
        struct sample sample = sample_random(&seed);
        struct cursor cursor;
        cursor_start(&cursor, sample.data, 0);
        while (cursor_left(&cursor))
            step(&cursor, &sample, &seed);
        assert_false(cursor_next(&cursor, 1, &(struct run){0}));
        sample_release(&sample);
    }
}

TEST(unpacking_and_copying_in_pieces_write_just_the_type_map)
{
    for (uint64_t round = 0, seed = 5; round < ROUNDS; round++) {
        struct sample to = sample_random(&seed), from = sample_random(&seed);
        size_t size = MIN(to.size, from.size);
        unsigned char *expected = random_bytes(&seed, to.span),
                      *packed = random_bytes(&seed, from.size);
        struct cursor target, source;
        memcpy(expected, to.memory, to.span);
        for (size_t i = 0; i < size; i++)
            expected[to.places[i]] = from.memory[from.places[i]];
        data_pack(from.data, packed);
        cursor_start(&target, to.data, 0);
        cursor_start(&source, from.data, 0);
        if (round % 3 == 0)
            data_copy(to.data, from.data);
        while (round % 3 && target.position < size) {
            size_t piece = random_piece(&seed, size - target.position);
            if (round % 3 == 1)
                cursor_copy(&target, &source, piece);
            else
                cursor_unpack(&target, packed + target.position, piece);
        }
        assert_memory_equal(to.memory, expected, to.span);
        free(expected);
        free(packed);
        sample_release(&to);
        sample_release(&from);
    }
}

TEST(external32_has_the_low_bytes_of_each_element_highest_first)
{
    for (uint64_t round = 0, seed = 6; round < ROUNDS; round++) {
        struct sample sample = sample_random(&seed);
        size_t size = sample.data.count * sample.data.type->external_size, done = 0;
        unsigned char *bytes = random_bytes(&seed, size), *next = bytes;
        struct cursor cursor;
        cursor_start_by_element(&cursor, sample.data, 0);
        while (done < size)
            done += external32_pack(&cursor, bytes + done, random_piece(&seed, size - done));
        assert_int_equal(cursor_left(&cursor), 0);
        for (size_t i = 0; i < sample.all.count; i++) {
            struct map_entry entry = sample.all.entries[i];
            for (size_t j = entry.element->external_size; j--;) {
                size_t at = BYTE_ORDER == LITTLE_ENDIAN ? j : entry.size - 1 - j;
                assert_int_equal(*next++,
                                 sample.memory[(size_t)(entry.offset - sample.lowest) + at]);
            }
        }
        free(bytes);
        sample_release(&sample);
    }
}

/* Each level is the one before it, a gap, and an int. */
static const struct datatype *make_chain(size_t depth)
{
    const struct datatype *type = INT;
    for (size_t i = 1; i <= depth; i++) {
        const struct datatype *inner = type;
        type = datatype_listed(COMBINER_STRUCT, false, 2, (size_t[]){1, 1},
                               (ptrdiff_t[]){0, (ptrdiff_t)(2 * i * sizeof(int))},
                               (const struct datatype *[]){inner, INT}, &(struct error){0});
        assert_non_null(type);
        object_drop(inner);
    }
    return type;
}

TEST(a_cursor_finds_its_way_in_a_type_deeper_than_its_frames)
{
    enum { DEPTH = 20 * CURSOR_FRAMES, CELLS = 2 * DEPTH + 1 };
    int cells[2 * CELLS], packed[2][DEPTH + 1];
    const struct datatype *type = make_chain(DEPTH);
    for (int i = 0; i < 2 * CELLS; i++)
        cells[i] = i;
    data_pack((struct data){(uintptr_t)cells, 2, type}, packed);
    for (int i = 0; i <= DEPTH; i++)
        assert_true(packed[0][i] == 2 * i && packed[1][i] == CELLS + 2 * i);
    object_drop(type);
}

TEST(no_depth_overflows_the_stack)
{
    enum { DEPTH = 100000 };
    const struct datatype *type = make_chain(DEPTH);
    const struct datatype *in_file =
        datatype_in_file(type, external32_extent, NULL, &(struct error){0});
    struct cursor cursor;
    struct run run;
    assert_non_null(in_file);
    assert_int_equal(datatype_count_elements(type, 3 * sizeof(int)), 3);
    cursor_start(&cursor, (struct data){0, 1, in_file}, sizeof(int));
    assert_true(cursor_next(&cursor, SIZE_MAX, &run));
    assert_true(run.address == 2 * sizeof(int) && run.size == sizeof(int));
    object_drop(type);
    object_drop(in_file);
}

TEST(a_cursor_starts_at_once_among_very_many_blocks)
{
    const size_t many = 1000000000;
    struct error error;
    struct cursor cursor;
    struct run run;
    const struct datatype *row = datatype_strided(COMBINER_VECTOR, true, many, 1, 2, INT, &error);
    const struct datatype *grid =
        datatype_strided(COMBINER_HVECTOR, true, many, 1, 9000000000, row, &error);
    cursor_start(&cursor, (struct data){0, 1, grid}, grid->size - 3);
    assert_true(cursor_next(&cursor, SIZE_MAX, &run));
    assert_true(run.address == (uintptr_t)grid->extent - 3 && run.size == 3);
    assert_null(datatype_contiguous(true, 2, grid, &error));
    assert_int_equal(error.code, ERR_ARG);
    object_drop(row);
    object_drop(grid);
}
