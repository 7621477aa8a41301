/* Random nested datatypes, each with a plain model of it: the flat type map. */
#ifndef PANDO_TESTS_TYPE_MODEL_H
#define PANDO_TESTS_TYPE_MODEL_H

#include "client/mpi/datatype/datatype.h"

struct type_model {
    const struct datatype *type; /* held */
    struct map_entry {
        ptrdiff_t offset;
        size_t size;
        const struct datatype *element;
    } * entries;
    size_t count;
    ptrdiff_t lower, upper, alignment;
    bool has_bounds, is_resized;
};

/* With `is_external` the map is that of the type in a file of external32. */
struct type_model model_random(uint64_t *seed, uint32_t depth, bool is_external);
/* Adds the map of so many of the inner type, one extent apart. */
void model_place(struct type_model *model, const struct type_model *inner, ptrdiff_t offset,
                 size_t count);
void model_release(struct type_model *model);

#endif
