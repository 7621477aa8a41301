/* Where `pando status` reaches the root of a job's own tree. It answers surveys, and nothing else.
 */
#ifndef PANDO_PM_BOOTED_STATUS_SOCKET_H
#define PANDO_PM_BOOTED_STATUS_SOCKET_H

#include "pm/job/job_table.h"

struct status_socket;

struct status_socket *status_socket_create(const struct job_site *site, struct job_table *jobs,
                                           struct error *error);
void status_socket_destroy(struct status_socket *status_socket);
int status_socket_receive(struct status_socket *status_socket, struct peer *client,
                          struct msg_reader *msg, struct error *error);

#endif
