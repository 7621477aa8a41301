#include "launcher/slots/spool_jobs.h"

#include <stdlib.h>

#include "common/wire/job_messages.h"
#include "launcher/hosts/host_source.h"
#include "launcher/slots/spool.h"
#include "launcher/tree/job_list.h"

static int compare_times(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

static int add_jobs(json_t *document, const struct spool *spool, enum spool_kind kind,
                    const char *host, struct error *error)
{
    uint64_t *times = spool_list(spool, kind, error);
    if (!times)
        return -1;
    size_t count = 0;
    while (times[count])
        count++;
    qsort(times, count, sizeof *times, compare_times);
    int result = 0;
    for (size_t i = 0; i < count && result >= 0; i++) {
        struct spool_file file;
        result = spool_read(spool, kind, times[i], &file, error);
        file.entry.job.number = (uint32_t)file.launcher;
        file.entry.job.age_s = (uint32_t)((clock_ns() - times[i]) / 1000000000);
        if (result > 0 && file.launcher)
            job_list_add(document, &file.entry.job, host);
        free(file.content);
    }
    free(times);
    return MIN(result, 0);
}

int spool_jobs_list(json_t **document, struct error *error)
{
    struct spool spool = {0};
    struct own_name machine;
    *document = job_list_make(NULL);
    int result = host_source_own_name(&machine, error) < 0 ? -1 : spool_lock(&spool, false, error);
    if (result > 0 && (add_jobs(*document, &spool, SPOOL_RUN, machine.text, error) < 0 ||
                       add_jobs(*document, &spool, SPOOL_WAIT, machine.text, error) < 0))
        result = -1;
    spool_close(&spool);
    if (result < 0 || job_list_is_empty(*document)) {
        json_decref(*document);
        *document = NULL;
    }
    return MIN(result, 0);
}

int spool_jobs_signal(uint32_t number, int signal, struct error *error)
{
    /* Any other would hit the launcher itself. */
    if (!signal_ends_job(signal) && signal != SIGUSR1 && signal != SIGUSR2 && signal != SIGTSTP &&
        signal != SIGCONT)
        return error_set(error, "only a booted tree passes %s to a job's ranks",
                         error_signal_name(signal).text);
    if (kill((pid_t)number, signal) < 0)
        return error_errno(error, "cannot signal job %u", number);
    if (signal_ends_job(signal))
        (void)kill((pid_t)number, SIGCONT); /* in case it is stopped; it may have gone by now */
    return 0;
}
