#include "common/socket_owner.h"

#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/basics.h"

struct ends {
    struct sockaddr_in near, far;
};

struct owner {
    unsigned long state, uid, inode;
};

static bool ask_sock_diag(const struct ends *ends, struct owner *owner)
{
    struct {
        struct nlmsghdr header;
        struct inet_diag_req_v2 body;
    } question = {{sizeof question, SOCK_DIAG_BY_FAMILY, NLM_F_REQUEST},
                  {AF_INET, IPPROTO_TCP, .idiag_states = ~0U,
                   .id = {ends->far.sin_port,
                          ends->near.sin_port,
                          {ends->far.sin_addr.s_addr},
                          {ends->near.sin_addr.s_addr},
                          .idiag_cookie = {INET_DIAG_NOCOOKIE, INET_DIAG_NOCOOKIE}}}};
    struct {
        struct nlmsghdr header;
        struct inet_diag_msg body;
    } answer = {0};
    int kernel = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);
    bool knows = kernel >= 0 && send(kernel, &question, sizeof question, 0) >= 0 &&
                 recv(kernel, &answer, sizeof answer, 0) >= 0 &&
                 answer.header.nlmsg_type == SOCK_DIAG_BY_FAMILY;
    fd_close(&kernel);
    *owner =
        (struct owner){answer.body.idiag_state, answer.body.idiag_uid, answer.body.idiag_inode};
    return knows;
}

/* After the addresses come the state, three fields, the user, one more, and the inode. */
static bool read_row(char *fields, struct owner *owner)
{
    enum { STATE, UID = 4, INODE = 6 };
    char *words[INODE + 1], *rest;
    for (int i = 0; i <= INODE; i++)
        if (!(words[i] = strtok_r(i ? NULL : fields, " ", &rest)))
            return false;
    *owner = (struct owner){strtoul(words[STATE], NULL, 16), strtoul(words[UID], NULL, 10),
                            strtoul(words[INODE], NULL, 10)};
    return true;
}

/* For a kernel without tcp_diag. */
static bool search_proc(const struct ends *ends, struct owner *owner)
{
    char wanted[sizeof ": 0100007F:0000 0100007F:0000 "], line[256];
    snprintf(wanted, sizeof wanted, ": %08X:%04X %08X:%04X ", ends->far.sin_addr.s_addr,
             ntohs(ends->far.sin_port), ends->near.sin_addr.s_addr, ntohs(ends->near.sin_port));
    FILE *table = fopen("/proc/net/tcp", "re");
    bool knows = false;
    while (table && !knows && fgets(line, sizeof line, table)) {
        char *found = strstr(line, wanted);
        knows = found && read_row(found + strlen(wanted), owner);
    }
    if (table)
        (void)fclose(table); /* it was only read */
    return knows;
}

static bool is_established(int fd)
{
    struct tcp_info info;
    return getsockopt(fd, IPPROTO_TCP, TCP_INFO, &info, &(socklen_t){sizeof info}) < 0 ||
           info.tcpi_state == TCP_ESTABLISHED;
}

int socket_peer_is_ours(int fd, uint32_t *inode, struct error *error)
{
    struct ends ends = {0};
    struct owner owner;
    if (getsockname(fd, &ends.near, &(socklen_t){sizeof ends.near}) < 0 ||
        getpeername(fd, &ends.far, &(socklen_t){sizeof ends.far}) < 0)
        return 0;
    if (!ask_sock_diag(&ends, &owner) && !search_proc(&ends, &owner))
        return is_established(fd) ? error_set(error, "the kernel does not say who has connected, "
                                                     "through tcp_diag or /proc/net/tcp")
                                  : 0;
    *inode = (uint32_t)owner.inode;
    /* A socket that its owner has closed reads as root's. */
    return owner.state == TCP_ESTABLISHED && owner.uid == geteuid();
}
