/* Rank files, which give each rank a host and CPUs. A line is one of
 *
 *   rank 3=[user@]host [slot=LIST]    Open MPI; the host may be +nX, the Xth of the job's
 *   3 X [CPUS]                        Cray PALS; the host is the Xth, and the CPUs are the kernel's
 */
#ifndef PANDO_LAUNCHER_HOSTS_RANK_FILE_H
#define PANDO_LAUNCHER_HOSTS_RANK_FILE_H

#include "common/wire/rank_cpus.h"
#include "launcher/hosts/host_list.h"

enum { RANK_FILE_MAX_RANKS = 1 << 20 };

struct rank_line {
    uint32_t number; /* of the line; 0 for a rank that the file lacks */
    uint32_t host;   /* among the job's hosts if it is relative, and else among the file's */
    uint32_t text_offset;
    bool is_relative;
};

struct rank_file {
    const char *path;
    struct host_list hosts;  /* with a slot for each line that names them */
    struct rank_line *ranks; /* up to the highest */
    uint32_t count;
    char *texts;
    size_t texts_size;
    bool is_physical;
    struct rank_cpus_row *table;
};

/* Release the file whether or not this succeeds. Both texts must outlive it. */
int rank_file_read(struct rank_file *file, const char *path, const char *own_name,
                   struct error *error);
/* Fails unless each of the first so many ranks has a line. */
int rank_file_check(const struct rank_file *file, uint32_t ranks, struct error *error);
/* Of the first so many ranks, to be called once. The result points into the file. */
struct rank_cpus rank_file_cpus(struct rank_file *file, uint32_t ranks);
void rank_file_release(struct rank_file *file);

#endif
