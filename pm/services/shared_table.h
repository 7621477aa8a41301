/* The memory of a job's table. It is a memfd, so that a kill leaves no file, and it is mapped at
 * its full size at once, so that it never moves. Only the pages in use cost memory. */
#ifndef PANDO_PM_SERVICES_SHARED_TABLE_H
#define PANDO_PM_SERVICES_SHARED_TABLE_H

#include "kvs/table_writer.h"

struct shared_table {
    struct kvs_table *table;
    int reader_fd; /* read-only, for ranks */
};

struct shared_table *shared_table_create(struct error *error);
void shared_table_destroy(struct shared_table *shared);

#endif
