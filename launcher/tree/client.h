/* The launcher's side of a booted tree's console. Its calls block. */
#ifndef PANDO_LAUNCHER_TREE_CLIENT_H
#define PANDO_LAUNCHER_TREE_CLIENT_H

#include "common/wire/query.h"

struct tree_client {
    int socket; /* -1 if no such tree runs here */
    const char *name;
    uint32_t daemon, timeout_ms;
    bool has_gone; /* the daemon has closed the connection */
    bool is_silent;
    enum farewell_kind farewell;
    char *gap;   /* why the last report lacks the root's side of the tree, or NULL */
    char *frame; /* the last message */
};

/* The tree's name and the base of its socket, where no option gives them. */
const char *tree_default_name(void);
const char *tree_console_base(void);

/* That no tree runs is no failure of the first, and is one of the second. A NULL name is the
 * default. Close the client whether or not they succeed. */
int tree_client_find(struct tree_client *client, const char *name, struct error *error);
int tree_client_open(struct tree_client *client, const char *name, struct error *error);
/* The same for the root of a job's own tree, by the name of its socket. */
int tree_client_open_status_socket(struct tree_client *client, const char *status_socket,
                                   struct error *error);
/* For a socket that is connected already. The reply is the caller's to await. */
int tree_client_say_hello(struct tree_client *client, struct error *error);
void tree_client_close(struct tree_client *client);

/* Releases the message. */
int tree_client_send(struct tree_client *client, struct msg *msg, struct error *error);
/* The next message, which may be a heartbeat. It lasts until the next call. */
int tree_client_receive(struct tree_client *client, struct msg_reader *msg, struct error *error);
/* Fails, for one who has awaited a message for the time-out. */
int tree_client_blame_silence(struct tree_client *client, struct error *error);

int tree_client_send_query(struct tree_client *client, struct query query, struct error *error);
/* `report` is left at the first record, and lasts until the next call. A gap fails the first, which
 * therefore may ask twice. */
int tree_client_ask(struct tree_client *client, struct query query, struct msg_reader *report,
                    struct error *error);
int tree_client_ask_some(struct tree_client *client, struct query query, struct msg_reader *report,
                         struct error *error);

#endif
