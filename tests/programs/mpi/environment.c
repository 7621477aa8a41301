/* Starting and ending, info objects, error codes and handlers, and conversions for Fortran.
 * Ranks: 1 2 */
#include <mpi.h>
#include <stdbool.h>
#include <stdint.h>
#include <unistd.h>

#include "../check.h"
#include "guard.h"

static int class_of(int code)
{
    int class;
    CHECK(MPI_Error_class(code, &class) == MPI_SUCCESS);
    return class;
}

static bool info_has(MPI_Info info, const char *key, const char *expected)
{
    char value[MPI_MAX_INFO_VAL + 1];
    int room = sizeof value, found;
    MPI_Info_get_string(info, key, &room, value, &found);
    return found && strcmp(value, expected) == 0 && room == (int)strlen(expected) + 1;
}

static void check_info(void)
{
    MPI_Info info, copy;
    char text[MPI_MAX_INFO_KEY + 1] = "untouched";
    int number = 0, found;
    MPI_Info_create(&info);
    MPI_Info_set(info, "first", "one");
    MPI_Info_set(info, "second", "two");
    MPI_Info_set(info, "third", "three");
    MPI_Info_set(info, "first", "another");
    MPI_Info_dup(info, &copy);
    MPI_Info_delete(info, "second");
    CHECK(!MPI_Info_get_nkeys(info, &number) && number == 2);
    CHECK(!MPI_Info_get(info, "second", 8, text, &found) && !found && *text == 'u');
    CHECK(!MPI_Info_get_nthkey(info, 1, text) && strcmp(text, "third") == 0);
    CHECK(info_has(copy, "first", "another") && info_has(copy, "second", "two"));
    CHECK(!MPI_Info_get_valuelen(info, "third", &number, &found) && found && number == 5);
    CHECK(!MPI_Info_get(info, "third", 5, text, &found) && found && strcmp(text, "three") == 0);
    number = 3;
    MPI_Info_get_string(info, "third", &number, text, &found);
    CHECK(found && number == 6 && strcmp(text, "th") == 0);
    number = 0;
    CHECK(!MPI_Info_get_string(info, "first", &number, text, &found) && number == 8 &&
          *text == 't');
    CHECK(!MPI_Info_free(&info) && info == MPI_INFO_NULL && !MPI_Info_free(&copy));
}

static void check_bad_info(void)
{
    char long_text[MPI_MAX_INFO_VAL + 2] = "";
    MPI_Info info;
    memset(long_text, 'x', sizeof long_text - 1);
    MPI_Info_create(&info);
    CHECK(class_of(MPI_Info_set(info, long_text, "v")) == MPI_ERR_INFO_KEY);
    CHECK(class_of(MPI_Info_set(info, "key", long_text)) == MPI_ERR_INFO_VALUE);
    CHECK(class_of(MPI_Info_delete(info, "key")) == MPI_ERR_INFO_NOKEY);
    CHECK(class_of(MPI_Info_get_nthkey(info, 0, long_text)) == MPI_ERR_ARG);
    if (ON_PANDO) /* MPICH gives MPI_ERR_ARG. */
        CHECK(class_of(MPI_Info_set(MPI_INFO_NULL, "key", "v")) == MPI_ERR_INFO);
    MPI_Info stale = info;
    MPI_Info_free(&info);
    if (ON_PANDO) /* MPICH frees it again, and aborts. */
        CHECK(MPI_Info_free(&stale) == MPI_ERR_INFO);
}

static void check_surroundings(int argc, char **argv, int size)
{
    char text[MPI_MAX_LIBRARY_VERSION_STRING], host[MPI_MAX_PROCESSOR_NAME] = "";
    int length, major, minor;
    MPI_Info info;
    CHECK(!MPI_Get_version(&major, &minor));
#if ON_PANDO && HAS_OLD_NAMES && \
    (defined OPEN_MPI || defined MPICH_VERSION) /* not its own header */
    CHECK(major == 4 && minor == 1);
#else
    CHECK(major == MPI_VERSION && minor == MPI_SUBVERSION);
#endif
    CHECK(!MPI_Get_library_version(text, &length) && length == (int)strlen(text));
    CHECK(!MPI_Get_processor_name(text, &length) && !gethostname(host, sizeof host - 1));
    CHECK(strcmp(text, host) == 0);
    double before = MPI_Wtime();
    CHECK(MPI_Wtick() > 0 && MPI_Wtime() >= before && !MPI_Pcontrol(1, "more"));
    CHECK(!MPI_Info_create_env(argc, argv, &info));
    if (ON_PANDO) { /* The standard lets these be missing, and MPICH fails both. */
        snprintf(text, sizeof text, "%d", size);
        CHECK(info_has(info, "command", argv[0]) && info_has(MPI_INFO_ENV, "maxprocs", text));
        CHECK(info_has(MPI_INFO_ENV, "thread_level", "MPI_THREAD_FUNNELED"));
    }
    MPI_Info_set(info, "mpi_minimum_memory_alignment", "8192");
    char *memory;
    CHECK(!MPI_Alloc_mem(100, info, &memory) && (uintptr_t)memory % 8192 == 0);
    CHECK(!MPI_Free_mem(memory) && !MPI_Info_free(&info));
}

static void check_own_codes(void)
{
    char text[MPI_MAX_ERROR_STRING];
    int class, code, length;
    MPI_Add_error_class(&class);
    MPI_Add_error_code(class, &code);
    MPI_Add_error_string(code, "first");
    MPI_Add_error_string(code, "second");
    CHECK(class > MPI_ERR_LASTCODE && class_of(code) == class && class_of(class) == class);
    CHECK(!MPI_Error_string(code, text, &length) && strcmp(text, "second") == 0 && length == 6);
    CHECK(MPI_Remove_error_class(class) != MPI_SUCCESS);
    CHECK(!MPI_Remove_error_string(code) && !MPI_Error_string(code, text, &length) && !length);
    if (ON_PANDO) { /* MPICH refuses to remove them. */
        CHECK(!MPI_Remove_error_code(code));
        CHECK(!MPI_Remove_error_class(class));
    }
    for (int known = MPI_SUCCESS; known <= MPI_ERR_ASSERT; known++)
        CHECK(class_of(known) == known && !MPI_Error_string(known, text, &length) && length > 0);
}

static int calls, last_code;
static union {
    MPI_Comm comm;
    MPI_Win win;
    MPI_File file;
    MPI_Session session;
} last;

#define HANDLER(name, type)                                         \
    static void on_##name(__typeof__(type) *handle, int *code, ...) \
    {                                                               \
        last.name = *handle;                                        \
        last_code = *code;                                          \
        calls++;                                                    \
    }
HANDLER(comm, MPI_Comm)
HANDLER(win, MPI_Win)
HANDLER(file, MPI_File)
HANDLER(session, MPI_Session)

/* The handler stays with the object after its own handle is freed. */
#define CHECK_HANDLER(Name, name)                                                         \
    do {                                                                                  \
        MPI_Errhandler made, found;                                                       \
        int before = calls;                                                               \
        MPI_##Name##_create_errhandler(on_##name, &made);                                 \
        MPI_##Name##_set_errhandler(name, made);                                          \
        CHECK(!MPI_##Name##_get_errhandler(name, &found) && found == made);               \
        CHECK(!MPI_Errhandler_free(&made) && !MPI_Errhandler_free(&found));               \
        CHECK(!MPI_##Name##_call_errhandler(name, MPI_ERR_OTHER) && calls == before + 1); \
        CHECK(last.name == (name) && class_of(last_code) == MPI_ERR_OTHER);               \
    } while (0)

#if HAS_OLD_NAMES
/* The parentheses ask for the functions, in place of any macros. */
#define CHECK_CONVERSION(Name, handle)                                  \
    CHECK((MPI_##Name##_f2c)((MPI_##Name##_c2f)(handle)) == (handle) && \
          MPI_##Name##_fromint(MPI_##Name##_toint(handle)) == (handle))
#else
#define CHECK_CONVERSION(Name, handle) \
    CHECK(MPI_##Name##_fromint(MPI_##Name##_toint(handle)) == (handle))
#define MPI_Errhandler_create MPI_Comm_create_errhandler
#define MPI_Errhandler_set MPI_Comm_set_errhandler
#define MPI_Errhandler_get MPI_Comm_get_errhandler
#endif

static void check_objects(void)
{
    MPI_Comm comm;
    MPI_Win win;
    MPI_File file;
    MPI_Session session;
    MPI_Errhandler handler;
    void *memory;
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    MPI_Win_allocate(8, 1, MPI_INFO_NULL, comm, &memory, &win);
    MPI_File_get_errhandler(MPI_FILE_NULL, &handler);
    CHECK(handler == MPI_ERRORS_RETURN && !MPI_Errhandler_free(&handler));
    CHECK(!MPI_File_open(comm, "environment.data",
                         MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL,
                         &file));
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_RETURN, &session);
    CHECK_HANDLER(Comm, comm);
    CHECK_HANDLER(Win, win);
    CHECK_HANDLER(File, file);
    CHECK_HANDLER(Session, session);
    MPI_Win_get_errhandler(win, &handler);
    if (ON_PANDO) /* MPICH takes a window's handler. */
        CHECK(class_of(MPI_Comm_set_errhandler(MPI_COMM_SELF, handler)) == MPI_ERR_ERRHANDLER);
    CHECK_CONVERSION(Errhandler, handler);
    MPI_Errhandler_free(&handler);

    MPI_Errhandler_create(on_comm, &handler);
    MPI_Errhandler_set(comm, handler);
    MPI_Errhandler_free(&handler);
    CHECK(!MPI_Errhandler_get(comm, &handler) && !MPI_Errhandler_free(&handler));
    CHECK(class_of(MPI_Errhandler_free(&handler)) == MPI_ERR_ERRHANDLER);
    CHECK(class_of(MPI_Barrier(MPI_COMM_NULL)) == MPI_ERR_COMM && calls == 4);
    int code = MPI_Bcast(NULL, 0, MPI_INT, -7, comm);
    CHECK(calls == 5 && class_of(last_code) == MPI_ERR_ROOT);
    if (ON_PANDO) /* MPICH returns MPI_SUCCESS after a program's handler. */
        CHECK(class_of(code) == MPI_ERR_ROOT);

    CHECK_CONVERSION(Comm, comm);
    CHECK_CONVERSION(Win, win);
    CHECK_CONVERSION(File, file);
    CHECK_CONVERSION(File, MPI_FILE_NULL);
    CHECK_CONVERSION(Session, session);
    CHECK_CONVERSION(Group, MPI_GROUP_EMPTY);
    CHECK_CONVERSION(Info, MPI_INFO_ENV);
    CHECK_CONVERSION(Message, MPI_MESSAGE_NO_PROC);
    CHECK_CONVERSION(Op, MPI_SUM);
    CHECK_CONVERSION(Request, MPI_REQUEST_NULL);
    CHECK_CONVERSION(Type, MPI_DOUBLE_PRECISION);
    CHECK(!MPI_Session_finalize(&session) && !MPI_File_close(&file) && !MPI_Win_free(&win));
    MPI_Comm_free(&comm);
}

static void check_memory_kinds(void)
{
    static const char key[] = "mpi_memory_alloc_kinds", expected[] = "mpi,system,mpi:alloc_mem";
    MPI_Info info;
    MPI_Session session;
    MPI_Group group;
    MPI_Comm comm;
    MPI_Info_create(&info);
    MPI_Info_set(info, key, "unknown,mpi:alloc_mem,system");
    CHECK(!MPI_Session_init(info, MPI_ERRORS_RETURN, &session) && !MPI_Info_free(&info));
    CHECK(!MPI_Session_get_info(session, &info) && info_has(info, key, expected));
    MPI_Info_free(&info);
    MPI_Group_from_session_pset(session, "mpi://SELF", &group);
    MPI_Comm_create_from_group(group, "kinds", MPI_INFO_NULL, MPI_ERRORS_RETURN, &comm);
    CHECK(!MPI_Comm_get_info(comm, &info) && info_has(info, key, expected));
    CHECK(!MPI_Info_free(&info) && !MPI_Comm_free(&comm) && !MPI_Group_free(&group));
    CHECK(!MPI_Session_finalize(&session));
}

static void forgive(MPI_Comm *comm, int *code, ...)
{
    *code = MPI_SUCCESS;
}

/* No handler has been set before this. */
static void check_choice_of_handler(void)
{
    MPI_Comm early;
    MPI_Errhandler handler;
    MPI_Comm_dup(MPI_COMM_WORLD, &early);
    MPI_Comm_create_errhandler(on_comm, &handler);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler);
    MPI_Comm_size(early, NULL);
    CHECK(calls == 1 && last.comm == MPI_COMM_WORLD && class_of(last_code) == MPI_ERR_ARG);
    MPI_Type_size(MPI_INT, NULL);
    CHECK(calls == 2 && last.comm == MPI_COMM_WORLD);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, handler);
    MPI_Type_size(MPI_INT, NULL);
    CHECK(calls == 3 && last.comm == MPI_COMM_SELF);
    MPI_Errhandler_free(&handler);
    MPI_Comm_create_errhandler(forgive, &handler);
    MPI_Comm_set_errhandler(early, handler);
    CHECK(MPI_Comm_size(early, NULL) == MPI_SUCCESS);
    CHECK(!MPI_Errhandler_free(&handler) && !MPI_Comm_free(&early));
    calls = 0;
}

static void check_status_conversions(void)
{
#if HAS_OLD_NAMES
    MPI_Status status;
    MPI_Fint old[MPI_F_STATUS_SIZE];
    MPI_F08_status new;
    int numbers[3] = {0}, copy[3], count;
    MPI_Sendrecv(numbers, 3, MPI_INTEGER, 0, 7, copy, 3, MPI_INTEGER, 0, 7, MPI_COMM_SELF, &status);
    CHECK(!MPI_Status_c2f(&status, old) && old[MPI_F_SOURCE] == 0 && old[MPI_F_TAG] == 7);
    memset(&status, 0, sizeof status);
    CHECK(!MPI_Status_f2c(old, &status) && !MPI_Get_count(&status, MPI_INT, &count) && count == 3);
    CHECK(!MPI_Status_c2f08(&status, &new) && new.MPI_TAG == 7);
    new.MPI_TAG = 8;
    CHECK(!MPI_Status_f082f(&new, old) && old[MPI_F_TAG] == 8);
    old[MPI_F_TAG] = 9;
    CHECK(!MPI_Status_f2f08(old, &new) && !MPI_Status_f082c(&new, &status) && status.MPI_TAG == 9);
    if (ON_PANDO) /* MPICH gives another class. */
        CHECK(MPI_Status_f2c(MPI_F_STATUS_IGNORE, &status) == MPI_ERR_ARG);
#endif
}

static int count_environment_keys(int argc, char **argv)
{
    MPI_Info info;
    int count;
    CHECK(!MPI_Info_create_env(argc, argv, &info) && !MPI_Info_get_nkeys(info, &count));
    CHECK(!MPI_Info_free(&info));
    return count;
}

int main(int argc, char **argv)
{
    int flag, level, rank, size, early_keys = count_environment_keys(argc, argv);
    CHECK(!MPI_Initialized(&flag) && !flag);
    check_info();
    CHECK(!MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &level));
    CHECK(!MPI_Query_thread(&flag) && flag == level && level >= MPI_THREAD_FUNNELED);
    CHECK(!MPI_Is_thread_main(&flag) && flag);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    check_choice_of_handler();
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    check_bad_info();
    check_surroundings(argc, argv, size);
    CHECK(count_environment_keys(argc, argv) == early_keys);
    check_own_codes();
    check_objects();
    check_memory_kinds();
    check_status_conversions();
    CHECK(!MPI_Finalized(&flag) && !flag && !MPI_Finalize() && !MPI_Finalized(&flag) && flag);
    check_info();
    if (rank == 0)
        printf("ok %d\n", size);
    return 0;
}
