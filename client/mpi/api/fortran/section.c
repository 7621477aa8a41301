#include "client/mpi/api/fortran/section.h"

#include <stdlib.h>
#include <string.h>

/* False if the array is contiguous, as one of assumed size is, whose last extent is negative. */
static bool read_section(const struct descriptor *array, struct section *section)
{
    section->base = array->base;
    section->size = section->run = array->element_size;
    section->rank = 0;
    for (int i = 0; i < array->rank; i++) {
        ptrdiff_t count = array->dimensions[i].upper - array->dimensions[i].lower + 1;
        ptrdiff_t unit = array->span ? array->span : (ptrdiff_t)array->element_size;
        ptrdiff_t stride = array->dimensions[i].stride * unit;
        if (count <= 0 || !section->size)
            return false;
        if (!section->rank && stride == (ptrdiff_t)section->run)
            section->run *= (size_t)count;
        else if (count > 1)
            section->axes[section->rank++] = (struct axis){(size_t)count, stride};
        section->size *= (size_t)count;
    }
    return section->rank > 0;
}

void *section_whole(struct frame *frame, const struct descriptor *array)
{
    struct section section;
    if (read_section(array, &section)) {
        frame->failure = MPI_ERR_BUFFER;
        frame->reason = "the array section is not contiguous, which this memory must be";
    }
    return buffer_in(array->base);
}

static void free_datatype(struct loan *loan)
{
    (void)PMPI_Type_free((MPI_Datatype *)loan->memory);
}

void *section_typed(struct frame *frame, const struct descriptor *array, int partitions,
                    MPI_Count *count, MPI_Datatype *datatype)
{
    struct section section;
    if (!read_section(array, &section))
        return buffer_in(array->base);
    struct loan *loan = frame_lend(frame, 1, sizeof *datatype);
    MPI_Datatype given = *datatype;
    if (!frame->failure)
        frame->failure =
            pando_fortran_describe(&section, partitions, *count, datatype, &frame->reason);
    if (*datatype != given) {
        memcpy(loan->memory, datatype, sizeof *datatype);
        loan->settle = free_datatype;
        *count = 1;
    }
    return array->base;
}

/* If the call writes it, the bytes are there twice, and only those that have changed go back.
 * Another operation may be receiving into the rest of the section. */
struct copy {
    struct section section;
    bool is_written;
    alignas(max_align_t) char bytes[];
};

static void copy_in(struct copy *copy)
{
    const struct section *section = &copy->section;
    for (size_t done = 0; done < section->size; done += section->run)
        memcpy(copy->bytes + done, section->base + section_locate(section, done), section->run);
    if (copy->is_written)
        memcpy(copy->bytes + section->size, copy->bytes, section->size);
}

static void copy_out(struct loan *loan)
{
    struct copy *copy = (struct copy *)loan->memory;
    const struct section *section = &copy->section;
    for (size_t done = 0; copy->is_written && done < section->size; done += section->run) {
        char *home = section->base + section_locate(section, done);
        char *now = copy->bytes + done, *before = now + section->size;
        for (size_t i = 0; i < section->run; i++)
            if (now[i] != before[i])
                home[i] = before[i] = now[i];
    }
}

void *section_copied(struct frame *frame, const struct descriptor *array, bool is_written)
{
    struct section section;
    if (!read_section(array, &section))
        return buffer_in(array->base);
    struct loan *loan = frame_lend(frame, 1, sizeof(struct copy) + (section.size << is_written));
    if (!loan)
        return NULL;
    struct copy *copy = (struct copy *)loan->memory;
    copy->section = section;
    copy->is_written = is_written;
    loan->settle = copy_out;
    copy_in(copy);
    return copy->bytes;
}

static void notify(void *state, enum request_event event)
{
    for (struct loan *loan = state, *next; loan; loan = next) {
        next = loan->next;
        if (event == REQUEST_IS_GONE)
            free(loan);
        else if (event == REQUEST_STARTS)
            copy_in((struct copy *)loan->memory);
        else
            copy_out(loan);
    }
}

void section_follow(struct frame *frame, int request)
{
    if (frame->loans)
        pando_fortran_follow(request, notify, frame->loans);
    frame->loans = NULL;
}
