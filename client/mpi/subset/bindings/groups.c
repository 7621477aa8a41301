/* Groups. */
#include <stdlib.h>

#include "client/mpi/subset/bindings/internal.h"

struct named_group {
    struct object object;
    struct group *group;
};

bool check_group(struct call *call, MPI_Group handle, struct group **group)
{
    static const struct group empty;
    check_running(call);
    const struct named_group *named =
        handle == MPI_GROUP_EMPTY ? NULL : object_find(call, KIND_GROUP, handle);
    *group = named ? named->group : (struct group *)&empty; /* which has no member to hold it */
    return named || handle == MPI_GROUP_EMPTY;
}

static void destroy(struct object *object)
{
    group_drop(((struct named_group *)object)->group);
}

int give_group(struct call *call, MPI_Group *handle, struct group *group)
{
    struct named_group *named = NULL;
    if (check_memory(call, group) && give(call, handle, MPI_GROUP_EMPTY) == MPI_SUCCESS &&
        group->size)
        named = object_create(call, KIND_GROUP, sizeof *named, destroy);
    if (!named) {
        group_drop(group);
        return call->code;
    }
    named->group = group;
    return give(call, handle, named->object.handle);
}

static int *positions_in(struct call *call, const struct group *group)
{
    int *positions = group_positions(group, library.world.all.size);
    return check_memory(call, positions) ? positions : NULL;
}

int give_comparison(struct call *call, int *result, const struct group *one,
                    const struct group *other)
{
    if (one == other || one->size != other->size)
        return give(call, result, one == other ? MPI_IDENT : MPI_UNEQUAL);
    int *positions = positions_in(call, other), verdict = MPI_IDENT;
    for (int i = 0; positions && i < one->size; i++) {
        int position = positions[group_at(one, i)];
        verdict = MAX(verdict, position == GROUP_NOBODY ? MPI_UNEQUAL
                               : position != i          ? MPI_SIMILAR
                                                        : MPI_IDENT);
    }
    free(positions);
    return call->code ? call->code : give(call, result, verdict);
}

ALSO_MPI(Group_compare);
int PMPI_Group_compare(MPI_Group one, MPI_Group other, int *result)
{
    struct call call = CALL;
    struct group *first, *second;
    return check_group(&call, one, &first) && check_group(&call, other, &second)
               ? give_comparison(&call, result, first, second)
               : call.code;
}

ALSO_MPI(Group_size);
int PMPI_Group_size(MPI_Group handle, int *size)
{
    struct call call = CALL;
    struct group *group;
    return check_group(&call, handle, &group) ? give(&call, size, group->size) : call.code;
}

static int rank_or_undefined(int position)
{
    return position == GROUP_NOBODY ? MPI_UNDEFINED : position;
}

ALSO_MPI(Group_rank);
int PMPI_Group_rank(MPI_Group handle, int *rank)
{
    struct call call = CALL;
    struct group *group;
    return check_group(&call, handle, &group)
               ? give(&call, rank, rank_or_undefined(group_position(group, library.world.all.rank)))
               : call.code;
}

static bool check_rank(struct call *call, const struct group *group, long rank)
{
    return (rank >= 0 && rank < group->size) ||
           call_refuse(call, MPI_ERR_RANK, "there is no rank %ld among %d", rank, group->size);
}

ALSO_MPI(Group_translate_ranks);
int PMPI_Group_translate_ranks(MPI_Group one, int count, const int *ranks, MPI_Group other,
                               int *translated)
{
    struct call call = CALL;
    struct group *from, *to;
    if (!check_group(&call, one, &from) || !check_group(&call, other, &to) ||
        !check_array(&call, count, ranks, "list of ranks") ||
        !check_array(&call, count, translated, "result"))
        return call.code;
    int *positions = positions_in(&call, to);
    for (int i = 0;
         positions && i < count && (ranks[i] == MPI_PROC_NULL || check_rank(&call, from, ranks[i]));
         i++)
        translated[i] = ranks[i] == MPI_PROC_NULL
                            ? MPI_PROC_NULL
                            : rank_or_undefined(positions[group_at(from, ranks[i])]);
    free(positions);
    return call.code;
}

enum set_operation { UNION, INTERSECTION, DIFFERENCE };

static int combine(struct call *call, MPI_Group one, MPI_Group other, enum set_operation operation,
                   MPI_Group *result)
{
    struct group *first, *second;
    if (!check_group(call, one, &first) || !check_group(call, other, &second))
        return call->code;
    const struct group *sifted = operation == UNION ? second : first;
    int *positions = positions_in(call, operation == UNION ? first : second);
    if (!positions)
        return call->code;
    struct group *made = group_with_room(first->size + second->size);
    for (int i = 0; made && operation == UNION && i < first->size; i++)
        group_add(made, group_at(first, i));
    for (int i = 0; made && i < sifted->size; i++)
        if ((positions[group_at(sifted, i)] != GROUP_NOBODY) == (operation == INTERSECTION))
            group_add(made, group_at(sifted, i));
    free(positions);
    return give_group(call, result, made);
}

ALSO_MPI(Group_union);
int PMPI_Group_union(MPI_Group one, MPI_Group other, MPI_Group *result)
{
    return combine(&CALL, one, other, UNION, result);
}

ALSO_MPI(Group_intersection);
int PMPI_Group_intersection(MPI_Group one, MPI_Group other, MPI_Group *result)
{
    return combine(&CALL, one, other, INTERSECTION, result);
}

ALSO_MPI(Group_difference);
int PMPI_Group_difference(MPI_Group one, MPI_Group other, MPI_Group *result)
{
    return combine(&CALL, one, other, DIFFERENCE, result);
}

/* Single ranks, or triples of a first, a last and a stride. */
struct choice {
    int count;
    const int *numbers;
    bool has_ranges, excludes;
};

static bool mark_chosen(struct call *call, const struct group *group, struct choice choice,
                        bool *is_chosen, struct group *made)
{
    for (const int *at = choice.numbers; choice.count--; at += choice.has_ranges ? 3 : 1) {
        long last = at[choice.has_ranges], stride = choice.has_ranges ? at[2] : 1;
        if (!stride || (last - *at) * stride < 0)
            return call_refuse(call, MPI_ERR_ARG, "a stride of %ld does not lead from %d to %ld",
                               stride, *at, last);
        for (long rank = *at; (last - rank) * stride >= 0; rank += stride) {
            if (!check_rank(call, group, rank))
                return false;
            if (is_chosen[rank])
                return call_refuse(call, choice.has_ranges ? MPI_ERR_ARG : MPI_ERR_RANK,
                                   "rank %ld is given twice", rank);
            is_chosen[rank] = true;
            if (!choice.excludes)
                group_add(made, group_at(group, (int)rank));
        }
    }
    return true;
}

static int choose(struct call *call, MPI_Group handle, struct choice choice, MPI_Group *result)
{
    struct group *group;
    if (!check_group(call, handle, &group) ||
        !check_array(call, choice.count, choice.numbers, "list of ranks"))
        return call->code;
    bool *is_chosen = calloc((size_t)group->size + 1, sizeof *is_chosen);
    struct group *made = group_with_room(group->size);
    if (check_memory(call, is_chosen) && check_memory(call, made) &&
        mark_chosen(call, group, choice, is_chosen, made)) {
        for (int rank = 0; choice.excludes && rank < group->size; rank++)
            if (!is_chosen[rank])
                group_add(made, group_at(group, rank));
        give_group(call, result, group_hold(made));
    }
    group_drop(made);
    free(is_chosen);
    return call->code;
}

ALSO_MPI(Group_incl);
int PMPI_Group_incl(MPI_Group group, int count, const int *ranks, MPI_Group *result)
{
    return choose(&CALL, group, (struct choice){count, ranks}, result);
}

ALSO_MPI(Group_excl);
int PMPI_Group_excl(MPI_Group group, int count, const int *ranks, MPI_Group *result)
{
    return choose(&CALL, group, (struct choice){count, ranks, .excludes = true}, result);
}

ALSO_MPI(Group_range_incl);
int PMPI_Group_range_incl(MPI_Group group, int count, int ranges[][3], MPI_Group *result)
{
    return choose(&CALL, group, (struct choice){count, (int *)ranges, true}, result);
}

ALSO_MPI(Group_range_excl);
int PMPI_Group_range_excl(MPI_Group group, int count, int ranges[][3], MPI_Group *result)
{
    return choose(&CALL, group, (struct choice){count, (int *)ranges, true, true}, result);
}

ALSO_MPI(Group_free);
int PMPI_Group_free(MPI_Group *handle)
{
    struct call call = CALL;
    struct group *group;
    if (!check_pointer(&call, handle, "group") || !check_group(&call, *handle, &group))
        return call.code;
    if (*handle != MPI_GROUP_EMPTY)
        object_drop(object_find(&call, KIND_GROUP, *handle));
    return give(&call, handle, MPI_GROUP_NULL);
}
