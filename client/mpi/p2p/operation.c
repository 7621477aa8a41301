#include "client/mpi/p2p/operation.h"

#include "client/mpi/datatype/cursor.h"

static struct data data_of(struct transfer *transfer)
{
    return CONTAINER_OF(transfer, struct operation, transfer)->staged.home;
}

static void pack(struct transfer *send, size_t offset, void *bytes, size_t size)
{
    struct cursor cursor;
    cursor_start(&cursor, data_of(send), offset);
    cursor_pack(&cursor, bytes, size);
}

static void unpack(struct transfer *receive, size_t offset, void *bytes, size_t size)
{
    struct cursor cursor;
    cursor_start(&cursor, data_of(receive), offset);
    cursor_unpack(&cursor, bytes, size);
}

/* The program may free the datatype meanwhile. */
void operation_stage_with_gaps(struct operation *operation, struct data data, bool is_receive)
{
    object_hold(data.type);
    operation->staged = (struct staged){NULL, data};
    operation->transfer =
        (struct transfer){.size = data_size(data), .convert = is_receive ? unpack : pack};
}
