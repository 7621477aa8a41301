/* The real client, joined by a socket to the real engine, in jobs too large to start. */
#include <pthread.h>
#include <sys/socket.h>

#include "client/pmi/neighbours.h"
#include "pm/pmi/engine.h"
#include "tests/unit/unit.h"

struct server {
    int fd;
    struct pmi_engine *engine;
    size_t bytes_sent;
};

static void on_reply(void *context, struct bytes line, int passed_fd)
{
    struct server *server = context;
    if (send(server->fd, line.data, line.size, MSG_NOSIGNAL) > 0)
        server->bytes_sent += line.size;
}

/* The client awaits each reply, so a read has one whole request. */
static void *serve(void *context)
{
    struct server *server = context;
    char request[256];
    struct error error;
    ssize_t size;
    while ((size = read(server->fd, request, sizeof request)) > 0 &&
           pmi_engine_take(server->engine, request, (size_t)size, false, &error) == size)
        continue;
    fd_close(&server->fd);
    return NULL;
}

static void set_number(const char *name, uint32_t number)
{
    char text[16];
    snprintf(text, sizeof text, "%u", number);
    assert_int_equal(setenv(name, text, true), 0);
}

/* Returns how many bytes the rank had to read. */
static size_t check_node(const struct placement *placement, uint32_t node)
{
    static const struct pmi_ops ops = {.reply = on_reply};
    uint32_t count = placement_ranks_of(placement, node, NULL);
    uint32_t *ranks = mem_array(count, sizeof *ranks);
    placement_ranks_of(placement, node, ranks);
    struct pmi_job job = {.kvsname = {"K"},
                          .host = "here",
                          .size = placement->size,
                          .table_fd = -1,
                          .node = node,
                          .local_count = count,
                          .local_ranks = ranks};
    int pair[2];
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, pair), 0);
    set_number("PMI_FD", (uint32_t)pair[0]);
    set_number("PMI_SIZE", placement->size);
    set_number("PMI_RANK", ranks[count - 1]);
    struct server server = {pair[1]};
    server.engine = pmi_engine_create(&job, ranks[count - 1], 0, &ops, &server);
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, serve, &server), 0);

    struct error error;
    struct pmi_neighbours neighbours;
    struct pmi_client *client = pmi_client_create(&error);
    assert_works(client ? 0 : -1, error);
    assert_works(pmi_client_neighbours(client, &neighbours, &error), error);
    assert_int_equal(neighbours.node, node);
    assert_int_equal(neighbours.count, count);
    assert_memory_equal(neighbours.ranks, ranks, count * sizeof *ranks);

    pmi_client_destroy(client);
    fd_close(&pair[0]);
    assert_int_equal(pthread_join(thread, NULL), 0);
    pmi_engine_destroy(server.engine);
    free(neighbours.ranks);
    free(ranks);
    return server.bytes_sent;
}

static struct placement place_unevenly(uint32_t hosts, uint32_t passes)
{
    struct placement placement = {0};
    struct error error;
    for (uint32_t node = 0; node < hosts; node++)
        assert_works(placement_append(&placement, node, 1, 1 + node % 7, &error), error);
    placement.size = placement.period * passes;
    return placement;
}

TEST(a_rank_among_20000_uneven_hosts_reads_only_its_own_share)
{
    struct placement placement = place_unevenly(20000, 2);
    static const uint32_t nodes[] = {0, 1600, 13131, 19999};
    for (size_t i = 0; i < COUNT_OF(nodes); i++)
        assert_in_range(check_node(&placement, nodes[i]), 1, 512);
    placement_release(&placement);
}

TEST(a_host_may_have_more_ranks_than_a_line_holds)
{
    struct placement placement = place_unevenly(1000, 4096);
    for (uint32_t node = 0; node < 7; node++)
        assert_true(check_node(&placement, node) > PMI_MAX_LINE);
    placement_release(&placement);
}
