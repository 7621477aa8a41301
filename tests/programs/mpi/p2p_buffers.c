/* The buffers of the process, of a communicator and of a session. A long message stays in its
 * buffer until it is received. */
/* Ranks: 1 3 */
#include "ring.h"

enum { ENTRY = LARGE * sizeof(int) + MPI_BSEND_OVERHEAD, ROOM = 4 * ENTRY };
enum owner { PROCESS, COMM, SESSION };

static int out[4 * LARGE], in[4 * LARGE];
static char memory[ROOM];
static MPI_Session session;
static MPI_Comm comm;

static int attach(enum owner owner, int is_large, void *buffer, int room)
{
    if (is_large)
        return owner == PROCESS ? MPI_Buffer_attach_c(buffer, room)
               : owner == COMM  ? MPI_Comm_attach_buffer_c(comm, buffer, room)
                                : MPI_Session_attach_buffer_c(session, buffer, room);
    return owner == PROCESS ? MPI_Buffer_attach(buffer, room)
           : owner == COMM  ? MPI_Comm_attach_buffer(comm, buffer, room)
                            : MPI_Session_attach_buffer(session, buffer, room);
}

static void detach(enum owner owner, int is_large, const void *expected)
{
    void *buffer = NULL;
    MPI_Count large = 0;
    int room = 0;
    if (is_large)
        OK(owner == PROCESS ? MPI_Buffer_detach_c(&buffer, &large)
           : owner == COMM  ? MPI_Comm_detach_buffer_c(comm, &buffer, &large)
                            : MPI_Session_detach_buffer_c(session, &buffer, &large));
    else
        OK(owner == PROCESS ? MPI_Buffer_detach(&buffer, &room)
           : owner == COMM  ? MPI_Comm_detach_buffer(comm, &buffer, &room)
                            : MPI_Session_detach_buffer(session, &buffer, &room));
    CHECK(buffer == expected && (buffer == MPI_BUFFER_AUTOMATIC || large + room == ROOM));
}

static void flush(enum owner owner)
{
    OK(owner == PROCESS ? MPI_Buffer_flush()
       : owner == COMM  ? MPI_Comm_flush_buffer(comm)
                        : MPI_Session_flush_buffer(session));
}

static MPI_Request iflush(enum owner owner)
{
    MPI_Request request;
    OK(owner == PROCESS ? MPI_Buffer_iflush(&request)
       : owner == COMM  ? MPI_Comm_iflush_buffer(comm, &request)
                        : MPI_Session_iflush_buffer(session, &request));
    return request;
}

static int deliver(int count, int tag)
{
    return MPI_Bsend(fill(out, count, tag), count, MPI_INT, next, tag, comm);
}

static void receive(int count, int tag)
{
    OK(MPI_Recv(in, count, MPI_INT, previous, tag, comm, MPI_STATUS_IGNORE));
    CHECK(has_come(in, count, tag));
}

static void test_owner(enum owner owner, int is_large, void *buffer)
{
    OK(attach(owner, is_large, buffer, buffer == memory ? ROOM : 0));
    for (int tag = 0; tag < 3; tag++)
        OK(deliver(LARGE, tag));
    MPI_Request flushed = iflush(owner);
    int flag;
    if (ON_PANDO) /* MPICH gives MPI_ERR_OTHER. */
        FAILS(MPI_ERR_BUFFER, attach(owner, is_large, memory, ROOM));
    OK(deliver(LARGE, 3));
    if (buffer == memory)
        FAILS(MPI_ERR_BUFFER, deliver(LARGE, 9));
    OK(MPI_Test(&flushed, &flag, MPI_STATUS_IGNORE));
    if (ON_PANDO) /* MPICH may have sent them already. */
        CHECK(!flag);
    OK(MPI_Barrier(comm));
    for (int tag = 2; tag >= 0; tag--)
        receive(LARGE, tag);
    if (!ON_PANDO) /* In MPICH a flush also waits for what is sent after it has started. */
        receive(LARGE, 3);
    OK(MPI_Wait(&flushed, MPI_STATUS_IGNORE));
    OK(MPI_Barrier(comm));
    if (ON_PANDO) /* MPICH has had it above. */
        receive(LARGE, 3);
    flush(owner);
    OK(deliver(4 * LARGE, 4));
    receive(4 * LARGE, 4);
    detach(owner, is_large, buffer);
}

/* The innermost buffer is used, so the tiny outer ones do not matter. */
static void test_choice(void)
{
    static char tiny[2][MPI_BSEND_OVERHEAD + 8];
    void *buffer;
    int room;
    OK(attach(PROCESS, 0, tiny[0], sizeof tiny[0]));
    FAILS(MPI_ERR_BUFFER, deliver(LARGE, 0));
    test_owner(SESSION, 0, memory);
    OK(attach(SESSION, 0, tiny[1], sizeof tiny[1]));
    test_owner(COMM, 0, memory);
    OK(MPI_Session_detach_buffer(session, &buffer, &room));
    OK(MPI_Buffer_detach(&buffer, &room));
}

static unsigned draw(unsigned limit)
{
    static unsigned state = 1;
    state = state * 1103515245 + 12345;
    return (state >> 8) % limit;
}

/* Sends whatever fits by its size alone, which is more than the standard's circular model takes,
 * and receives in a random order. */
static void test_random_traffic(void)
{
    int counts[8] = {0}, used = 0;
    OK(attach(COMM, 0, memory, ROOM));
    for (int step = 0; step < 120 || used; step++) {
        int tag = (int)draw(8), count = LARGE / 2 + (int)draw(LARGE);
        if (counts[tag]) {
            receive(counts[tag], tag);
            /* The sender hears of the receive before it has this answer. */
            OK(MPI_Sendrecv(NULL, 0, MPI_INT, previous, 9, NULL, 0, MPI_INT, next, 9, comm,
                            MPI_STATUS_IGNORE));
            used -= counts[tag];
            counts[tag] = 0;
        } else if (step < 120 && (used + count) * sizeof(int) <= ROOM) {
            OK(deliver(count, tag));
            used += counts[tag] = count;
        }
    }
    detach(COMM, 0, memory);
}

/* This would miss the deadline if a send cost more with each that is pending. */
static void test_many_pending(void)
{
    enum { MANY = ROOM / sizeof(int) };
    OK(MPI_Comm_attach_buffer(MPI_COMM_SELF, memory, ROOM));
    for (int i = 0; i < MANY; i++)
        OK(MPI_Bsend(&i, 1, MPI_INT, 0, 0, MPI_COMM_SELF));
    for (int i = 0; i < MANY; i++) {
        OK(MPI_Recv(in, 1, MPI_INT, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE));
        CHECK(in[0] == i);
    }
    void *buffer;
    int room;
    OK(MPI_Comm_detach_buffer(MPI_COMM_SELF, &buffer, &room));
}

/* Freeing a communicator detaches its buffer, whose memory is then the program's again. */
static void test_free(void)
{
    MPI_Request request;
    OK(attach(COMM, 0, memory, ROOM));
    OK(deliver(LARGE, 5));
    OK(MPI_Irecv(in, LARGE, MPI_INT, previous, 5, comm, &request));
    if (!ON_PANDO) /* MPICH keeps a buffer for as long as any request has the communicator. */
        flush(COMM);
    OK(MPI_Comm_free(&comm));
    memset(memory, 0, sizeof memory);
    OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
    CHECK(has_come(in, LARGE, 5));
}

int main(void)
{
    MPI_Group group;
    ring_begin(MPI_THREAD_SINGLE);
    OK(MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_RETURN, &session));
    OK(MPI_Group_from_session_pset(session, "mpi://WORLD", &group));
    OK(MPI_Comm_create_from_group(group, "buffers", MPI_INFO_NULL, MPI_ERRORS_RETURN, &comm));
    OK(MPI_Group_free(&group));
    FAILS(MPI_ERR_BUFFER, deliver(1, 0));
    for (enum owner owner = PROCESS; owner <= SESSION; owner++) {
        test_owner(owner, 0, MPI_BUFFER_AUTOMATIC);
        test_owner(owner, 1, memory);
    }
    test_choice();
    if (ON_PANDO) /* MPICH refuses some of these, as it may. */
        test_random_traffic();
    if (size == 1)
        test_many_pending();
    test_free();
    OK(MPI_Session_finalize(&session));
    return ring_end();
}
