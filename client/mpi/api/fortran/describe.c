/* Datatypes for array sections. The standard has a call act as if the section had been copied into
 * contiguous memory, so the program's count and datatype are laid over that, and not over the
 * array.
 */
#include "client/mpi/api/c/binding.h"
#include "client/mpi/api/fortran/private.h"
#include "client/mpi/datatype/constructors.h"

/* For a datatype that tiles a run. The count is then so many whole slabs of the last axis, so many
 * of the axis before, and so on, and each of those is a vector. */
static struct datatype *by_slabs(const struct section *section, struct data data,
                                 struct error *error)
{
    enum { LEVELS = FORTRAN_MAX_RANK + 1 };
    const struct datatype *slab = object_hold(data.type), *parts[LEVELS] = {0};
    size_t lengths[LEVELS], extent = (size_t)data.type->extent, per_slab = 1, made = 0;
    ptrdiff_t offsets[LEVELS];
    for (int level = 0; slab && level <= section->rank; level++) {
        struct axis axis = level ? section->axes[level - 1]
                                 : (struct axis){section->run / extent, data.type->extent};
        size_t slabs = data.count / per_slab % (level < section->rank ? axis.count : SIZE_MAX);
        size_t at = (size_t)(section->rank - level);
        lengths[at] = 1;
        offsets[at] = section_locate(section, (data.count / per_slab - slabs) * per_slab * extent);
        parts[at] = datatype_strided(COMBINER_HVECTOR, true, slabs, 1, axis.stride, slab, error);
        made += parts[at] != NULL;
        const struct datatype *inner = slab;
        slab = datatype_strided(COMBINER_HVECTOR, true, axis.count, 1, axis.stride, inner, error);
        object_drop(inner);
        per_slab *= axis.count;
    }
    struct datatype *whole =
        made > (size_t)section->rank
            ? datatype_listed(COMBINER_STRUCT, true, made, lengths, offsets, parts, error)
            : NULL;
    object_drop(slab);
    for (size_t i = 0; i < LEVELS; i++)
        object_drop(parts[i]);
    return whole;
}

struct pieces {
    size_t *lengths;
    ptrdiff_t *offsets;
    const struct datatype **types;
};

/* Cuts the data wherever a run ends. An element that is cut becomes bytes. Without `pieces` it only
 * counts. */
static size_t cut(const struct section *section, struct data data, const struct pieces *pieces)
{
    struct cursor cursor;
    size_t count = 0;
    cursor_start_by_element(&cursor, data, 0);
    for (struct run run; cursor_next(&cursor, cursor_left(&cursor), &run);)
        for (size_t done = 0, size; done < run.size; done += size, count++) {
            size_t offset = run.address + done, unit = run.element->size;
            size = MIN(run.size - done, section->run - offset % section->run);
            if (!pieces)
                continue;
            bool is_whole = done % unit == 0 && size % unit == 0;
            pieces->lengths[count] = is_whole ? size / unit : size;
            pieces->offsets[count] = section_locate(section, offset);
            pieces->types[count] = is_whole ? run.element : datatype_predefined(TYPE_BYTE);
        }
    return count;
}

static struct datatype *by_pieces(const struct section *section, struct data data,
                                  struct call *call)
{
    size_t count = cut(section, data, NULL);
    struct pieces pieces = {call_allocate(call, count, sizeof(size_t)),
                            call_allocate(call, count, sizeof(ptrdiff_t)),
                            call_allocate(call, count, sizeof(void *))};
    if (!pieces.lengths || !pieces.offsets || !pieces.types)
        return NULL;
    (void)cut(section, data, &pieces);
    return datatype_listed(COMBINER_STRUCT, true, count, pieces.lengths, pieces.offsets,
                           pieces.types, &call->error);
}

/* Whether so many of the type lie within the first `size` bytes. */
static bool fits(const struct datatype *type, size_t count, size_t size)
{
    ptrdiff_t span, end;
    return !__builtin_mul_overflow(count - 1, type->extent, &span) && type->true_lower >= 0 &&
           type->true_lower + MIN(span, 0) >= 0 &&
           !__builtin_add_overflow(type->true_lower + type->true_extent, MAX(span, 0), &end) &&
           (size_t)end <= size;
}

static int describe(const struct section *section, size_t partitions, struct data data,
                    MPI_Datatype *handle, const char **reason, struct call *call)
{
    const struct datatype *type = data.type;
    size_t all;
    if (__builtin_mul_overflow(partitions, data.count, &all) || !fits(type, all, section->size)) {
        *reason = "the count and datatype reach beyond the array section";
        return MPI_ERR_COUNT;
    }
    if (fits(type, all, section->run))
        return MPI_SUCCESS;
    size_t partition = data.count * (size_t)type->extent;
    if (partitions > 1 && partition % (section->size / section->axes[section->rank - 1].count)) {
        *reason = "the partitions lie unevenly in the array section; pass a contiguous array";
        return MPI_ERR_BUFFER;
    }

    bool tiles = type->extent > 0 && section->run % (size_t)type->extent == 0 &&
                 fits(type, 1, (size_t)type->extent);
    struct datatype *made =
        tiles ? by_slabs(section, data, &call->error) : by_pieces(section, data, call);
    if (made && partitions > 1) {
        struct datatype *one = made;
        made = datatype_resized(true, one, 0, section_locate(section, partition), &call->error);
        object_drop(one);
    }
    if (!made) {
        *reason = "out of memory for the datatype of an array section";
        return MPI_ERR_NO_MEM;
    }
    datatype_commit(made);
    *handle = datatype_to_c(handle_give(made, true));
    return MPI_SUCCESS;
}

int pando_fortran_describe(const struct section *section, int partitions, MPI_Count count,
                           MPI_Datatype *datatype, const char **reason)
{
    struct call call;
    call_begin_anytime(&call, __func__);
    const struct datatype *type = datatype_from_c(*datatype);
    /* The call itself refuses what is wrong with these. */
    bool has_data = type && type->is_committed && type->size && count > 0 && partitions > 0;
    int class = has_data ? describe(section, (size_t)partitions,
                                    (struct data){0, (size_t)count, type}, datatype, reason, &call)
                         : MPI_SUCCESS;
    call_release(&call);
    return class;
}
