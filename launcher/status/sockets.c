#include "launcher/status/sockets.h"

#include "common/console_address.h"
#include "launcher/text_file.h"

struct visit {
    status_socket_fn *ask;
    void *context;
};

static int ask_if_status_socket(void *context, char *line, struct error *error)
{
    const struct visit *visit = context;
    const char *name = strstr(line, " @");
    if (!name || !text_starts(name + 2, status_socket_prefix().text) || !strstr(line, " 00010000 "))
        return 0;
    struct tree_client client;
    if ((tree_client_open_status_socket(&client, name + 2, error) < 0 ||
         (client.socket >= 0 && visit->ask(visit->context, &client, error) < 0)) &&
        !client.has_gone)
        fprintf(stderr, "pando: %s\n", error->text);
    tree_client_close(&client);
    return 0;
}

int status_sockets_visit(status_socket_fn *ask, void *context, struct error *error)
{
    return text_file_read("/proc/net/unix", "list of sockets", ask_if_status_socket,
                          &(struct visit){ask, context}, error);
}
