/* Ports, published names and MPI_Comm_join, between the ranks of one job.
 * Ranks: 2 3 5 */
#include <netinet/in.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "process.h"

static int rank, size;

/* The even ranks accept, with their last as the root, and the odd ones connect. */
static void connect_halves(void)
{
    char port[MPI_MAX_PORT_NAME] = "";
    int is_client = rank % 2, servers = (size + 1) / 2, owner = 2 * (servers - 1);
    MPI_Comm half, both;
    MPI_Comm_split(MPI_COMM_WORLD, is_client, rank, &half);
    if (rank == owner) {
        MPI_Open_port(MPI_INFO_NULL, port);
        MPI_Send(port, sizeof port, MPI_CHAR, 1, 0, MPI_COMM_WORLD);
    } else if (rank == 1) {
        MPI_Recv(port, sizeof port, MPI_CHAR, owner, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    for (int round = 0; round < 2; round++) {
        if (is_client)
            MPI_Comm_connect(port, MPI_INFO_NULL, 0, half, &both);
        else
            MPI_Comm_accept(port, MPI_INFO_NULL, servers - 1, half, &both);
        CHECK(rank_in(both) == rank / 2);
        check_sides(both, is_client, is_client ? servers : size - servers);
        disconnect(&both);
    }
    if (rank == owner)
        MPI_Close_port(port);
    MPI_Comm_free(&half);
}

/* All others call rank 0 at once, and each is served once. */
static void serve_each(const char *port)
{
    MPI_Comm both;
    int served = 0, client;
    for (int i = 1; i < size && rank == 0; i++) {
        MPI_Comm_accept(port, MPI_INFO_NULL, 0, MPI_COMM_SELF, &both);
        MPI_Recv(&client, 1, MPI_INT, 0, 0, both, MPI_STATUS_IGNORE);
        served |= 1 << client;
        disconnect(&both);
    }
    if (rank == 0) {
        CHECK(served == (1 << size) - 2);
    } else {
        MPI_Comm_connect(port, MPI_INFO_NULL, 0, MPI_COMM_SELF, &both);
        MPI_Send(&rank, 1, MPI_INT, 0, 0, both);
        disconnect(&both);
    }
}

static void meet_by_name(void)
{
    static const char service[] = "process-ports";
    char port[MPI_MAX_PORT_NAME] = "", found[MPI_MAX_PORT_NAME] = "";
    if (rank == 0) {
        MPI_Open_port(MPI_INFO_NULL, port);
        MPI_Publish_name(service, MPI_INFO_NULL, port);
    }
    MPI_Bcast(port, sizeof port, MPI_CHAR, 0, MPI_COMM_WORLD);
    MPI_Lookup_name(service, MPI_INFO_NULL, found);
    CHECK(*found && strcmp(found, port) == 0);
    serve_each(found);
    if (rank == 0) {
        MPI_Unpublish_name(service, MPI_INFO_NULL, port);
        MPI_Close_port(port);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    CHECK(class_of(MPI_Lookup_name(service, MPI_INFO_NULL, found)) == MPI_ERR_NAME);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_ARE_FATAL);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_ARE_FATAL);
}

/* Between rank 0 and the last, whose hosts must be one machine. */
static int connected_socket(void)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    struct sockaddr *name = (struct sockaddr *)&address;
    int fd = socket(AF_INET, SOCK_STREAM, 0);
    CHECK(fd >= 0);
    if (rank != 0) {
        MPI_Recv(&address, sizeof address, MPI_BYTE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        CHECK(connect(fd, name, sizeof address) == 0);
        return fd;
    }
    CHECK(bind(fd, name, sizeof address) == 0 && listen(fd, 1) == 0);
    CHECK(getsockname(fd, name, &(socklen_t){sizeof address}) == 0);
    MPI_Ssend(&address, sizeof address, MPI_BYTE, size - 1, 0, MPI_COMM_WORLD);
    int accepted = accept(fd, NULL, NULL);
    CHECK(accepted >= 0 && close(fd) == 0);
    return accepted;
}

static void join(void)
{
    MPI_Comm both;
    int fd = connected_socket(), other = -1;
    MPI_Comm_join(fd, &both);
    check_sides(both, rank != 0, 1);
    disconnect(&both);
    /* The socket is the program's again, with nothing left in it. */
    CHECK(write(fd, &rank, sizeof rank) == sizeof rank);
    CHECK(poll(&(struct pollfd){fd, POLLIN, 0}, 1, -1) == 1); /* MPICH leaves it nonblocking */
    CHECK(recv(fd, &other, sizeof other, MSG_WAITALL) == sizeof other);
    CHECK(other == size - 1 - rank && close(fd) == 0);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    rank = rank_in(MPI_COMM_WORLD);
    size = size_of(MPI_COMM_WORLD);
    connect_halves();
    meet_by_name();
    if (rank == 0 || rank == size - 1)
        join();
    return finish();
}
