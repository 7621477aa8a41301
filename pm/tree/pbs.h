/* A login through PBS, whose tools give a task only a command line, which all users can read, and
 * give back only its exit status. Three roles of pandod make of that what ssh would be.
 *
 *   login  on the launch host. It reads the child's orders as a daemon would, makes a key pair,
 *          listens, and has PBS start the task with a ticket: its address and its public key.
 *   task   makes a key pair too, binds a Unix socket that is named after both public keys, calls,
 *          and sends its own. Any user could have done that much.
 *   vouch  is a second task on that host. Its status tells whether the socket is this user's.
 *
 * Only then does the login send the orders, in a box that just those two keys open. The task starts
 * the daemon with them, and passes on its standard error. No file is shared or written. */
#ifndef PANDO_PM_TREE_PBS_H
#define PANDO_PM_TREE_PBS_H

#include <sodium.h>

#include "common/wire/link.h"
#include "common/wire/orders.h"

/* pandod's first argument. None begins with a dash, which pbsdsh would take for its own. */
#define PBS_ROLE_LOGIN "pbs-login"
#define PBS_ROLE_TASK "pbs-task"
#define PBS_ROLE_VOUCH "pbs-vouch"

/* Not 0, as pbsdsh tells only of a status that is not, and silence must prove nothing. */
enum { PBS_VOUCHED = 77 };

struct pbs_keys {
    unsigned char public[crypto_box_PUBLICKEYBYTES], private[crypto_box_SECRETKEYBYTES];
};

struct pbs_socket_name {
    char text[2 * crypto_generichash_BYTES + 1];
};

/* Each role returns the status to exit with, or -1. */
int pbs_login(struct bytes orders, struct error *error);
int pbs_task(const char *ticket, struct error *error);
int pbs_vouch(const char *socket_name, struct error *error);

/* What the roles share. A pair of keys seals one box, so the nonce is all zeros. */
struct pbs_socket_name pbs_socket_name(const unsigned char *login_key,
                                       const unsigned char *task_key);
void pbs_send(struct link *link, struct bytes bytes);
/* Runs a program in this process group, with no signal blocked. A stream of -1 is inherited. */
pid_t pbs_spawn(char *const *argv, const int streams[3], struct error *error);

#endif
