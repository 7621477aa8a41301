/* Seeded random traffic: mpi_traffic SEED ROUNDS LARGEST. Any MPI passes it. Rank 0 prints "ok
 * SIZE".
 *
 * Every rank can work out what every other sends. Each starts its sends of a round at once, and
 * takes its messages with a random mix of wildcards and probes. Whatever matches must be the oldest
 * message from its sender that could have, with the right size and bytes. */
#include <mpi.h>
#include <stdbool.h>
#include <stdint.h>

#include "check.h"

#define WORLD MPI_COMM_WORLD
enum { SENDS = 24, TAGS = 3, MOST_RANKS = 32 };

struct message {
    int from, to, tag, size;
    bool synchronous, received;
    uint64_t content;
};

static int rank, size, largest;

static uint32_t roll(uint64_t *seed, uint32_t bound)
{
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)((*seed >> 32) * bound >> 32);
}

/* Around each size at which the bundled MPI changes its ways: inline, eager, and a chunk or a ring.
 */
static int pick_size(uint64_t *seed)
{
    static const int edges[] = {1, 32, 104, 488, 4072, 8144, 16384, 32768, 65512, 262144, 524288};
    uint32_t kind = roll(seed, 20);
    int chosen = kind == 0 ? (int)roll(seed, (uint32_t)largest + 1)
                 : kind < 6
                     ? (int)roll(seed, 3000)
                     : edges[roll(seed, sizeof edges / sizeof *edges)] - 1 + (int)roll(seed, 3);
    return chosen <= largest ? chosen : largest;
}

static unsigned char byte_of(const struct message *message, int index)
{
    return (unsigned char)((message->content + (uint64_t)index) * 0x9e3779b97f4a7c15U >> 56);
}

static struct message *oldest_match(struct message *messages, int from, int tag)
{
    struct message *first = messages + (size_t)from * SENDS;
    for (struct message *message = first; message < first + SENDS; message++)
        if (message->to == rank && !message->received &&
            (tag == MPI_ANY_TAG || tag == message->tag))
            return message;
    CHECK(!"a message came that nobody sent");
    return NULL;
}

static void receive_one(struct message *messages, const struct message *some, int tag_base,
                        unsigned char *buffer, uint64_t *seed)
{
    int from = roll(seed, 2) ? some->from : MPI_ANY_SOURCE,
        tag = roll(seed, 2) ? some->tag : MPI_ANY_TAG;
    int count, room = largest;
    MPI_Status status;
    if (roll(seed, 3) == 0) {
        MPI_Probe(from, tag, WORLD, &status);
        MPI_Get_count(&status, MPI_BYTE, &room);
        from = status.MPI_SOURCE;
    }
    MPI_Recv(buffer, room, MPI_BYTE, from, tag, WORLD, &status);
    MPI_Get_count(&status, MPI_BYTE, &count);
    struct message *message = oldest_match(messages, status.MPI_SOURCE, tag);
    CHECK(message->tag == status.MPI_TAG && message->tag >= tag_base && message->size == count);
    for (int i = 0; i < count; i++)
        CHECK(buffer[i] == byte_of(message, i));
    message->received = true;
}

static void run_round(uint64_t *shared_seed, uint64_t *own_seed, int tag_base,
                      unsigned char *buffer)
{
    static struct message messages[MOST_RANKS * SENDS];
    for (int i = 0; i < size * SENDS; i++) {
        struct message *message = &messages[i];
        *message = (struct message){.from = i / SENDS, .content = *shared_seed};
        message->to = (int)roll(shared_seed, (uint32_t)size);
        message->tag = tag_base + (int)roll(shared_seed, TAGS);
        message->size = pick_size(shared_seed);
        message->synchronous = roll(shared_seed, 5) == 0;
    }
    MPI_Request requests[SENDS];
    unsigned char *contents[SENDS];
    for (int i = 0; i < SENDS; i++) {
        const struct message *message = &messages[rank * SENDS + i];
        CHECK(contents[i] = malloc((size_t)message->size + 1));
        for (int j = 0; j < message->size; j++)
            contents[i][j] = byte_of(message, j);
        (message->synchronous ? MPI_Issend : MPI_Isend)(
            contents[i], message->size, MPI_BYTE, message->to, message->tag, WORLD, &requests[i]);
    }
    for (int i = size * SENDS; i--;)
        while (messages[i].to == rank && !messages[i].received)
            receive_one(messages, &messages[i], tag_base, buffer, own_seed);
    MPI_Status statuses[SENDS];
    MPI_Waitall(SENDS, requests, statuses);
    for (int i = 0; i < SENDS; i++)
        free(contents[i]);
    MPI_Barrier(WORLD);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &size);
    CHECK(argc == 4 && size <= MOST_RANKS);
    uint64_t shared_seed = strtoull(argv[1], NULL, 10),
             own_seed = shared_seed * 1000 + (uint64_t)rank;
    largest = (int)strtol(argv[3], NULL, 10);
    unsigned char *buffer = malloc((size_t)largest + 1);
    CHECK(buffer);
    for (int round = 0; round < strtol(argv[2], NULL, 10); round++)
        run_round(&shared_seed, &own_seed, round * TAGS, buffer);
    free(buffer);
    if (rank == 0)
        printf("ok %d\n", size);
    return MPI_Finalize();
}
