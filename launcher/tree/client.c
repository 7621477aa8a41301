#include "launcher/tree/client.h"

#include <endian.h>
#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/random.h>
#include <sys/socket.h>

#include "common/console_address.h"
#include "common/wire/link.h"
#include "launcher/hosts/allocation.h"

enum { GREETING_MS = 20000, VISIT_S = 5 };

static const char *first_set(const char *variable, const char *of_mpd, const char *preset)
{
    const char *value = getenv(variable);
    if (!value || !*value)
        value = getenv(of_mpd);
    return value && *value ? value : preset;
}

const char *tree_default_name(void)
{
    return first_set("PANDO_TREE", "MPD_CON_EXT", "default");
}

const char *tree_console_base(void)
{
    return first_set("PANDO_TMPDIR", "MPD_TMPDIR", "/tmp");
}

int tree_client_send(struct tree_client *client, struct msg *msg, struct error *error)
{
    uint32_t header = htobe32((uint32_t)msg->size);
    struct iovec parts[] = {{&header, sizeof header}, {msg->data, msg->size}};
    struct msghdr message = {.msg_iov = parts, .msg_iovlen = COUNT_OF(parts)};
    bool sent =
        sendmsg(client->socket, &message, MSG_NOSIGNAL) == (ssize_t)(sizeof header + msg->size);
    msg_release(msg);
    if (sent)
        return 0;
    if (errno != EPIPE && errno != ECONNRESET)
        return error_errno(error, "lost the daemon of the tree '%s'", client->name);
    /* It may have said why it went. */
    for (struct msg_reader last; tree_client_receive(client, &last, error) == 0;)
        continue;
    client->has_gone = true;
    return -1;
}

static int take_farewell(struct tree_client *client, struct msg_reader *msg, struct error *error)
{
    struct farewell farewell = farewell_get(msg);
    client->farewell = farewell.kind;
    client->has_gone = true;
    return error_set(error, "%s", error_one_line(farewell.why).text);
}

int tree_client_blame_silence(struct tree_client *client, struct error *error)
{
    client->is_silent = true;
    return error_set(error, "the daemon of the tree '%s' has been silent for %g s", client->name,
                     client->timeout_ms / 1000.0);
}

int tree_client_receive(struct tree_client *client, struct msg_reader *msg, struct error *error)
{
    int ready = TEMP_FAILURE_RETRY(
        poll(&(struct pollfd){client->socket, POLLIN, 0}, 1, (int)client->timeout_ms));
    client->is_silent = false;
    if (ready <= 0)
        return tree_client_blame_silence(client, error);
    size_t size;
    free(client->frame);
    client->frame = link_read_frame(client->socket, &size, error);
    client->has_gone = !client->frame;
    if (!client->frame)
        return error_set(error, "lost the daemon of the tree '%s'", client->name);
    if (msg_open(msg, (struct bytes){client->frame, size}, error) < 0)
        return -1;
    if (msg->type == MSG_REPORT_GAP) {
        free(client->gap);
        client->gap = mem_string(error_one_line(msg_get_text(msg)).text);
    }
    return msg->type == MSG_FAREWELL ? take_farewell(client, msg, error) : 0;
}

static int receive_type(struct tree_client *client, enum msg_type type, struct msg_reader *msg,
                        struct error *error)
{
    do {
        if (tree_client_receive(client, msg, error) < 0)
            return -1;
        if (msg->type == MSG_REPORT_TOO_LARGE)
            return error_set(error, "the answer of the tree '%s' exceeds the limit of %d MiB",
                             client->name, PROTOCOL_MAX_FRAME >> 20);
    } while (msg->type != type);
    return 0;
}

int tree_client_say_hello(struct tree_client *client, struct error *error)
{
    struct msg hello = msg_begin(MSG_HELLO, 0);
    msg_put_number(&hello, PROTOCOL_VERSION);
    return tree_client_send(client, &hello, error);
}

static int greet(struct tree_client *client, uint32_t patience_ms, struct error *error)
{
    struct msg_reader reply;
    client->timeout_ms = patience_ms;
    if (tree_client_say_hello(client, error) < 0 ||
        receive_type(client, MSG_HELLO, &reply, error) < 0)
        return -1;
    uint32_t version = msg_get_u32(&reply);
    if (version != PROTOCOL_VERSION)
        return error_set(error,
                         "the tree '%s' speaks protocol %u, and this pando speaks protocol %d; "
                         "halt it with the pando that booted it",
                         client->name, version, PROTOCOL_VERSION);
    struct greeting greeting = greeting_get(&reply);
    client->daemon = greeting.daemon;
    client->timeout_ms = greeting.timeout_ms;
    return msg_end(&reply, error);
}

int tree_client_find(struct tree_client *client, const char *name, struct error *error)
{
    *client = (struct tree_client){.socket = -1, .name = name ? name : tree_default_name()};
    struct console_address address;
    if (console_address_make(&address, tree_console_base(), client->name, allocation_find().tag,
                             error) < 0)
        return -1;
    int directory = console_address_open_directory(&address, error);
    if (directory < 0)
        return errno == ENOENT ? 0 : -1;
    fd_close(&directory);
    client->socket = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (client->socket >= 0 &&
        connect(client->socket, &address.socket, sizeof address.socket) == 0) {
        int result =
            console_check_peer(client->socket, error) < 0 ? -1 : greet(client, GREETING_MS, error);
        /* A daemon that goes before its greeting is as one that had gone. */
        if (!client->has_gone)
            return result;
        tree_client_close(client);
        *client = (struct tree_client){.socket = -1, .name = client->name};
        return 0;
    }
    int result = errno == ENOENT || errno == ECONNREFUSED
                     ? 0
                     : error_errno(error, "cannot connect to %s", address.socket.sun_path);
    fd_close(&client->socket);
    return result;
}

int tree_client_open(struct tree_client *client, const char *name, struct error *error)
{
    if (tree_client_find(client, name, error) < 0)
        return -1;
    return client->socket >= 0
               ? 0
               : error_set(error, "no tree named '%s' runs on this host%s; 'pando boot' starts one",
                           client->name, allocation_find().system ? " for this allocation" : "");
}

/* Anyone can listen at such a name, and need not accept. */
int tree_client_open_status_socket(struct tree_client *client, const char *status_socket,
                                   struct error *error)
{
    struct sockaddr_un address;
    socklen_t size = status_socket_address(&address, status_socket);
    *client = (struct tree_client){socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0), status_socket};
    if (client->socket < 0 || setsockopt(client->socket, SOL_SOCKET, SO_SNDTIMEO,
                                         &(struct timeval){VISIT_S}, sizeof(struct timeval)) < 0)
        return error_errno(error, "cannot make a socket");
    if (connect(client->socket, &address, size) == 0 &&
        console_check_peer(client->socket, error) == 0)
        return greet(client, VISIT_S * 1000, error);
    fd_close(&client->socket);
    return 0;
}

void tree_client_close(struct tree_client *client)
{
    fd_close(&client->socket);
    free(client->frame);
    free(client->gap);
    client->frame = client->gap = NULL;
}

int tree_client_send_query(struct tree_client *client, struct query query, struct error *error)
{
    uint64_t id;
    if (getrandom(&id, sizeof id, 0) != sizeof id)
        return error_errno(error, "cannot make a query's id");
    struct msg msg = msg_begin(MSG_QUERY, id);
    query_put(&msg, &query);
    return tree_client_send(client, &msg, error);
}

int tree_client_ask_some(struct tree_client *client, struct query query, struct msg_reader *report,
                         struct error *error)
{
    free(client->gap);
    client->gap = NULL;
    return tree_client_send_query(client, query, error) < 0
               ? -1
               : receive_type(client, MSG_REPORT, report, error);
}

/* The second question waits while a daemon on the way tries its other ancestors. */
int tree_client_ask(struct tree_client *client, struct query query, struct msg_reader *report,
                    struct error *error)
{
    if (tree_client_ask_some(client, query, report, error) < 0 ||
        (client->gap && tree_client_ask_some(client, query, report, error) < 0))
        return -1;
    return client->gap ? error_set(error, "%s", client->gap) : 0;
}
