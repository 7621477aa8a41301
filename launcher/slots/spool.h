/* Where jobs that have no booted tree count their slots: a folder on the launch host, one for each
 * batch allocation and one for outside. A job has a file in it, which counts for as long as it is
 * locked, so that a job which is killed needs nobody to clean up.
 *
 *     run.TIME     a job that has its slots
 *     wait.TIME    one that has not
 *     turn.TIME    a FIFO that this one holds open, so that the next can sleep until its turn
 */
#ifndef PANDO_LAUNCHER_SLOTS_SPOOL_H
#define PANDO_LAUNCHER_SLOTS_SPOOL_H

#include <signal.h>
#include <sys/types.h>

#include "common/console_address.h"
#include "common/wire/query.h"

struct spool {
    struct console_address address;
    char *path; /* NULL until it is opened */
    int folder;
    bool is_locked;
    sigset_t mask; /* from before that */
};

struct spool_use {
    const char *host;
    uint64_t slots;
};

RECORD(spool_use)
{
    codec_text(codec, &self->host);
    codec_u64(codec, &self->slots);
}

/* What a job's file holds. */
struct spool_entry {
    struct job_record job;
    struct bytes uses; /* a spool_use for each host on which it has slots */
    uint64_t id;
};

RECORD(spool_entry)
{
    job_record_fields(codec, &self->job);
    codec_bytes(codec, &self->uses);
    codec_u64(codec, &self->id);
}

/* Opens the folder if it must, and keeps all other jobs out of it. Unless it `creates`, it returns
 * 0 if there is none, and else 1. Close the spool whether or not this succeeds. */
int spool_lock(struct spool *spool, bool creates, struct error *error);
void spool_unlock(struct spool *spool);
/* The last job removes the folder. */
void spool_close(struct spool *spool);

/* The rest needs the lock. */
enum spool_kind { SPOOL_RUN, SPOOL_WAIT, SPOOL_TURN };
struct excerpt spool_name(enum spool_kind kind, uint64_t time_ns);

/* The times of the files of that kind, in no order. The array ends with 0, and is to be freed. */
uint64_t *spool_list(const struct spool *spool, enum spool_kind kind, struct error *error);

/* Makes this job's file. The descriptor has the lock, and passes it to whoever inherits it. */
int spool_create(const struct spool *spool, enum spool_kind kind, uint64_t time_ns,
                 struct error *error);
int spool_write(int file, const struct spool_entry *entry, struct error *error);
void spool_remove(const struct spool *spool, enum spool_kind kind, uint64_t time_ns);

/* Another job's file. */
struct spool_file {
    char *content; /* holds the entry's texts, and is to be freed */
    struct spool_entry entry;
    pid_t launcher; /* 0 if that has ended, or is in another container */
};

/* Returns 0 if the job has gone, and removes its files then. */
int spool_read(const struct spool *spool, enum spool_kind kind, uint64_t time_ns,
               struct spool_file *file, struct error *error);

#endif
