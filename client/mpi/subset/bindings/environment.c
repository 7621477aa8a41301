/* Starting, ending, and what a program may ask about its surroundings. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/utsname.h>

#include "client/mpi/subset/bindings/internal.h"

struct library library;

static int initialize(struct call *call, int thread_level)
{
    struct error error;
    if (library.phase != BEFORE_INIT)
        return call_raise(call, MPI_ERR_OTHER, "MPI has been initialized already");
    call_must(call, world_join(&library.world, &error), &error);
    communicators_open();
    library.errors.last_class = MPI_ERR_LASTCODE;
    library.thread_level = thread_level;
    library.main_thread = pthread_self();
    library.phase = RUNNING;
    return MPI_SUCCESS;
}

ALSO_MPI(Init);
int PMPI_Init(int *argc, char ***argv)
{
    return initialize(&CALL, MPI_THREAD_SINGLE);
}

ALSO_MPI(Init_thread);
int PMPI_Init_thread(int *argc, char ***argv, int required, int *provided)
{
    int level = MAX(MPI_THREAD_SINGLE, MIN(required, MPI_THREAD_SERIALIZED));
    if (provided)
        *provided = level;
    return initialize(&CALL, level);
}

ALSO_MPI(Finalize);
int PMPI_Finalize(void)
{
    struct call call = CALL;
    struct error error;
    check_running(&call);
    if (attributes_delete_all(&call, MPI_COMM_SELF) || attributes_delete_all(&call, MPI_COMM_WORLD))
        return call.code;
    call_must(&call, send_buffer_drain(&library.send_buffer, library.world.channel, &error),
              &error);
    call_must(&call, world_leave(&library.world, &error), &error);
    requests_release();
    attributes_release();
    library.all.handler = library.self.handler = handler_that_is_fatal();
    objects_release();
    user_errors_release();
    library.phase = AFTER_FINALIZE;
    return MPI_SUCCESS;
}

ALSO_MPI(Abort);
int PMPI_Abort(MPI_Comm comm, int code)
{
    pmi_client_abort(library.world.pmi, code, "");
}

ALSO_MPI(Initialized);
int PMPI_Initialized(int *flag)
{
    return give(&CALL, flag, library.phase != BEFORE_INIT);
}

ALSO_MPI(Finalized);
int PMPI_Finalized(int *flag)
{
    return give(&CALL, flag, library.phase == AFTER_FINALIZE);
}

ALSO_MPI(Query_thread);
int PMPI_Query_thread(int *provided)
{
    return give(&CALL, provided, library.thread_level);
}

ALSO_MPI(Is_thread_main);
int PMPI_Is_thread_main(int *flag)
{
    return give(&CALL, flag, pthread_equal(pthread_self(), library.main_thread) != 0);
}

ALSO_MPI(Get_version);
int PMPI_Get_version(int *version, int *subversion)
{
    struct call call = CALL;
    give(&call, version, MPI_VERSION);
    return give(&call, subversion, MPI_SUBVERSION);
}

static int give_text(struct call *call, char *text, size_t room, int *length, const char *value)
{
    if (!check_pointer(call, text, "text"))
        return call->code;
    snprintf(text, room, "%s", value);
    return give(call, length, (int)strlen(text));
}

ALSO_MPI(Get_library_version);
int PMPI_Get_library_version(char *version, int *length)
{
    return give_text(&CALL, version, MPI_MAX_LIBRARY_VERSION_STRING, length,
                     "Pando " PACKAGE_VERSION ", a subset of MPI with the ABI of MPICH");
}

ALSO_MPI(Get_processor_name);
int PMPI_Get_processor_name(char *name, int *length)
{
    struct utsname machine;
    if (uname(&machine) < 0)
        return call_raise(&CALL, MPI_ERR_OTHER, "cannot read this machine's name");
    return give_text(&CALL, name, MPI_MAX_PROCESSOR_NAME, length, machine.nodename);
}

ALSO_MPI(Wtime);
double PMPI_Wtime(void)
{
    return (double)clock_ns() / 1e9;
}

ALSO_MPI(Wtick);
double PMPI_Wtick(void)
{
    struct timespec tick = {0, 1};
    (void)clock_getres(CLOCK_MONOTONIC, &tick); /* Linux always has this clock */
    return (double)tick.tv_sec + (double)tick.tv_nsec / 1e9;
}

ALSO_MPI(Alloc_mem);
int PMPI_Alloc_mem(MPI_Aint size, MPI_Info info, void *memory)
{
    enum { CACHE_LINE = 64 };
    struct call call = CALL;
    if (size < 0)
        return call_raise(&call, MPI_ERR_ARG, "the size is %ld", size);
    if (check_pointer(&call, memory, "result") &&
        posix_memalign(memory, CACHE_LINE, (size_t)MAX(size, 1)) != 0)
        call_raise(&call, MPI_ERR_NO_MEM, "cannot allocate %ld bytes", size);
    return call.code;
}

ALSO_MPI(Free_mem);
int PMPI_Free_mem(void *memory)
{
    free(memory);
    return MPI_SUCCESS;
}
