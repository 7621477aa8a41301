/* Memory that some of a host's ranks share, as for an MPI window:
 *
 *   pando_memory key=K size=BYTES count=N
 *
 * The reply comes at once, with the descriptor, or with rc=1 and a `message`. The first rank to ask
 * for a key makes the memory, and the daemon forgets it after the Nth. So nobody waits, and the
 * memory goes when the ranks have unmapped it. A refusal is remembered too, and all N get it. */
#include <inttypes.h>
#include <stdlib.h>

#include "common/containers.h"
#include "common/number.h"
#include "pm/services/memfd.h"
#include "pm/services/pmi.h"

extern const struct job_service memory_service;

struct region {
    char key[PMI_MAX_KEY + sizeof " 4294967295"]; /* and the generation */
    int64_t size;
    int ranks, takers;
    int fd;
    char *refusal; /* if there is no descriptor */
    UT_hash_handle hh;
};

struct memory {
    struct region *regions;
};

static void forget(struct memory *memory, struct region *region)
{
    TABLE_REMOVE(memory->regions, region);
    fd_close(&region->fd);
    free(region->refusal);
    free(region);
}

static int read_request(const struct member *member, const struct pmi_line *line,
                        struct region *request, struct error *error)
{
    const char *key, *size;
    if (pmi_line_text(line, "key", &key, error) < 0 ||
        pmi_line_text(line, "size", &size, error) < 0 ||
        pmi_line_number(line, "count", 1, job_share(member->job)->count, &request->ranks, error) <
            0)
        return -1;
    if (strlen(key) >= PMI_MAX_KEY)
        return error_set(error, "the key '%s' has over %d bytes", error_excerpt(key).text,
                         PMI_MAX_KEY - 1);
    snprintf(request->key, sizeof request->key, "%s %u", key,
             pmi_service_program(member).generation);
    return number_parse(size, 0, INT64_MAX, &request->size, error) < 0 ? error_prefix(error, "size")
                                                                       : 0;
}

static struct region *add_region(struct memory *memory, const struct region *request)
{
    struct error error;
    struct region *region = mem_new(struct region);
    *region = *request;
    region->fd = memfd_make("pando-window", (uint64_t)request->size, &error);
    if (region->fd < 0)
        region->refusal = mem_format("cmd=pando_memory rc=1 message=%s\n", error.text);
    HASH_ADD_STR(memory->regions, key, region);
    return region;
}

static int handle_memory(struct member *member, const struct pmi_line *line, struct error *error)
{
    struct memory *memory = job_state(member->job, &memory_service);
    struct region request = {0}, *region;
    if (read_request(member, line, &request, error) < 0)
        return -1;
    HASH_FIND_STR(memory->regions, request.key, region);
    if (!region)
        region = add_region(memory, &request);
    if (region->size != request.size || region->ranks != request.ranks)
        return error_set(error,
                         "it wants %" PRId64
                         " bytes for %d ranks, where another rank wanted %" PRId64 " for %d",
                         request.size, request.ranks, region->size, region->ranks);
    pmi_service_reply(member, region->refusal ? region->refusal : "cmd=pando_memory rc=0\n",
                      region->fd);
    if (++region->takers == region->ranks)
        forget(memory, region);
    return 0;
}

static int start(struct job *job, struct error *error)
{
    pmi_service_add_command(job, (struct pmi_command){"pando_memory", handle_memory});
    return 0;
}

static void release(struct job *job)
{
    struct memory *memory = job_state(job, &memory_service);
    while (memory->regions)
        forget(memory, memory->regions);
}

const struct job_service memory_service = {
    .state_size = sizeof(struct memory),
    .start = start,
    .release = release,
};
