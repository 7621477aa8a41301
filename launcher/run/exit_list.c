/* The line of -print-all-exitcodes, in Hydra's form. */
#include <stdlib.h>

#include "common/memory.h"
#include "common/wire/job_messages.h"
#include "launcher/run/session_parts.h"

int exit_list_receive(struct family_job *job, struct msg_reader *msg, struct error *error)
{
    while (msg_has_more(msg)) {
        struct rank_exit end = rank_exit_get(msg);
        if (msg->malformed || end.rank >= job->spec.placement.size)
            return msg_refuse(msg, error);
        job->exits = mem_grow(job->exits, job->exit_count, sizeof *job->exits);
        job->exits[job->exit_count++] =
            (struct family_exit){family_host_of(job, end.rank), end.rank, end.code};
    }
    return msg_end(msg, error);
}

static int by_host_and_rank(const void *first, const void *second)
{
    const struct family_exit *a = first, *b = second;
    if (a->host != b->host)
        return a->host < b->host ? -1 : 1;
    return (a->rank > b->rank) - (a->rank < b->rank);
}

void exit_list_print(struct session *session, struct family_job *job)
{
    if (!job->exit_count)
        return;
    const struct host_list *hosts = &session->plan->family->layout->hosts;
    qsort(job->exits, job->exit_count, sizeof *job->exits, by_host_and_rank);
    char *line;
    size_t size;
    FILE *out = mem_stream_open(&line, &size);
    fprintf(out, "[mpiexec@%s] Exit codes:", hosts->own_name);
    for (const struct family_exit *end = job->exits; end < job->exits + job->exit_count; end++)
        if (end == job->exits || end->host != end[-1].host)
            fprintf(out, " [%s] %d", hosts->hosts[end->host].name, end->code);
        else
            fprintf(out, ",%d", end->code);
    fputc('\n', out);
    mem_stream_close(out);
    printer_report(session->printer, line);
    free(line);
}
