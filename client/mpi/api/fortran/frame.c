#include "client/mpi/api/fortran/frame.h"

#include <stdlib.h>
#include <string.h>

struct loan *frame_lend(struct frame *frame, size_t count, size_t size)
{
    size_t bytes;
    bool is_absurd = __builtin_mul_overflow(count, size, &bytes) || bytes > PTRDIFF_MAX;
    struct loan *loan = is_absurd ? NULL : calloc(1, sizeof *loan + bytes);
    if (!loan) {
        frame->failure = MPI_ERR_NO_MEM;
        frame->reason = "out of memory for a copy of an argument";
        return NULL;
    }
    loan->next = frame->loans;
    loan->count = count;
    return frame->loans = loan;
}

void frame_end(struct frame *frame, int code, int *ierror)
{
    while (frame->loans) {
        struct loan *loan = frame->loans;
        frame->loans = loan->next;
        if (loan->settle)
            loan->settle(loan);
        if (!loan->is_kept || code != MPI_SUCCESS)
            free(loan);
    }
    give_code(code, ierror);
}

static void *lend(struct frame *frame, MPI_Count count, size_t size, void *home,
                  void (*settle)(struct loan *loan))
{
    struct loan *loan = frame_lend(frame, (size_t)MAX(count, 0), size);
    if (!loan)
        return NULL;
    loan->home = home;
    loan->settle = settle;
    return loan->memory;
}

void *buffer_in(void *buffer)
{
    return IS_BOTTOM(buffer)             ? MPI_BOTTOM
           : IS_IN_PLACE(buffer)         ? MPI_IN_PLACE
           : IS_BUFFER_AUTOMATIC(buffer) ? MPI_BUFFER_AUTOMATIC
                                         : buffer;
}

void *buffer_out(void *buffer)
{
    return buffer == MPI_BUFFER_AUTOMATIC ? F08_BUFFER_AUTOMATIC : buffer;
}

int *weights_in(int *weights)
{
    return IS_UNWEIGHTED(weights)      ? MPI_UNWEIGHTED
           : IS_WEIGHTS_EMPTY(weights) ? MPI_WEIGHTS_EMPTY
                                       : weights;
}

/* A status that the call only reads may be a constant. */
static void settle_statuses(struct loan *loan)
{
    if (memcmp(loan->home, loan->memory, loan->count * sizeof(MPI_Status)) != 0)
        memcpy(loan->home, loan->memory, loan->count * sizeof(MPI_Status));
}

/* A status has the same bytes in both languages, but C may need them better aligned. */
MPI_Status *statuses_in(struct frame *frame, int *statuses, MPI_Count count)
{
    _Static_assert(sizeof(MPI_Status) == MPI_F_STATUS_SIZE * sizeof(int), "it is copied whole");
    if (IS_STATUS_IGNORE(statuses))
        return MPI_STATUS_IGNORE;
    if ((uintptr_t)statuses % alignof(MPI_Status) == 0 || count <= 0)
        return (MPI_Status *)statuses;
    MPI_Status *copy = lend(frame, count, sizeof *copy, statuses, settle_statuses);
    return copy ? memcpy(copy, statuses, (size_t)count * sizeof *copy) : NULL;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): a type cannot have them */
#define HANDLE_ARRAY(name, Name, type, is_read)                                                    \
    static void settle_##name(struct loan *loan)                                                   \
    {                                                                                              \
        const type *handles = (void *)loan->memory;                                                \
        for (size_t i = 0; i < loan->count; i++)                                                   \
            if (handles[i])                                                                        \
                ((int *)loan->home)[i] = HANDLE_OUT(Name, handles[i]);                             \
    }                                                                                              \
    type *name##_in(struct frame *frame, int *handles, MPI_Count count, bool comes_back)           \
    {                                                                                              \
        type *copy = lend(frame, count, sizeof(type), handles, comes_back ? settle_##name : NULL); \
        for (MPI_Count i = 0; copy && (is_read) && i < count; i++)                                 \
            copy[i] = HANDLE_IN(Name, type, handles[i]);                                           \
        return copy;                                                                               \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

HANDLE_ARRAY(requests, Request, MPI_Request, true)
HANDLE_ARRAY(datatypes, Type, MPI_Datatype, !comes_back)
HANDLE_ARRAY(infos, Info, MPI_Info, true)

MPI_Aint *addresses_in(struct frame *frame, const int *integers, int count)
{
    MPI_Aint *addresses = lend(frame, count, sizeof *addresses, NULL, NULL);
    for (int i = 0; addresses && i < count; i++)
        addresses[i] = integers[i];
    return addresses;
}

void count_from_one(int *indices, int count)
{
    for (int i = 0; i < count; i++)
        indices[i]++;
}

static size_t trimmed_length(const char *text, size_t length)
{
    while (length && text[length - 1] == ' ')
        length--;
    return length;
}

char *string_in(struct frame *frame, const char *text, size_t length, bool is_label)
{
    length = trimmed_length(text, length);
    for (; !is_label && length && *text == ' '; length--)
        text++;
    char *copy = lend(frame, 1, length + 1, NULL, NULL);
    return copy && length ? memcpy(copy, text, length) : copy;
}

char *string_room(struct frame *frame, size_t length)
{
    size_t longest = MAX(MPI_MAX_LIBRARY_VERSION_STRING, MPI_MAX_PORT_NAME);
    return lend(frame, 1, MAX(length, longest) + 1, NULL, NULL);
}

void string_out(char *place, size_t length, const char *text)
{
    size_t used = strnlen(text, length);
    memcpy(place, text, used);
    memset(place + used, ' ', length - used);
}

/* So many strings that lie `stride` apart, and a NULL. */
static char **list_in(struct frame *frame, const char *first, size_t length, size_t stride,
                      int count)
{
    char **list = lend(frame, (MPI_Count)MAX(count, 0) + 1, sizeof *list, NULL, NULL);
    for (int i = 0; list && i < count; i++)
        list[i] = string_in(frame, first + (size_t)i * stride, length, false);
    return list;
}

char **commands_in(struct frame *frame, const char *commands, size_t length, int count)
{
    return list_in(frame, commands, length, length, count);
}

/* A blank one ends the list. */
static char **arguments_in(struct frame *frame, const char *first, size_t length, size_t stride)
{
    int count = 0;
    while (trimmed_length(first + (size_t)count * stride, length))
        count++;
    return list_in(frame, first, length, stride, count);
}

char **argv_in(struct frame *frame, const char *argv, size_t length)
{
    return IS_ARGV_NULL(argv) ? MPI_ARGV_NULL : arguments_in(frame, argv, length, length);
}

/* Each command has a row of the array, so its arguments are not adjacent. */
char ***argvs_in(struct frame *frame, const char *argvs, size_t length, int count)
{
    char ***lists = IS_ARGV_NULL(argvs) ? NULL : lend(frame, count, sizeof *lists, NULL, NULL);
    for (int i = 0; lists && i < count; i++)
        lists[i] = arguments_in(frame, argvs + (size_t)i * length, length, (size_t)count * length);
    return lists ? lists : MPI_ARGVS_NULL;
}

/* In a program that is not position-independent, each name of a function has its own address. */
callback_fn mpi_conversion_fn_null_, mpi_conversion_fn_null_c_;
callback_fn f08_conversion_fn_null __asm__("__mpi_f08_callbacks_MOD_mpi_conversion_fn_null");
callback_fn f08_conversion_fn_null_c __asm__("__mpi_f08_callbacks_MOD_mpi_conversion_fn_null_c");

bool is_no_conversion(callback_fn *function)
{
    return function == mpi_conversion_fn_null_ || function == mpi_conversion_fn_null_c_ ||
           function == f08_conversion_fn_null || function == f08_conversion_fn_null_c;
}
