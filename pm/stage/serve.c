#include "pm/stage/serve.h"

#include <endian.h>
#include <errno.h>
#include <signal.h>
#include <sodium.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>

#include "common/number.h"
#include "common/wire/job_messages.h"
#include "common/wire/link.h"
#include "pm/cache/cache.h"
#include "pm/cache/files.h"
#include "pm/process/clone.h"
#include "pm/stage/roles.h"

enum { STATUS_NOT_FOUND = 127 };

/* False once the daemon has gone. */
static bool receive(char **frame, struct msg_reader *msg)
{
    size_t size;
    struct error unused;
    free(*frame);
    *frame = link_read_frame(STDIN_FILENO, &size, &unused);
    return *frame && msg_open(msg, (struct bytes){*frame, size}, &unused) == 0;
}

static bool post(struct msg *reply)
{
    uint32_t header = htobe32((uint32_t)reply->size);
    bool is_sent = file_write(STDOUT_FILENO, (struct bytes){(char *)&header, sizeof header}) == 0 &&
                   file_write(STDOUT_FILENO, msg_bytes(reply)) == 0;
    msg_release(reply);
    return is_sent;
}

static void answer_requests(const struct assignment *assignment)
{
    struct source *source = source_create(assignment);
    struct sink *sink = sink_create(assignment);
    char *frame = NULL;
    struct msg_reader request;
    for (bool goes_on = true; goes_on && receive(&frame, &request);) {
        struct msg reply = {0};
        struct error error;
        bool is_for_source = request.type == MSG_STAGE_ASK || request.type == MSG_STAGE_NEEDS ||
                             request.type == MSG_WORKER_READ;
        goes_on = (is_for_source ? source_handle(source, &request, &reply, &error)
                                 : sink_handle(sink, &request, &reply, &error)) == 0;
        if (!goes_on) {
            bool lacks_program = is_for_source && error.code == ENOENT;
            reply = msg_begin(MSG_FAILED, request.job);
            failure_put(&reply, &(struct failure){lacks_program ? STATUS_NOT_FOUND : EXIT_FAILURE,
                                                  error.text});
        }
        goes_on &= !reply.size || post(&reply);
    }
    free(frame);
    sink_destroy(sink);
    source_destroy(source);
}

/* It ends when its daemon says so, and not halfway through a file. */
static int block_signals(struct error *error)
{
    static const int signals[] = {SIGHUP, SIGINT, SIGTERM, SIGUSR1, SIGUSR2, SIGPIPE, SIGXFSZ};
    sigset_t blocked;
    sigemptyset(&blocked);
    for (size_t i = 0; i < COUNT_OF(signals); i++)
        sigaddset(&blocked, signals[i]);
    return sigprocmask(SIG_BLOCK, &blocked, NULL) < 0 ? error_errno(error, "cannot block signals")
                                                      : 0;
}

int serve_as_worker(struct error *error)
{
    struct assignment assignment = {.slots = mmap(NULL, (size_t)STAGE_SLOTS * STAGE_BLOCK_SIZE,
                                                  PROT_READ | PROT_WRITE, MAP_SHARED,
                                                  SPAWN_EXTRA_FD, 0)};
    if (assignment.slots == MAP_FAILED)
        return error_errno(error, "a worker cannot map its daemon's memory");
    if (block_signals(error) < 0)
        return -1;
    if (sodium_init() < 0)
        return error_set(error, "cannot initialize libsodium");
    (void)prctl(PR_SET_NAME, "pando-stage"); /* it fails only for a bad pointer */
    char *frames[2] = {NULL, NULL};
    struct msg_reader setup, job;
    int result = 0;
    if (receive(&frames[0], &setup) && receive(&frames[1], &job)) {
        assignment.setup = worker_setup_get(&setup);
        result = msg_end(&setup, error) < 0 ? -1 : job_spec_decode(&assignment.spec, &job, error);
        if (result == 0)
            answer_requests(&assignment);
    }
    job_spec_release(&assignment.spec);
    free(frames[0]);
    free(frames[1]);
    return result;
}

int serve_as_sweeper(const char *base)
{
    cache_sweep(base);
    return 0;
}

int serve_cache_command(char **words, struct error *error)
{
    int64_t limit;
    if (number_parse(words[1], 0, INT64_MAX, &limit, error) < 0)
        return -1;
    struct cache *cache = cache_open(words[0], (uint64_t)limit, true, error);
    if (!cache)
        return -1;
    if (text_is(words[2], "clear"))
        cache_clear(cache);
    cache_print(cache, stdout);
    cache_close(cache);
    return fflush(stdout) == 0 ? 0 : error_errno(error, "cannot write to standard output");
}
