/* Preloaded into the ranks of a timed job, to note when MPI_Init and MPI_Session_init begin and
 * end, and MPI_Finalize begins. These functions have the same form in every MPI's ABI. One of their
 * names often calls another, so only the outermost call counts. */
#include <dlfcn.h>
#include <link.h>
#include <stdatomic.h>

#include "common/timing_slot.h"

int MPI_Init(int *argc, char ***argv);
int PMPI_Init(int *argc, char ***argv);
int MPI_Init_thread(int *argc, char ***argv, int required, int *provided);
int PMPI_Init_thread(int *argc, char ***argv, int required, int *provided);
/* A handle is an int or a pointer, and either is passed in one register. */
int MPI_Session_init(uintptr_t info, uintptr_t errhandler, void *session);
int PMPI_Session_init(uintptr_t info, uintptr_t errhandler, void *session);
int MPI_Finalize(void);
int PMPI_Finalize(void);

/* What the caller gets if no MPI library is loaded: anything but MPI_SUCCESS. */
enum { NO_LIBRARY = 1 };

/* MPI lets a process initialize only once, and from one thread. */
static struct timing_slot *slot;
static int depth;

static const struct link_map *object_at(const void *address)
{
    Dl_info unused;
    void *object;
    return dladdr1(address, &unused, &object, RTLD_DL_LINKMAP) ? object : NULL;
}

/* RTLD_NEXT misses a library that was loaded with RTLD_LOCAL, as by Python. */
static void *find_real(const char *name)
{
    void *real = dlsym(RTLD_NEXT, name);
    const struct link_map *own = object_at(&depth);
    for (const struct link_map *object = own; object && !real; object = object->l_next) {
        void *library = dlopen(object->l_name, RTLD_LAZY | RTLD_NOLOAD);
        real = library ? dlsym(library, name) : NULL;
        real = real && object_at(real) != own ? real : NULL;
        if (library)
            (void)dlclose(library); /* it was loaded before, and stays */
    }
    return real;
}

static void begin_init(void)
{
    if (depth++ || slot)
        return;
    slot = timing_slot_find();
    if (slot && !slot->init_began)
        slot->init_began = clock_ns();
}

static int end_init(int result)
{
    if (!--depth && slot && !slot->init_ended)
        slot->init_ended = clock_ns();
    return result;
}

static int call_init(const char *name, int *argc, char ***argv)
{
    int (*real)(int *, char ***) = find_real(name);
    begin_init();
    return end_init(real ? real(argc, argv) : NO_LIBRARY);
}

static int call_init_thread(const char *name, int *argc, char ***argv, int required, int *provided)
{
    int (*real)(int *, char ***, int, int *) = find_real(name);
    begin_init();
    return end_init(real ? real(argc, argv, required, provided) : NO_LIBRARY);
}

/* Any thread may begin a session, so this keeps no state but the slot's. */
static int call_session_init(const char *name, uintptr_t info, uintptr_t errhandler, void *session)
{
    static atomic_flag has_begun = ATOMIC_FLAG_INIT;
    int (*real)(uintptr_t, uintptr_t, void *) = find_real(name);
    struct timing_slot *own = atomic_flag_test_and_set(&has_begun) ? NULL : timing_slot_find();
    if (own && !own->session_began)
        own->session_began = clock_ns();
    int result = real ? real(info, errhandler, session) : NO_LIBRARY;
    if (own && !own->session_ended)
        own->session_ended = clock_ns();
    return result;
}

static int call_finalize(const char *name)
{
    int (*real)(void) = find_real(name);
    if (slot && !slot->finalize_began)
        slot->finalize_began = clock_ns();
    return real ? real() : NO_LIBRARY;
}

int MPI_Init(int *argc, char ***argv)
{
    return call_init(__func__, argc, argv);
}

int PMPI_Init(int *argc, char ***argv)
{
    return call_init(__func__, argc, argv);
}

int MPI_Init_thread(int *argc, char ***argv, int required, int *provided)
{
    return call_init_thread(__func__, argc, argv, required, provided);
}

int PMPI_Init_thread(int *argc, char ***argv, int required, int *provided)
{
    return call_init_thread(__func__, argc, argv, required, provided);
}

int MPI_Session_init(uintptr_t info, uintptr_t errhandler, void *session)
{
    return call_session_init(__func__, info, errhandler, session);
}

int PMPI_Session_init(uintptr_t info, uintptr_t errhandler, void *session)
{
    return call_session_init(__func__, info, errhandler, session);
}

int MPI_Finalize(void)
{
    return call_finalize(__func__);
}

int PMPI_Finalize(void)
{
    return call_finalize(__func__);
}
