/* A list is cut into clusters of small, close pieces. A cluster is read whole and picked from. It
 * is written through a mapping where the file system is local, by data sieving where that is
 * allowed, and otherwise piece by piece. */
#include "client/mpi/file/pieces.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <sys/uio.h>

enum {
    LONGEST_CLUSTER = 1 << 20,
    /* From one piece's start to the next one's, the most for which a cluster pays. */
    LOCAL_STRIDE = 4 << 10,
    REMOTE_STRIDE = 64 << 10,
    MAPPED_STRIDE = 1 << 10,
    FEWEST_MAPPED = 32,
    VECTORS = 512,
};

static int64_t end_of(struct piece piece)
{
    return piece.offset + (int64_t)piece.size;
}

static size_t span_of(struct pieces cluster)
{
    return (size_t)(end_of(cluster.list[cluster.count - 1]) - cluster.list->offset);
}

static size_t size_of(struct pieces pieces)
{
    size_t size = 0;
    for (size_t i = 0; i < pieces.count; i++)
        size += pieces.list[i].size;
    return size;
}

/* Takes at least one piece from the front of the list. */
static struct pieces take_cluster(struct pieces *pieces, int64_t stride)
{
    const struct piece *list = pieces->list;
    size_t count = 1;
    while (count < pieces->count && list[count].offset >= end_of(list[count - 1]) &&
           list[count].offset - list[count - 1].offset <= stride &&
           end_of(list[count]) - list->offset <= LONGEST_CLUSTER)
        count++;
    *pieces = (struct pieces){list + count, pieces->count - count};
    return (struct pieces){list, count};
}

static int lock_pieces(struct storage *storage, struct pieces pieces, bool to_write,
                       struct error *error)
{
    int64_t low = INT64_MAX, high = 0;
    for (size_t i = 0; i < pieces.count; i++) {
        low = MIN(low, pieces.list[i].offset);
        high = MAX(high, end_of(pieces.list[i]));
    }
    return storage_lock(storage, low, high - low, to_write, error);
}

static ssize_t read_cluster(struct storage *storage, struct pieces cluster, char *bytes,
                            struct error *error)
{
    int64_t start = cluster.list->offset;
    if (cluster.count == 1)
        return storage_read(storage, start, bytes, cluster.list->size, error);
    char *sieve = malloc(span_of(cluster));
    if (!sieve)
        return error_raise(error, ERR_NO_MEM, "no memory to read %s", storage->label.text);
    ssize_t got = storage_read(storage, start, sieve, span_of(cluster), error), done = 0;
    for (size_t i = 0; i < cluster.count && cluster.list[i].offset - start < got; i++) {
        ssize_t at = cluster.list[i].offset - start;
        ssize_t size = MIN((ssize_t)cluster.list[i].size, got - at);
        memcpy(bytes + done, sieve + at, (size_t)size);
        done += size;
    }
    free(sieve);
    return got < 0 ? -1 : done;
}

ssize_t pieces_read(struct storage *storage, struct pieces pieces, char *bytes, bool may_sieve,
                    struct error *error)
{
    int locked = storage->needs_locks ? lock_pieces(storage, pieces, false, error) : 0;
    if (locked < 0)
        return -1;
    int64_t stride = !may_sieve ? 0 : storage->is_local ? LOCAL_STRIDE : REMOTE_STRIDE;
    ssize_t done = 0, got = 0;
    while (pieces.count) {
        struct pieces cluster = take_cluster(&pieces, stride);
        got = read_cluster(storage, cluster, bytes + done, error);
        done += got;
        if (got != (ssize_t)size_of(cluster))
            break;
    }
    return storage_unlock(storage, locked, got < 0 ? -1 : 0, error) < 0 ? -1 : done;
}

static int write_each(struct storage *storage, struct pieces pieces, const char *bytes,
                      struct error *error)
{
    for (size_t i = 0; i < pieces.count; bytes += pieces.list[i++].size)
        if (storage_write(storage, pieces.list[i].offset, bytes, pieces.list[i].size, error) < 0)
            return -1;
    return 0;
}

/* The kernel does the copying, since a store of our own would get SIGBUS from a full disk. */
static bool copy_to_mapping(struct storage *storage, struct pieces cluster, const char *bytes)
{
    int64_t start = cluster.list->offset - cluster.list->offset % getpagesize();
    size_t length = (size_t)(cluster.list->offset - start) + span_of(cluster);
    char *mapping = mmap(NULL, length, PROT_WRITE, MAP_SHARED, storage->fd, start);
    if (mapping == MAP_FAILED)
        return false;
    pid_t self = getpid();
    bool is_whole = true;
    for (size_t i = 0; is_whole && i < cluster.count;) {
        struct iovec to[VECTORS], from = {(void *)bytes, 0};
        size_t count = 0;
        for (; count < VECTORS && i < cluster.count; count++, i++) {
            struct piece piece = cluster.list[i];
            to[count] = (struct iovec){mapping + (piece.offset - start), piece.size};
            from.iov_len += piece.size;
        }
        is_whole = process_vm_readv(self, to, count, &from, 1, 0) == (ssize_t)from.iov_len;
        bytes += from.iov_len;
    }
    return munmap(mapping, length) == 0 && is_whole;
}

static int write_mapped(struct storage *storage, struct pieces cluster, const char *bytes,
                        struct error *error)
{
    /* A mapping cannot make the file longer, so the last piece goes first. */
    struct piece last = cluster.list[--cluster.count];
    if (storage_write(storage, last.offset, bytes + size_of(cluster), last.size, error) < 0)
        return -1;
    /* If the copy fails, plain writes either succeed or tell why. */
    return copy_to_mapping(storage, cluster, bytes) ? 0
                                                    : write_each(storage, cluster, bytes, error);
}

static int write_sieved(struct storage *storage, struct pieces cluster, const char *bytes,
                        struct error *error)
{
    int64_t start = cluster.list->offset;
    size_t span = span_of(cluster);
    char *sieve = allocate(span, 1, error);
    int result = -1;
    if (sieve && storage_read(storage, start, sieve, span, error) >= 0) {
        for (size_t i = 0; i < cluster.count; bytes += cluster.list[i++].size)
            memcpy(sieve + (cluster.list[i].offset - start), bytes, cluster.list[i].size);
        result = storage_write(storage, start, sieve, span, error);
    }
    free(sieve);
    return result;
}

int pieces_write(struct storage *storage, struct pieces pieces, const char *bytes, bool may_sieve,
                 struct error *error)
{
    int locked = storage->needs_locks || may_sieve ? lock_pieces(storage, pieces, true, error) : 0;
    if (locked < 0)
        return -1;
    bool sieves = may_sieve && storage->is_locked && storage->can_read;
    bool maps = storage->is_local && !storage->needs_locks && storage->can_read;
    int result = 0;
    while (pieces.count && result >= 0) {
        struct pieces cluster = take_cluster(&pieces, sieves ? REMOTE_STRIDE : MAPPED_STRIDE);
        if (sieves && cluster.count > 1)
            result = write_sieved(storage, cluster, bytes, error);
        else if (maps && cluster.count >= FEWEST_MAPPED)
            result = write_mapped(storage, cluster, bytes, error);
        else
            result = write_each(storage, cluster, bytes, error);
        bytes += size_of(cluster);
    }
    return storage_unlock(storage, locked, result, error);
}
