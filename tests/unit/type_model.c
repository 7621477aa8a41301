#include "tests/unit/type_model.h"

#include "client/mpi/datatype/constructors.h"
#include "tests/unit/unit.h"

enum { MOST_PARTS = 4, MOST_ENTRIES = 100 };

static void add_entry(struct type_model *model, struct map_entry entry)
{
    if (powerof2(model->count))
        model->entries = reallocarray(model->entries, 2 * model->count + 1, sizeof entry);
    assert_non_null(model->entries);
    model->entries[model->count++] = entry;
}

static ptrdiff_t extent_of(const struct type_model *model)
{
    return model->upper - model->lower;
}

void model_place(struct type_model *model, const struct type_model *inner, ptrdiff_t offset,
                 size_t count)
{
    for (; count && inner->has_bounds; count--, offset += extent_of(inner)) {
        for (size_t i = 0; i < inner->count; i++) {
            struct map_entry entry = inner->entries[i];
            entry.offset += offset;
            add_entry(model, entry);
        }
        bool is_first = !model->has_bounds;
        model->lower = is_first ? offset + inner->lower : MIN(model->lower, offset + inner->lower);
        model->upper = is_first ? offset + inner->upper : MAX(model->upper, offset + inner->upper);
        model->is_resized = inner->is_resized && (is_first || model->is_resized);
        model->alignment = MAX(model->alignment, inner->alignment);
        model->has_bounds = true;
    }
}

void model_release(struct type_model *model)
{
    object_drop(model->type);
    free(model->entries);
}

static void pad(struct type_model *model)
{
    while (model->has_bounds && !model->is_resized && extent_of(model) % model->alignment)
        model->upper++;
}

static void resize(struct type_model *model, ptrdiff_t lower, ptrdiff_t extent)
{
    model->lower = lower;
    model->upper = lower + extent;
    model->has_bounds = model->is_resized = true;
}

static struct type_model random_named(uint64_t *seed, bool is_external)
{
    static const int choices[][3] = {
        {TYPE_CHAR, TYPE_CHAR},
        {TYPE_SHORT, TYPE_SHORT},
        {TYPE_INT, TYPE_INT},
        {TYPE_LONG, TYPE_LONG},
        {TYPE_DOUBLE, TYPE_DOUBLE},
        {TYPE_SHORT_INT, TYPE_SHORT, TYPE_INT},
        {TYPE_LONG_INT, TYPE_LONG, TYPE_INT},
        {TYPE_2INT, TYPE_INT, TYPE_INT},
    };
    const int *choice = choices[roll(seed, COUNT_OF(choices))];
    struct type_model model = {&predefined_types[choice[0]], .has_bounds = true};
    for (int i = 1; i < 3 && choice[i]; i++) {
        const struct datatype *element = &predefined_types[choice[i]];
        size_t size = is_external ? element->external_size : element->size;
        ptrdiff_t alignment = is_external ? 1 : (ptrdiff_t)size;
        ptrdiff_t offset = roundup(model.upper, alignment);
        add_entry(&model, (struct map_entry){offset, size, element});
        model.upper = offset + (ptrdiff_t)size;
        model.alignment = MAX(model.alignment, alignment);
    }
    pad(&model);
    return model;
}

/* Mostly positive, and often such that blocks touch. */
static ptrdiff_t random_offset(uint64_t *seed, bool is_in_bytes)
{
    ptrdiff_t offset = (ptrdiff_t)roll(seed, 9) - 2;
    return is_in_bytes ? offset * (roll(seed, 4) ? 4 : 7) : offset;
}

static size_t random_count(uint64_t *seed)
{
    return roll(seed, 16) ? 1 + roll(seed, MOST_PARTS - 1) : 0;
}

static void make_strided(struct type_model *model, enum combiner combiner,
                         const struct type_model *old, uint64_t *seed)
{
    size_t count = random_count(seed), length = random_count(seed);
    ptrdiff_t stride = random_offset(seed, combiner == COMBINER_HVECTOR);
    for (ptrdiff_t i = 0; i < (ptrdiff_t)count; i++)
        model_place(model, old, i * stride * (combiner == COMBINER_VECTOR ? extent_of(old) : 1),
                    length);
    model->type =
        datatype_strided(combiner, false, count, length, stride, old->type, &(struct error){0});
}

static void make_listed(struct type_model *model, enum combiner combiner,
                        const struct type_model *olds, uint64_t *seed)
{
    bool is_in_bytes = combiner != COMBINER_INDEXED && combiner != COMBINER_INDEXED_BLOCK;
    bool is_block = combiner == COMBINER_INDEXED_BLOCK || combiner == COMBINER_HINDEXED_BLOCK;
    size_t count = random_count(seed), lengths[MOST_PARTS] = {0};
    ptrdiff_t offsets[MOST_PARTS] = {0};
    const struct datatype *types[MOST_PARTS] = {olds->type};
    for (size_t i = 0; i < count; i++) {
        const struct type_model *old = &olds[combiner == COMBINER_STRUCT ? roll(seed, 2) : 0];
        types[i] = old->type;
        lengths[i] = is_block && i ? lengths[0] : random_count(seed);
        offsets[i] = random_offset(seed, is_in_bytes);
        model_place(model, old, offsets[i] * (is_in_bytes ? 1 : extent_of(old)), lengths[i]);
    }
    if (combiner == COMBINER_STRUCT)
        pad(model);
    model->type =
        datatype_listed(combiner, false, count, lengths, offsets, types, &(struct error){0});
}

/* Of two dimensions. `takes` tells for each whether an index belongs to the part. */
static void place_array(struct type_model *model, const struct type_model *old,
                        const ptrdiff_t sizes[2], int order, const unsigned takes[2])
{
    int fast = order == ORDER_C, slow = !fast;
    for (ptrdiff_t i = 0; i < sizes[0] * sizes[1]; i++)
        if (takes[fast] >> i % sizes[fast] & takes[slow] >> i / sizes[fast] & 1)
            model_place(model, old, i * extent_of(old), 1);
    resize(model, 0, sizes[0] * sizes[1] * extent_of(old));
}

static void make_subarray(struct type_model *model, const struct type_model *old, uint64_t *seed)
{
    ptrdiff_t sizes[2], subsizes[2], starts[2];
    unsigned takes[2];
    int order = (int)roll(seed, 2);
    for (int i = 0; i < 2; i++) {
        subsizes[i] = (ptrdiff_t)random_count(seed);
        starts[i] = roll(seed, 2);
        sizes[i] = MAX(1, starts[i] + subsizes[i]) + roll(seed, 2);
        takes[i] = ((1U << subsizes[i]) - 1) << starts[i];
    }
    place_array(model, old, sizes, order, takes);
    model->type =
        datatype_subarray(false, 2, sizes, subsizes, starts, order, old->type, &(struct error){0});
}

static void make_darray(struct type_model *model, const struct type_model *old, uint64_t *seed)
{
    ptrdiff_t sizes[2];
    int kinds[2], blocks[2], ranks[2], coordinates[2], order = (int)roll(seed, 2);
    unsigned takes[2] = {0};
    for (int i = 0; i < 2; i++) {
        sizes[i] = 1 + roll(seed, 7);
        kinds[i] = (int)roll(seed, 3);
        ranks[i] = kinds[i] == DISTRIBUTE_NONE ? 1 : 1 + (int)roll(seed, 3);
        coordinates[i] = (int)roll(seed, (uint32_t)ranks[i]);
        int extra = (int)roll(seed, 3);
        int block = (kinds[i] == DISTRIBUTE_CYCLIC ? 1 : howmany((int)sizes[i], ranks[i])) + extra;
        blocks[i] = extra ? block : -1;
        for (int j = 0; j < sizes[i]; j++)
            takes[i] |= (unsigned)(j / block % ranks[i] == coordinates[i]) << j;
    }
    place_array(model, old, sizes, order, takes);
    struct distribution distribution = {ranks[0] * ranks[1],
                                        coordinates[0] * ranks[1] + coordinates[1],
                                        2,
                                        sizes,
                                        kinds,
                                        blocks,
                                        ranks,
                                        -1,
                                        order};
    model->type = datatype_darray(false, &distribution, old->type, &(struct error){0});
}

static struct type_model make_derived(const struct type_model *olds, uint64_t *seed)
{
    struct type_model model = {.alignment = 1};
    struct error error;
    enum combiner combiner = COMBINER_DUP + roll(seed, COMBINER_RESIZED);
    if (combiner == COMBINER_DUP) {
        model_place(&model, olds, 0, 1);
        model.type = datatype_copy(olds->type, &error);
    } else if (combiner == COMBINER_CONTIGUOUS) {
        size_t count = random_count(seed);
        model_place(&model, olds, 0, count);
        model.type = datatype_contiguous(false, count, olds->type, &error);
    } else if (combiner == COMBINER_RESIZED) {
        ptrdiff_t lower = random_offset(seed, true), extent = random_offset(seed, true);
        model_place(&model, olds, 0, 1);
        resize(&model, lower, extent);
        model.type = datatype_resized(false, olds->type, lower, extent, &error);
    } else if (combiner == COMBINER_VECTOR || combiner == COMBINER_HVECTOR) {
        make_strided(&model, combiner, olds, seed);
    } else if (combiner == COMBINER_SUBARRAY) {
        make_subarray(&model, olds, seed);
    } else if (combiner == COMBINER_DARRAY) {
        make_darray(&model, olds, seed);
    } else {
        make_listed(&model, combiner, olds, seed);
    }
    assert_non_null(model.type);
    return model;
}

struct type_model model_random(uint64_t *seed, uint32_t depth, bool is_external)
{
    if (!depth)
        return random_named(seed, is_external);
    struct type_model olds[2];
    olds[0] = model_random(seed, depth - 1, is_external);
    if (olds[0].count > MOST_ENTRIES)
        return olds[0];
    olds[1] = model_random(seed, roll(seed, MIN(depth, 3)), is_external);
    struct type_model model = make_derived(olds, seed);
    model_release(&olds[0]);
    model_release(&olds[1]);
    return model;
}
