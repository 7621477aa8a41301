#include "pm/services/shared_table.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "common/memory.h"

enum { CAPACITY = 1 << 30, SHARE_OF_ADDRESS_SPACE = 8 };

static int choose_capacity(uint32_t *capacity, struct error *error)
{
    struct rlimit file, space;
    if (getrlimit(RLIMIT_FSIZE, &file) < 0 || getrlimit(RLIMIT_AS, &space) < 0)
        return error_errno(error, "cannot read this process's limits");
    *capacity =
        (uint32_t)MIN(CAPACITY, MIN(file.rlim_cur, space.rlim_cur / SHARE_OF_ADDRESS_SPACE));
    if (*capacity < KVS_TABLE_MIN_CAPACITY)
        return error_set(error, "the file size limit (ulimit -f) leaves no room for shared memory");
    return 0;
}

struct shared_table *shared_table_create(struct error *error)
{
    uint32_t capacity;
    if (choose_capacity(&capacity, error) < 0)
        return NULL;
    char path[32];
    int reader_fd = -1, fd = memfd_create("pando-kvs", MFD_CLOEXEC);
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    void *memory = MAP_FAILED;
    if (fd >= 0 && ftruncate(fd, capacity) == 0 &&
        (reader_fd = open(path, O_RDONLY | O_CLOEXEC)) >= 0)
        memory = mmap(NULL, capacity, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (memory == MAP_FAILED) {
        error_format_errno(error, "cannot make shared memory for the key-value store");
        fd_close(&reader_fd);
        fd_close(&fd);
        return NULL;
    }
    fd_close(&fd);
    struct shared_table *shared = mem_new(struct shared_table);
    *shared = (struct shared_table){kvs_table_format(memory, capacity), reader_fd};
    return shared;
}

void shared_table_destroy(struct shared_table *shared)
{
    if (!shared)
        return;
    (void)munmap(shared->table, shared->table->capacity); /* a whole mapping always unmaps */
    fd_close(&shared->reader_fd);
    free(shared);
}
