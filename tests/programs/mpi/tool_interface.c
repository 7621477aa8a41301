/* What the tool information interface promises whichever variables the library has: before
 * MPI_Init, after it, and after MPI_Finalize.
 * Ranks: 1 2 */
#include "ring.h"

#define GIVES(code, call) CHECK((call) == MPI_T_ERR_##code)

enum { NAME_ROOM = 256, MOST_MEMBERS = 1024 };
enum { CVARS, PVARS, EVENTS, CATEGORIES, KINDS };

static void test_choices(MPI_T_enum choices)
{
    char name[NAME_ROOM];
    int count, value, length = sizeof name;
    OK(MPI_T_enum_get_info(choices, &count, name, &length));
    CHECK(count > 0 && length == (int)strlen(name) + 1);
    for (int i = 0; i < count; i++) {
        length = sizeof name;
        OK(MPI_T_enum_get_item(choices, i, &value, name, &length));
        CHECK(length == (int)strlen(name) + 1);
    }
    GIVES(INVALID_INDEX, MPI_T_enum_get_item(choices, count, &value, name, &length));
}

static void test_control_variable(int index)
{
    char name[NAME_ROOM];
    int found, verbosity, bind, scope, count, needed = 0, length = sizeof name;
    MPI_Datatype type;
    MPI_T_enum choices;
    MPI_T_cvar_handle handle;
    OK(MPI_T_cvar_get_info(index, NULL, &needed, NULL, NULL, NULL, NULL, NULL, NULL, NULL));
    OK(MPI_T_cvar_get_info(index, name, &length, &verbosity, &type, &choices, NULL, NULL, &bind,
                           &scope));
    CHECK(length == needed && length == (int)strlen(name) + 1);
    OK(MPI_T_cvar_get_index(name, &found));
    CHECK(found == index);
    if (choices != MPI_T_ENUM_NULL)
        test_choices(choices);
    if (bind != MPI_T_BIND_NO_OBJECT)
        return;
    OK(MPI_T_cvar_handle_alloc(index, NULL, &handle, &count));
    void *value = calloc((size_t)count, sizeof(long long));
    CHECK(count > 0 && value);
    OK(MPI_T_cvar_read(handle, value));
    free(value);
    OK(MPI_T_cvar_handle_free(&handle));
    CHECK(handle == MPI_T_CVAR_HANDLE_NULL);
}

static void test_control_variables(void)
{
    int count;
    OK(MPI_T_cvar_get_num(&count));
    CHECK(count > 0);
    for (int i = 0; i < count; i++)
        test_control_variable(i);
}

static void test_category(int index, const int *totals)
{
    char name[NAME_ROOM];
    int length = sizeof name, found, counts[KINDS], members[KINDS][MOST_MEMBERS];
    memset(members, -1, sizeof members);
    OK(MPI_T_category_get_info(index, name, &length, NULL, NULL, &counts[CVARS], &counts[PVARS],
                               &counts[CATEGORIES]));
    OK(MPI_T_category_get_num_events(index, &counts[EVENTS]));
    OK(MPI_T_category_get_index(name, &found));
    CHECK(found == index);
    OK(MPI_T_category_get_cvars(index, MOST_MEMBERS, members[CVARS]));
    OK(MPI_T_category_get_pvars(index, MOST_MEMBERS, members[PVARS]));
    OK(MPI_T_category_get_events(index, MOST_MEMBERS, members[EVENTS]));
    OK(MPI_T_category_get_categories(index, MOST_MEMBERS, members[CATEGORIES]));
    for (int kind = 0; kind < KINDS; kind++)
        for (int i = 0; i < counts[kind]; i++)
            CHECK(members[kind][i] >= 0 && members[kind][i] < totals[kind]);
}

static void test_categories(void)
{
    int totals[KINDS], stamp, later_stamp;
    OK(MPI_T_category_changed(&stamp));
    OK(MPI_T_cvar_get_num(&totals[CVARS]));
    OK(MPI_T_pvar_get_num(&totals[PVARS]));
    OK(MPI_T_event_get_num(&totals[EVENTS]));
    OK(MPI_T_category_get_num(&totals[CATEGORIES]));
    for (int i = 0; i < totals[CATEGORIES]; i++)
        test_category(i, totals);
    OK(MPI_T_category_changed(&later_stamp));
    CHECK(stamp == later_stamp);
}

static void test_empty_session(void)
{
    MPI_T_pvar_session session;
    OK(MPI_T_pvar_session_create(&session));
    OK(MPI_T_pvar_start(session, MPI_T_PVAR_ALL_HANDLES));
    OK(MPI_T_pvar_reset(session, MPI_T_PVAR_ALL_HANDLES));
    OK(MPI_T_pvar_stop(session, MPI_T_PVAR_ALL_HANDLES));
    OK(MPI_T_pvar_session_free(&session));
    CHECK(session == MPI_T_PVAR_SESSION_NULL);
}

static void test_refusals(void)
{
    MPI_T_pvar_session session;
    MPI_T_pvar_handle handle;
    int count, index;
    OK(MPI_T_cvar_get_num(&count));
    GIVES(INVALID_INDEX,
          MPI_T_cvar_get_info(count, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL));
    GIVES(INVALID_NAME, MPI_T_cvar_get_index("NOTHING", &index));
    GIVES(INVALID, MPI_T_cvar_get_num(NULL));
    GIVES(INVALID_HANDLE, MPI_T_cvar_read(MPI_T_CVAR_HANDLE_NULL, &index));
    GIVES(INVALID_HANDLE, MPI_T_enum_get_info(MPI_T_ENUM_NULL, &count, NULL, NULL));
    OK(MPI_T_category_get_num(&count));
    GIVES(INVALID_INDEX, MPI_T_category_get_cvars(count, 1, &index));
    OK(MPI_T_pvar_get_num(&count));
    OK(MPI_T_pvar_session_create(&session));
    if (ON_PANDO) /* MPICH crashes. */
        GIVES(INVALID_INDEX, MPI_T_pvar_handle_alloc(session, count, NULL, &handle, &index));
    GIVES(INVALID_NAME, MPI_T_pvar_get_index("nothing", MPI_T_PVAR_CLASS_TIMER, &index));
    OK(MPI_T_pvar_session_free(&session));
    GIVES(INVALID_SESSION, MPI_T_pvar_start(session, MPI_T_PVAR_ALL_HANDLES));
}

static void test_all(void)
{
    test_control_variables();
    test_categories();
    test_empty_session();
    int has_begun, has_ended;
    OK(MPI_Initialized(&has_begun));
    OK(MPI_Finalized(&has_ended));
    if (ON_PANDO || (has_begun && !has_ended)) /* At other times MPICH crashes on them. */
        test_refusals();
}

int main(void)
{
    int provided, count;
    GIVES(NOT_INITIALIZED, MPI_T_cvar_get_num(&count));
    OK(MPI_T_init_thread(MPI_THREAD_FUNNELED, &provided));
    OK(MPI_T_init_thread(MPI_THREAD_SINGLE, &provided));
    OK(MPI_T_finalize());
    test_all();
    ring_begin(MPI_THREAD_SINGLE);
    test_all();
    OK(MPI_Finalize());
    test_all();
    OK(MPI_T_finalize());
    GIVES(NOT_INITIALIZED, MPI_T_finalize());
    OK(MPI_T_init_thread(MPI_THREAD_MULTIPLE, &provided));
    CHECK(provided == MPI_THREAD_MULTIPLE);
    test_all();
    OK(MPI_T_finalize());
    if (rank == 0)
        printf("ok %d\n", size);
    return 0;
}
