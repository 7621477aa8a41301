/* Reads and writes lists of pieces of a file, whose bytes are packed in memory. Small pieces that
 * lie close together share their system calls. */
#ifndef PANDO_CLIENT_MPI_FILE_PIECES_H
#define PANDO_CLIENT_MPI_FILE_PIECES_H

#include "client/mpi/file/storage.h"

/* How many pieces are worth passing at a time. */
enum { PIECES_AT_ONCE = 8192 };

struct piece {
    int64_t offset;
    size_t size;
};

struct pieces {
    const struct piece *list;
    size_t count; /* not 0 */
};

/* Data sieving reads the holes too. Returns how many bytes came before the end of the file. */
ssize_t pieces_read(struct storage *storage, struct pieces pieces, char *bytes, bool may_sieve,
                    struct error *error);
/* Data sieving writes the holes back as they were, under a lock, so it is safe only if every other
 * writer locks. Otherwise no byte outside the pieces is written. */
int pieces_write(struct storage *storage, struct pieces pieces, const char *bytes, bool may_sieve,
                 struct error *error);

#endif
