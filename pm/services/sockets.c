/* A socket for a rank that may be in another network namespace:
 *
 *   pando_socket
 *
 * The reply has the descriptor of a Unix datagram socket, or rc=1 and a `message`. A socket stays
 * in the namespace in which it was made, so ranks that use these see each other's abstract names.
 */
#include <stdlib.h>
#include <sys/socket.h>

#include "common/memory.h"
#include "pm/services/pmi.h"

static int handle_socket(struct member *member, const struct pmi_line *line, struct error *error)
{
    int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (fd < 0)
        error_format_errno(error, "cannot make a socket");
    char *reply = fd < 0 ? mem_format("cmd=pando_socket rc=1 message=%s\n", error->text)
                         : mem_string("cmd=pando_socket rc=0\n");
    pmi_service_reply(member, reply, fd);
    free(reply);
    fd_close(&fd);
    return 0;
}

static int start(struct job *job, struct error *error)
{
    pmi_service_add_command(job, (struct pmi_command){"pando_socket", handle_socket});
    return 0;
}

const struct job_service sockets_service = {.start = start};
