#include "client/mpi/api/library.h"

#include <stdio.h>
#include <stdlib.h>

struct library library = {.world.no_file.kind = OBJECT_FILE,
                          .early_lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP};

struct temporary {
    struct temporary *next;
    max_align_t memory[];
};

void call_die(const char *function, const struct error *error)
{
    struct phrase whole = phrase_format("%s: %s", function, error->text);
    pmi_client_fail(library.world.pmi, whole.text);
}

void call_refuse_outside_job(const char *function)
{
    call_die(function, library.world.phase == BEFORE_INIT
                           ? &(struct error){"called before MPI_Init"}
                           : &(struct error){"called after MPI_Finalize"});
}

/* Only a call that has the early lock makes the other, so all agree on which is in force. Using a
 * mutex rightly cannot fail. */
void call_begin_anytime(struct call *call, const char *function)
{
    call_begin_unlocked(call, function);
    (void)pthread_mutex_lock(&library.early_lock);
    call->threads = library.world.threads;
    call->has_early_lock = !call->threads;
    if (call->threads) {
        (void)pthread_mutex_unlock(&library.early_lock);
        threads_lock(call->threads);
    }
    library.world.call = function;
}

void *call_allocate(struct call *call, size_t count, size_t size)
{
    size_t bytes;
    bool is_absurd = __builtin_mul_overflow(count, size, &bytes) || bytes > PTRDIFF_MAX;
    if (!is_absurd && bytes <= sizeof call->scratch - call->scratch_used) {
        char *memory = call->scratch + call->scratch_used;
        call->scratch_used += roundup(bytes, alignof(max_align_t));
        return memset(memory, 0, bytes);
    }
    struct temporary *temporary = is_absurd ? NULL : calloc(1, sizeof *temporary + bytes);
    if (!temporary) {
        error_format_code(&call->error, ERR_NO_MEM, "out of memory for an array of %zu", count);
        return NULL;
    }
    temporary->next = call->temporaries;
    call->temporaries = temporary;
    return temporary->memory;
}

void call_release(struct call *call)
{
    for (struct temporary *each = call->temporaries, *next; each; each = next) {
        next = each->next;
        free(each);
    }
    if (call->threads)
        threads_unlock(call->threads);
    if (call->has_early_lock)
        (void)pthread_mutex_unlock(&library.early_lock);
    call->temporaries = NULL;
    call->threads = NULL;
    call->has_early_lock = false;
}

/* Programs compare the codes of bad arguments with their classes, so those stay bare. */
static bool has_detail(int class)
{
    switch (class) {
    case ERR_ACCESS:
    case ERR_BAD_FILE:
    case ERR_FILE_EXISTS:
    case ERR_FILE_IN_USE:
    case ERR_IO:
    case ERR_NAME:
    case ERR_NO_SPACE:
    case ERR_NO_SUCH_FILE:
    case ERR_PORT:
    case ERR_QUOTA:
    case ERR_READ_ONLY:
    case ERR_SERVICE:
    case ERR_SPAWN:
        return true;
    default:
        return false;
    }
}

bool call_keep_detail(const struct call *call, int code)
{
    char *text;
    if (!has_detail(call->error.code) ||
        (!library.details && !(library.details = calloc(DETAILS_KEPT, sizeof(struct detail)))) ||
        asprintf(&text, "%s: %s", call->function, call->error.text) < 0)
        return false;
    struct detail *detail = &library.details[library.detail_count++ % DETAILS_KEPT];
    free(detail->text);
    *detail = (struct detail){code, text};
    return true;
}

const char *detail_of(int code)
{
    for (unsigned age = 1; library.details && age <= DETAILS_KEPT; age++) {
        const struct detail *detail = &library.details[(library.detail_count - age) % DETAILS_KEPT];
        if (detail->code == code)
            return detail->text;
    }
    return NULL;
}

struct object *call_stand_in(struct call *call, enum object_kind kind, struct errhandler *handler)
{
    bool serves = handler && (!handler->function || handler->serves == kind);
    call->stand_in = (struct object){.kind = kind, .errhandler = handler};
    return serves ? &call->stand_in : NULL;
}

static bool was_given_no_handler(const struct object *object)
{
    return object->kind == OBJECT_COMM && !object->errhandler &&
           !((const struct comm *)object)->session;
}

/* An error that has no object is MPI_COMM_SELF's in MPI 4, and the world's in MPI 3. Programs of
 * MPICH also count on the world's handler for a communicator that they made before setting it. */
struct object *call_owner(const struct call *call)
{
    struct object *all = &library.world.all.object, *self = &library.world.self.object;
    if (!call->owner)
        return errhandler_of(self)->object.index == ERRORS_ARE_FATAL ? all : self;
    return was_given_no_handler(call->owner) ? all : call->owner;
}
