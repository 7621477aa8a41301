/* Starting, ending, and what a program may ask about its surroundings. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/utsname.h>

#include "client/mpi/bindings/internal.h"

struct library library;

static int initialize(struct call *call, int thread_level)
{
    struct error error;
    if (library.phase != BEFORE_INIT)
        return call_raise(call, MPI_ERR_OTHER, "MPI has been initialized already");
    call_must(call, world_join(&library.world, &error), &error);
    library.all = (struct communicator){&library.world.all, MPI_ERRORS_ARE_FATAL};
    library.self = (struct communicator){&library.world.self, MPI_ERRORS_ARE_FATAL};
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
    call_must(&call, send_buffer_drain(&library.send_buffer, library.world.channel, &error),
              &error);
    call_must(&call, world_leave(&library.world, &error), &error);
    requests_release();
    library.phase = AFTER_FINALIZE;
    return MPI_SUCCESS;
}

ALSO_MPI(Abort);
int PMPI_Abort(MPI_Comm comm, int code)
{
    pmi_client_abort(library.world.pmi, code, "");
}

static int give(struct call *call, int *result, int value)
{
    if (check_pointer(call, result, "result"))
        *result = value;
    return call->code;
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

ALSO_MPI(Comm_rank);
int PMPI_Comm_rank(MPI_Comm comm, int *rank)
{
    struct call call = CALL;
    return check_comm(&call, comm) ? give(&call, rank, call.communicator->comm->rank) : call.code;
}

ALSO_MPI(Comm_size);
int PMPI_Comm_size(MPI_Comm comm, int *size)
{
    struct call call = CALL;
    return check_comm(&call, comm) ? give(&call, size, call.communicator->comm->size) : call.code;
}

ALSO_MPI(Type_size);
int PMPI_Type_size(MPI_Datatype type, int *size)
{
    struct call call = CALL;
    const struct datatype *datatype;
    return check_type(&call, type, &datatype) ? give(&call, size, datatype->size) : call.code;
}

static const int *attribute_of(int key)
{
    static const int tag_limit = TAG_LIMIT, no_host = MPI_PROC_NULL, any_rank = MPI_ANY_SOURCE,
                     no = 0;
    switch (key) {
    case MPI_TAG_UB:
        return &tag_limit;
    case MPI_HOST:
        return &no_host;
    case MPI_IO:
        return &any_rank;
    case MPI_WTIME_IS_GLOBAL:
        return &no;
    case MPI_UNIVERSE_SIZE:
        return &library.world.pmi->universe_size;
    case MPI_APPNUM:
        return &library.world.pmi->appnum;
    default:
        return NULL;
    }
}

ALSO_MPI(Comm_get_attr);
int PMPI_Comm_get_attr(MPI_Comm comm, int key, void *value, int *flag)
{
    struct call call = CALL;
    if (!check_comm(&call, comm) || !check_pointer(&call, value, "value"))
        return call.code;
    const int *attribute = attribute_of(key);
    if (!attribute)
        return call_raise(&call, MPI_ERR_KEYVAL, "%#x is no attribute key", key);
    *(const int **)value = attribute;
    bool is_unknown = (key == MPI_UNIVERSE_SIZE || key == MPI_APPNUM) && *attribute < 0;
    return give(&call, flag, !is_unknown);
}
