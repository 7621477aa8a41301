/* What the channel needs beyond PMI-1's own requests. pm/pmi/extensions.c lists the commands. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>

#include "client/pmi/client.h"

/* The daemon stops reading from a rank whose answers fill its socket, and this many cannot. */
enum { MOST_ASKS_IN_FLIGHT = 64 };

int pmi_client_need_all(struct pmi_client *client, struct error *error)
{
    if (client->needs_all || client->launcher != PMI_LAUNCHER_PANDO)
        return 0;
    client->needs_all = true;
    return pmi_wire_send(&client->wire, error, "cmd=pando_needs_all");
}

int pmi_client_tell(struct pmi_client *client, uint32_t rank, const char *word, struct error *error)
{
    return pmi_wire_send(&client->wire, error, "cmd=pando_tell rank=%u value=%s", rank, word);
}

int pmi_client_post(struct pmi_client *client, const char *key, const char *value,
                    struct error *error)
{
    return pmi_wire_send(&client->wire, error, "cmd=pando_post key=%s value=%s", key, value);
}

bool pmi_client_may_ask(const struct pmi_client *client)
{
    return client->asks_in_flight < MOST_ASKS_IN_FLIGHT;
}

int pmi_client_ask(struct pmi_client *client, uint32_t owner, const char *key, struct error *error)
{
    client->asks_in_flight++;
    return pmi_wire_send(&client->wire, error, "cmd=pando_ask rank=%u key=%s", owner, key);
}

static int take_descriptor(struct pmi_client *client, const char *purpose, struct error *error)
{
    int fd = client->wire.passed_fd;
    client->wire.passed_fd = -1;
    return fd >= 0 ? fd
                   : error_set(error, "no descriptor for %s arrived; check ulimit -n", purpose);
}

int pmi_client_segment(struct pmi_client *client, size_t size, struct error *error)
{
    client->hears_news = client->has_segment = true;
    if (!client->segment_share &&
        (pmi_wire_send(&client->wire, error, "cmd=pando_segment size=%zu", size) < 0 ||
         pmi_wire_expect(&client->wire, "pando_segment", error) < 0))
        return -1;
    return take_descriptor(client, "shared memory", error);
}

int pmi_client_memory(struct pmi_client *client, uint64_t key, size_t size, uint32_t ranks,
                      struct error *error)
{
    if (pmi_wire_send(&client->wire, error, "cmd=pando_memory key=%" PRIx64 " size=%zu count=%u",
                      key, size, ranks) < 0 ||
        pmi_wire_expect(&client->wire, "pando_memory", error) < 0)
        return -1;
    return take_descriptor(client, "shared memory", error);
}

/* Before Linux 5.14 there is no telling. */
static bool share_a_namespace(int one, int other)
{
#ifdef SO_NETNS_COOKIE
    uint64_t cookies[2];
    socklen_t size = sizeof *cookies;
    return getsockopt(one, SOL_SOCKET, SO_NETNS_COOKIE, &cookies[0], &size) == 0 &&
           getsockopt(other, SOL_SOCKET, SO_NETNS_COOKIE, &cookies[1], &size) == 0 &&
           cookies[0] == cookies[1];
#else
    return false;
#endif
}

int pmi_client_socket(struct pmi_client *client, struct error *error)
{
    int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (client->launcher != PMI_LAUNCHER_PANDO)
        return fd >= 0 ? fd : error_errno(error, "cannot make a socket");
    if (fd >= 0 && share_a_namespace(fd, client->wire.fd))
        return fd;
    fd_close(&fd);
    if (pmi_wire_send(&client->wire, error, "cmd=pando_socket") < 0 ||
        pmi_wire_expect(&client->wire, "pando_socket", error) < 0)
        return -1;
    return take_descriptor(client, "a socket", error);
}

int pmi_client_enter_barrier(struct pmi_client *client, enum pmi_barrier kind, struct error *error)
{
    static const char *const fields[] = {[PMI_BARRIER_PLAIN] = "",
                                         [PMI_BARRIER_LAST] = " last=1",
                                         [PMI_BARRIER_LEAVING] = " last=1 pando_leaves=1"};
    client->hears_news &= kind != PMI_BARRIER_LEAVING;
    return pmi_wire_send(&client->wire, error, "cmd=barrier_in%s",
                         client->launcher == PMI_LAUNCHER_PANDO ? fields[kind] : "");
}

int pmi_client_dispatch(struct pmi_client *client, bool *released, struct error *error)
{
    if (pmi_wire_read_news(&client->wire, released, error) < 0)
        return -1;
    for (struct pmi_news *news; (news = pmi_wire_take_news(&client->wire)); free(news)) {
        const char *value = news->has_value ? news->value : NULL;
        if (news->rank >= (uint32_t)client->size)
            continue;
        if (news->is_answer && client->asks_in_flight) {
            client->asks_in_flight--;
            client->answered(client->context, news->rank, value);
        } else if (!news->is_answer) {
            client->told(client->context, news->rank, value);
        }
    }
    return 0;
}

int pmi_client_notice(struct pmi_client *client, const char *topic, const char *text,
                      struct error *error)
{
    if (client->noticed) {
        client->noticed(text);
        return 0;
    }
    if (client->launcher == PMI_LAUNCHER_PANDO)
        return pmi_wire_send(&client->wire, error, "cmd=pando_notice key=%s message=%s", topic,
                             error_one_line(text).text);
    if (client->rank == 0)
        fprintf(stderr, "pando: rank 0: %s\n", text);
    return 0;
}

void pmi_client_fail(struct pmi_client *client, const char *reason)
{
    struct phrase line = error_one_line(reason);
    struct error unused;
    (void)fflush(NULL); /* nobody is left to hear that it failed */
    if (client && client->launcher == PMI_LAUNCHER_PANDO &&
        pmi_wire_send(&client->wire, &unused, "cmd=pando_fail message=%s", line.text) == 0)
        _exit(EXIT_FAILURE);
    line = client ? phrase_format("pando: rank %d: %s", client->rank, line.text)
                  : phrase_format("pando: %s", line.text);
    pmi_client_abort(client, EXIT_FAILURE, line.text);
}
