/* The program's buffer, seen as the bytes that it has in a file: packed, and converted. */
#ifndef PANDO_CLIENT_MPI_FILE_PAYLOAD_H
#define PANDO_CLIENT_MPI_FILE_PAYLOAD_H

#include "client/mpi/datatype/cursor.h"
#include "client/mpi/file/datarep.h"

struct payload {
    size_t size;                   /* in the file */
    const struct datarep *datarep; /* NULL unless it converts */
    struct cursor cursor;          /* its type is held */

    /* Converted bytes wait here, from `head` to `tail`, since a piece may end within an element. */
    char *stage;
    size_t room, head, tail;
    int64_t elements; /* how many have been converted */
};

/* It needs payload_close even after a failure. */
int payload_open(struct payload *payload, struct data data, const struct datarep *datarep,
                 bool is_write, struct error *error);
/* Accepts one that is zeroed or closed. */
void payload_close(struct payload *payload);

/* The buffer itself, if it has just those bytes. Otherwise NULL. */
char *payload_in_place(const struct payload *payload);

/* One that converts must be gone through in order. */
int payload_get(struct payload *payload, size_t position, char *bytes, size_t size,
                struct error *error);
int payload_put(struct payload *payload, size_t position, const char *bytes, size_t size,
                struct error *error);

/* The size for a status, once so many bytes of the file have been moved. */
size_t payload_size_in_memory(const struct payload *payload, size_t moved);

#endif
