/* Where the collectives change from one algorithm to another. Sizes are in bytes.
 * docs/mpi/collectives.md gives them too. */
#ifndef PANDO_CLIENT_MPI_COLLECTIVE_THRESHOLDS_H
#define PANDO_CLIENT_MPI_COLLECTIVE_THRESHOLDS_H

/* Large operands are cut at multiples of this, and so of a cache line and of every usual element.
 */
enum { GRAIN = 960 };

/* Of schedules. */
enum {
    /* From blocks of this size on, bandwidth counts for more than the number of steps. */
    LARGE_BLOCK = 8 << 10,
    /* Below this, a ring does not make up for its rehearsal. */
    SMALLEST_FOR_A_RING = 64 << 10,
    /* What a rank of a chain passes on at once. */
    CHAIN_SEGMENT = 256 << 10,
    /* Forwarding copies each block of an all-to-all several times, which costs less than a message
     * only up to here, and only among more than a few ranks. */
    TINY_BLOCK = 256,
    FEW_RANKS = 8,
    PEERS_AT_ONCE = 16,
    /* A rank's block for itself in an all-to-all is copied past the cache from this size on. */
    SMALLEST_STREAMED_BLOCK = 2 << 20,
};

/* Of shared memory. */
enum {
    /* The blocking calls after which a communicator has earned its teams. A power of two. */
    CALLS_BEFORE_TEAMS = 64,
    /* A rank that always comes last never waits, so it makes progress once in so many calls. */
    CALLS_PER_POLL = 256,
    /* That a process has mapped at once. */
    MOST_BOARDS = 32,
    /* At a counter, before a rank with a core of its own leaves the wait to the channel. */
    LOOKS_BEFORE_WAITING = 2048,
    /* What a member posts in one round: at most a note, or else a piece of so many grains. */
    NOTE_SIZE = 2 << 10,
    GRAINS_IN_A_PIECE = 128,
    /* A rank combines all operands itself if, beyond the first two, they have no more than this.
     * Otherwise each combines a share, which takes one round more. */
    MOST_TO_COMBINE_ALONE = 32 << 10,
    /* A larger block for one reader goes as a message, which is copied only once. */
    LARGEST_POSTED_BLOCK = 16 << 10,
};

#endif
