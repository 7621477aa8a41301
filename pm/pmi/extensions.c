/* The PMI-1 commands that Pando's own clients use, once `init` has announced them:
 *
 *   pando_attach                   `init`, all that a client asks at first, and the table's fd
 *   pando_attach size=N            the same with the descriptor of pando_segment instead
 *   pando_attach all=1             the same with pando_needs_all
 *   pando_needs_all                the program needs one on every rank, with no reply
 *   pando_detach [guest=1]         `finalize`, with no reply. A guest has taken no segment
 *   pando_owes [init=1]            whether it stays only since its parent waits for its MPI_Init,
 *                                  with no reply
 *   pando_neighbours from=I        the host's `node` number, the `size` of its share of the job,
 *                                  and as many of those ranks as fit a line, from the I-th on
 *   pando_post key=K value=V       files a value under the rank, with no reply
 *   pando_ask rank=R key=K         `pando_answer` comes once R has posted; requests may go on.
 *                                  If R has not, it gets `pando_awaited`
 *   pando_tell rank=R value=V      R gets `pando_told` with it. The sender gets one with no value
 *                                  if R's program has ended, or when it does
 *   pando_segment size=N           the descriptor of N bytes a rank, which the host's ranks share.
 *                                  Each generation has memory, posts and words of its own
 *   pando_notice key=K message=M   tells the user, once for each K in the job, with no reply
 *   pando_fail message=M           ends the job with this reason
 *   pando_counters                 what this daemon's store has done so far
 *
 * `init pando_resumes=GENERATION` takes a program's `finalize` back. After the release of
 * `barrier_in pando_leaves=1`, as after `finalize`, no line comes unasked until then.
 *
 * A job service may add its own, as pm/services/memory.c does.
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/memory.h"
#include "common/number.h"
#include "pm/pmi/internal.h"

static int open_segment(struct pmi_engine *engine, const struct pmi_line *line, struct error *error)
{
    int size;
    if (pmi_line_number(line, "size", 1, INT32_MAX, &size, error) < 0)
        return -1;
    pmi_begin_program(engine);
    return engine->ops->segment(engine->context, (uint64_t)size, error);
}

static int handle_attach(struct pmi_engine *engine, const struct pmi_line *line,
                         struct error *error)
{
    const struct pmi_job *job = engine->job;
    char text[512 + PMI_SHORT_PLACEMENT];
    int fd = job->table_fd;
    if (pmi_greet(engine, line, error) < 0 ||
        (pmi_line_find(line, "size") && (fd = open_segment(engine, line, error)) < 0))
        return -1;
    engine->version = 1;
    pmi_set_initialized(engine, true);
    if (pmi_line_find(line, "all"))
        pmi_need_all(engine);
    snprintf(text, sizeof text,
             "cmd=pando_attached rc=0 kvsname=%s kvsname_max=%d keylen_max=%d vallen_max=%d "
             "universe_size=%u appnum=%u generation=%u placement=%s value=%.253s\n",
             job->kvsname.text, PMI_MAX_KVSNAME, PMI_MAX_KEY, PMI_MAX_VALUE, job->universe_size,
             engine->appnum, engine->program.generation, job->placement, job->host);
    engine->ops->reply(engine->context, bytes_of(text), fd);
    return 0;
}

static int handle_needs_all(struct pmi_engine *engine, const struct pmi_line *line,
                            struct error *error)
{
    pmi_need_all(engine);
    return 0;
}

static int handle_detach(struct pmi_engine *engine, const struct pmi_line *line,
                         struct error *error)
{
    if (pmi_line_find(line, "guest"))
        pmi_detach_guest(engine);
    else
        pmi_set_initialized(engine, false);
    return 0;
}

static int handle_owes(struct pmi_engine *engine, const struct pmi_line *line, struct error *error)
{
    engine->owes_init = pmi_line_find(line, "init");
    return 0;
}

static int handle_neighbours(struct pmi_engine *engine, const struct pmi_line *line,
                             struct error *error)
{
    const struct pmi_job *job = engine->job;
    char list[PMI_MAX_VALUE];
    size_t used = 0;
    int from;
    if (pmi_line_number(line, "from", 0, (int64_t)job->local_count - 1, &from, error) < 0)
        return -1;
    for (uint32_t i = (uint32_t)from;
         i < job->local_count && used + sizeof ",4294967295" <= sizeof list; i++)
        used += (size_t)sprintf(list + used, ",%u", job->local_ranks[i]);
    return pmi1_reply(engine, "cmd=pando_neighbours rc=0 node=%u size=%u value=%s\n", job->node,
                      job->local_count, list + 1);
}

static int handle_segment(struct pmi_engine *engine, const struct pmi_line *line,
                          struct error *error)
{
    int fd = open_segment(engine, line, error);
    if (fd < 0)
        return -1;
    engine->ops->reply(engine->context, bytes_of("cmd=pando_segment rc=0\n"), fd);
    return 0;
}

static int handle_notice(struct pmi_engine *engine, const struct pmi_line *line,
                         struct error *error)
{
    struct bytes topic;
    const char *text;
    if (pmi1_read_sized(line, "key", PMI_MAX_KEY, &topic, error) < 0 ||
        pmi_line_text(line, "message", &text, error) < 0)
        return -1;
    engine->ops->notice(engine->context, topic.data, text);
    return 0;
}

static int handle_fail(struct pmi_engine *engine, const struct pmi_line *line, struct error *error)
{
    const char *reason;
    if (pmi_line_text(line, "message", &reason, error) < 0)
        return -1;
    engine->ops->fail(engine->context, reason);
    return 0;
}

static int handle_post(struct pmi_engine *engine, const struct pmi_line *line, struct error *error)
{
    struct bytes key, value;
    if (pmi1_read_pair(line, &key, &value, error) < 0)
        return -1;
    return engine->ops->post(engine->context, key, value, error);
}

static int handle_ask(struct pmi_engine *engine, const struct pmi_line *line, struct error *error)
{
    int owner;
    struct bytes key;
    if (pmi_line_number(line, "rank", 0, engine->job->size - 1, &owner, error) < 0 ||
        pmi1_read_sized(line, "key", PMI_MAX_KEY, &key, error) < 0)
        return -1;
    engine->ops->ask(engine->context, (uint32_t)owner, key);
    return 0;
}

/* Takes over the line. */
static void send_news(struct pmi_engine *engine, char *line)
{
    pmi_send_news(engine, bytes_of(line));
    free(line);
}

void pmi_engine_tell_awaited(struct pmi_engine *engine)
{
    pmi_send_news(engine, bytes_of("cmd=pando_awaited\n"));
}

void pmi_engine_posted(struct pmi_engine *engine, uint32_t owner, const struct bytes *value)
{
    send_news(engine, value ? mem_format("cmd=pando_answer rank=%u rc=0 value=%.*s\n", owner,
                                         (int)value->size, value->data)
                            : mem_format("cmd=pando_answer rank=%u rc=-1 msg=exited\n", owner));
}

static int handle_tell(struct pmi_engine *engine, const struct pmi_line *line, struct error *error)
{
    int rank;
    struct bytes word;
    if (pmi_line_number(line, "rank", 0, engine->job->size - 1, &rank, error) < 0 ||
        pmi1_read_sized(line, "value", PMI_MAX_KEY, &word, error) < 0)
        return -1;
    engine->ops->tell(engine->context, (uint32_t)rank, word.data);
    return 0;
}

void pmi_engine_told(struct pmi_engine *engine, uint32_t rank, const struct bytes *word)
{
    send_news(engine, word ? mem_format("cmd=pando_told rank=%u value=%.*s\n", rank,
                                        (int)word->size, word->data)
                           : mem_format("cmd=pando_told rank=%u\n", rank));
}

static int handle_counters(struct pmi_engine *engine, const struct pmi_line *line,
                           struct error *error)
{
    struct kvs_counters counters = engine->ops->counters(engine->context);
    return pmi1_reply(
        engine, "cmd=pando_counted rc=0 fences=%" PRIu64 " fetches=%" PRIu64 " asks=%" PRIu64 "\n",
        counters.fences, counters.fetches, counters.asks);
}

const struct pmi1_command pmi1_extensions[] = {
    {"pando_attach", handle_attach},
    {"pando_needs_all", handle_needs_all},
    {"pando_detach", handle_detach},
    {"pando_owes", handle_owes},
    {"pando_segment", handle_segment},
    {"pando_notice", handle_notice},
    {"pando_fail", handle_fail},
    {"pando_post", handle_post},
    {"pando_ask", handle_ask},
    {"pando_tell", handle_tell},
    {"pando_counters", handle_counters},
    {"pando_neighbours", handle_neighbours},
    {0},
};
