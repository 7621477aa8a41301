/* Pando's variables, categories and event, before MPI_Init, after it, and after MPI_Finalize. */
/* Ranks: 1 4 */
/* Only Pando: no other library has them. */
#include "ring.h"

#define GIVES(code, call) CHECK((call) == MPI_T_ERR_##code)

typedef unsigned long long tally;

static MPI_T_pvar_session session;

static MPI_T_cvar_handle control(const char *name, int count)
{
    MPI_T_cvar_handle handle;
    int index, given;
    OK(MPI_T_cvar_get_index(name, &index));
    OK(MPI_T_cvar_handle_alloc(index, NULL, &handle, &given));
    CHECK(given == count);
    return handle;
}

static int write_int(const char *name, int value)
{
    MPI_T_cvar_handle handle = control(name, 1);
    int before, after;
    OK(MPI_T_cvar_read(handle, &before));
    int code = MPI_T_cvar_write(handle, &value);
    OK(MPI_T_cvar_read(handle, &after));
    CHECK(after == (code == MPI_SUCCESS ? value : before));
    MPI_T_cvar_handle copy = handle;
    OK(MPI_T_cvar_handle_free(&handle));
    CHECK(handle == MPI_T_CVAR_HANDLE_NULL);
    GIVES(INVALID_HANDLE, MPI_T_cvar_read(copy, &after));
    return code;
}

static void test_descriptions(void)
{
    char name[64], text[200];
    int index, count, verbosity, bind, scope, value, length = 6, text_length = sizeof text;
    MPI_Datatype type;
    MPI_T_enum choices;
    OK(MPI_T_cvar_get_index("PANDO_TRANSPORT", &index));
    OK(MPI_T_cvar_get_info(index, name, &length, &verbosity, &type, &choices, text, &text_length,
                           &bind, &scope));
    CHECK(!strcmp(name, "PANDO") && length == sizeof "PANDO_TRANSPORT" && type == MPI_INT);
    CHECK(text_length == (int)strlen(text) + 1 && verbosity == MPI_T_VERBOSITY_USER_BASIC);
    CHECK(bind == MPI_T_BIND_NO_OBJECT && scope == MPI_T_SCOPE_ALL_EQ);
    OK(MPI_T_enum_get_info(choices, &count, name, &length));
    CHECK(count == 4 && !strcmp(name, "PANDO_TRANSPORT"));
    OK(MPI_T_enum_get_item(choices, 1, &value, name, &length));
    CHECK(value == 1 && !strcmp(name, "verbs"));

    int class, is_read_only, is_continuous, is_atomic;
    OK(MPI_T_pvar_get_num(&count));
    for (int i = 0; i < count; i++) {
        length = sizeof name;
        OK(MPI_T_pvar_get_info(i, name, &length, &verbosity, &class, &type, &choices, NULL, NULL,
                               &bind, &is_read_only, &is_continuous, &is_atomic));
        OK(MPI_T_pvar_get_index(name, class, &index));
        CHECK(index == i && type == MPI_UNSIGNED_LONG_LONG && choices == MPI_T_ENUM_NULL);
        CHECK(!is_read_only && !is_continuous && is_atomic);
        GIVES(INVALID_NAME, MPI_T_pvar_get_index(name, MPI_T_PVAR_CLASS_TIMER, &index));
    }
}

/* Every variable and event is in one category, and every category but the first is too. */
static void test_categories(void)
{
    int totals[4], seen[4][64] = {0};
    OK(MPI_T_cvar_get_num(&totals[0]));
    OK(MPI_T_pvar_get_num(&totals[1]));
    OK(MPI_T_event_get_num(&totals[2]));
    OK(MPI_T_category_get_num(&totals[3]));
    seen[3][0] = 1;
    for (int i = 0; i < totals[3]; i++) {
        char name[64];
        int length = sizeof name, index, counts[4], members[4][64];
        OK(MPI_T_category_get_info(i, name, &length, NULL, NULL, &counts[0], &counts[1],
                                   &counts[3]));
        OK(MPI_T_category_get_num_events(i, &counts[2]));
        OK(MPI_T_category_get_index(name, &index));
        CHECK(index == i);
        OK(MPI_T_category_get_cvars(i, 64, members[0]));
        OK(MPI_T_category_get_pvars(i, 64, members[1]));
        OK(MPI_T_category_get_events(i, 64, members[2]));
        OK(MPI_T_category_get_categories(i, 64, members[3]));
        for (int kind = 0; kind < 4; kind++)
            for (int j = 0; j < counts[kind]; j++)
                seen[kind][members[kind][j]]++;
    }
    for (int kind = 0; kind < 4; kind++)
        for (int j = 0; j < totals[kind]; j++)
            CHECK(seen[kind][j] == 1);
}

static void test_settings(void)
{
    char text[256];
    double seconds = 12.5;
    OK(write_int("PANDO_SINGLE_COPY", 0));
    GIVES(INVALID, write_int("PANDO_SINGLE_COPY", 2));
    GIVES(INVALID, write_int("PANDO_TRANSPORT", 4));
    GIVES(CVAR_SET_NEVER, write_int("PANDO_OWN_CORE", 1));
    MPI_T_cvar_handle handle = control("PANDO_LINK_TIMEOUT", 1);
    OK(MPI_T_cvar_write(handle, &seconds));
    seconds = 0;
    GIVES(INVALID, MPI_T_cvar_write(handle, &seconds));
    OK(MPI_T_cvar_read(handle, &seconds));
    CHECK(seconds == 12.5);
    handle = control("PANDO_RDMA_DEVICE", sizeof text);
    char before[256];
    OK(MPI_T_cvar_read(handle, before));
    OK(MPI_T_cvar_write(handle, "mlx5_0:2"));
    OK(MPI_T_cvar_read(handle, text));
    CHECK(!strcmp(text, "mlx5_0:2"));
    OK(MPI_T_cvar_write(handle, before));
}

static MPI_T_pvar_handle counter(const char *name)
{
    MPI_T_pvar_handle handle;
    int index, count;
    OK(MPI_T_pvar_get_index(name, MPI_T_PVAR_CLASS_AGGREGATE, &index));
    OK(MPI_T_pvar_handle_alloc(session, index, NULL, &handle, &count));
    CHECK(count == 1);
    return handle;
}

static tally value_of(MPI_T_pvar_handle handle)
{
    tally value;
    OK(MPI_T_pvar_read(session, handle, &value));
    return value;
}

static void send_to_self(int count)
{
    static int out[LARGE], in[LARGE];
    OK(MPI_Sendrecv(out, count, MPI_BYTE, 0, 0, in, count, MPI_BYTE, 0, 0, MPI_COMM_SELF,
                    MPI_STATUS_IGNORE));
}

static void test_counters(void)
{
    MPI_T_pvar_handle sent = counter("shm_sent"), other = counter("shm_sent");
    tally value = 1000;
    send_to_self(1);
    OK(MPI_T_pvar_start(session, sent));
    send_to_self(2);
    OK(MPI_T_pvar_start(session, MPI_T_PVAR_ALL_HANDLES));
    send_to_self(4);
    OK(MPI_T_pvar_stop(session, sent));
    send_to_self(8);
    CHECK(value_of(sent) == 6 && value_of(other) == 12);
    OK(MPI_T_pvar_write(session, other, &value));
    send_to_self(16);
    OK(MPI_T_pvar_readreset(session, other, &value));
    OK(MPI_T_pvar_reset(session, sent));
    CHECK(value == 1016 && value_of(other) == 0 && value_of(sent) == 0);
    GIVES(INVALID_HANDLE, MPI_T_pvar_read(session, MPI_T_PVAR_ALL_HANDLES, &value));
    GIVES(INVALID_SESSION, MPI_T_pvar_start(MPI_T_PVAR_SESSION_NULL, sent));
    OK(MPI_T_pvar_handle_free(session, &sent));
    CHECK(sent == MPI_T_PVAR_HANDLE_NULL);
}

struct log {
    MPI_Count began;
    int events, dropped, frees;
};

static void on_event(MPI_T_event_instance event, MPI_T_event_registration registration,
                     MPI_T_cb_safety safety, void *data)
{
    struct log *log = data;
    tally elements[2], turns;
    MPI_Count time;
    int source;
    OK(MPI_T_event_copy(event, elements));
    OK(MPI_T_event_read(event, 1, &turns));
    GIVES(INVALID_INDEX, MPI_T_event_read(event, 2, &turns));
    OK(MPI_T_event_get_timestamp(event, &time));
    OK(MPI_T_event_get_source(event, &source));
    CHECK(turns && turns == elements[1] && time - (MPI_Count)elements[0] >= log->began && !source);
    CHECK(safety == MPI_T_CB_REQUIRE_MPI_RESTRICTED);
    log->events++;
}

static void on_dropped(MPI_Count count, MPI_T_event_registration registration, int source,
                       MPI_T_cb_safety safety, void *data)
{
    ((struct log *)data)->dropped += (int)count;
}

static void on_freed(MPI_T_event_registration registration, MPI_T_cb_safety safety, void *data)
{
    OK(MPI_T_event_get_num(&((struct log *)data)->frees));
}

static void check_no_hints(MPI_Info info)
{
    int count;
    OK(MPI_Info_get_nkeys(info, &count));
    OK(MPI_Info_free(&info));
    CHECK(count == 0);
}

static void test_events(void)
{
    struct log log = {0};
    MPI_T_event_registration registration;
    MPI_T_source_order order;
    MPI_Datatype types[2];
    MPI_Aint places[2];
    MPI_Count ticks, most;
    MPI_Info info;
    int index, count;
    OK(MPI_T_source_get_num(&count));
    OK(MPI_T_source_get_info(0, NULL, NULL, NULL, NULL, &order, &ticks, &most, &info));
    check_no_hints(info);
    OK(MPI_T_source_get_timestamp(0, &log.began));
    CHECK(count == 1 && order == MPI_T_SOURCE_ORDERED && ticks == 1000000000 && log.began < most);
    OK(MPI_T_event_get_index("wait", &index));
    count = 2;
    OK(MPI_T_event_get_info(index, NULL, NULL, NULL, types, places, &count, NULL, &info, NULL, NULL,
                            NULL));
    check_no_hints(info);
    CHECK(count == 2 && types[1] == MPI_UNSIGNED_LONG_LONG && places[1] == sizeof(tally));

    OK(MPI_T_event_handle_alloc(index, NULL, MPI_INFO_NULL, &registration));
    OK(MPI_T_event_handle_set_info(registration, MPI_INFO_ENV));
    OK(MPI_T_event_handle_get_info(registration, &info));
    check_no_hints(info);
    OK(MPI_T_event_set_dropped_handler(registration, on_dropped));
    /* This level promises too little, so the event is dropped. */
    OK(MPI_T_event_register_callback(registration, MPI_T_CB_REQUIRE_NONE, MPI_INFO_NULL, &log,
                                     on_event));
    send_to_self(LARGE * sizeof(int));
    CHECK(!log.events);
    MPI_T_cb_safety safety = MPI_T_CB_REQUIRE_THREAD_SAFE;
    OK(MPI_T_event_register_callback(registration, safety, MPI_INFO_NULL, &log, on_event));
    OK(MPI_T_event_callback_set_info(registration, safety, MPI_INFO_ENV));
    OK(MPI_T_event_callback_get_info(registration, safety, &info));
    check_no_hints(info);
    send_to_self(LARGE * sizeof(int));
    CHECK(log.events && log.dropped);
    OK(MPI_T_event_handle_free(registration, &log, on_freed));
    log.events = 0;
    send_to_self(LARGE * sizeof(int));
    CHECK(log.frees == 1 && !log.events);
    GIVES(INVALID_HANDLE, MPI_T_event_handle_free(registration, NULL, NULL));
}

int main(void)
{
    int provided;
    OK(MPI_T_init_thread(MPI_THREAD_FUNNELED, &provided));
    OK(MPI_T_init_thread(MPI_THREAD_SINGLE, &provided));
    OK(MPI_T_finalize());
    CHECK(provided == MPI_THREAD_FUNNELED);
    test_descriptions();
    test_categories();
    test_settings();
    OK(MPI_T_pvar_session_create(&session));
    MPI_T_pvar_handle sent = counter("shm_sent"), pulled = counter("shm_pulled");

    ring_begin(MPI_THREAD_SINGLE);
    GIVES(CVAR_SET_NEVER, write_int("PANDO_SINGLE_COPY", 1));
    OK(write_int("PANDO_RDMA_PACKING", 0));
    test_counters();
    test_events();
    static int data[LARGE];
    OK(MPI_T_pvar_reset(session, MPI_T_PVAR_ALL_HANDLES));
    OK(MPI_Sendrecv_replace(data, LARGE, MPI_INT, next, 0, previous, 0, WORLD, MPI_STATUS_IGNORE));
    CHECK(size == 1 || value_of(pulled) == 0); /* the setting has had its effect */
    send_to_self(32);
    tally total = value_of(sent);
    OK(MPI_Finalize());

    CHECK(total >= 32 && value_of(sent) >= total && value_of(sent) < total + 1000);
    OK(MPI_T_pvar_session_free(&session));
    CHECK(session == MPI_T_PVAR_SESSION_NULL);
    OK(MPI_T_finalize());
    if (rank == 0)
        printf("ok %d\n", size);
    return 0;
}
