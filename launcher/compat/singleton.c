/* An MPICH program that was started with no launcher runs `mpiexec -pmi_args PORT INTERFACE KEY
 * PID` once it needs one, and waits at that port. We answer with a job of one rank. That rank is
 * this program again, as a stand-in that joins its PMI socket to the port. The bundled MPI
 * gives @NAME, an abstract socket, for the port. */
#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/un.h>

#include "common/basics.h"
#include "common/install_paths.h"
#include "common/number.h"
#include "common/wire/pmi_line.h"
#include "launcher/aliases.h"
#include "launcher/commands.h"
#include "launcher/run/command.h"
#include "launcher/settings/settings.h"

/* A byte at a time, so that what follows stays for the other side. */
static int read_line(int fd, struct error *line, struct error *error)
{
    for (size_t size = 0; size < sizeof line->text; size++) {
        if (read(fd, &line->text[size], 1) != 1)
            break;
        if (line->text[size] == '\n') {
            line->text[size] = '\0';
            return 0;
        }
    }
    return error_set(error, "a program that was started alone did not finish its greeting");
}

static bool send_all(int fd, struct bytes bytes)
{
    return send(fd, bytes.data, bytes.size, MSG_NOSIGNAL) == (ssize_t)bytes.size;
}

static int ask(int fd, const char *request, struct error *reply, struct error *error)
{
    return send_all(fd, bytes_of(request)) ? read_line(fd, reply, error)
                                           : error_errno(error, "cannot send a PMI line");
}

static int greet(int program, int daemon, struct error *error)
{
    struct error reply;
    struct pmi_line line;
    const char *kvsname;
    if (ask(program, "cmd=singinit authtype=none\n", &reply, error) < 0 ||
        ask(daemon, "cmd=get_my_kvsname\n", &reply, error) < 0 ||
        pmi_line_parse(&line, reply.text, error) < 0 ||
        pmi_line_text(&line, "kvsname", &kvsname, error) < 0)
        return -1;
    error_format(&reply, "cmd=singinit_info versionok=yes stdio=no kvsname=%s\n", kvsname);
    return send_all(program, bytes_of(reply.text)) ? 0
                                                   : error_errno(error, "cannot send a PMI line");
}

/* Each side waits for its answer before it says more, so blocking writes cannot deadlock. */
static int relay(int program, int daemon, struct error *error)
{
    struct pollfd sides[] = {{program, POLLIN}, {daemon, POLLIN}};
    char chunk[PMI_MAX_LINE];
    while (TEMP_FAILURE_RETRY(poll(sides, COUNT_OF(sides), -1)) > 0) {
        int from = !sides[0].revents;
        ssize_t got = read(sides[from].fd, chunk, sizeof chunk);
        if (got <= 0 || !send_all(sides[!from].fd, (struct bytes){chunk, (size_t)got}))
            return EXIT_SUCCESS;
    }
    return error_errno(error, "cannot wait for PMI requests");
}

static int reach_port(const char *text, struct error *error)
{
    int64_t port;
    if (number_parse(text, 1, UINT16_MAX, &port, error) < 0)
        return error_prefix(error, "the port of -pmi_args");
    struct sockaddr_in address = {AF_INET, htons((uint16_t)port), {htonl(INADDR_LOOPBACK)}};
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (fd < 0 || setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int)) < 0 ||
        connect(fd, &address, sizeof address) < 0) {
        error_format_errno(error, "cannot reach the program that called mpiexec");
        fd_close(&fd);
    }
    return fd;
}

static int reach_abstract_socket(const char *name, struct error *error)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    size_t size = strnlen(name, sizeof address.sun_path - 1);
    memcpy(address.sun_path + 1, name, size);
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (fd < 0 || connect(fd, &address, (socklen_t)(sizeof address.sun_family + 1 + size)) < 0) {
        error_format_errno(error, "cannot reach the program that called mpiexec");
        fd_close(&fd);
    }
    return fd;
}

static int stand_in(const char *port, int daemon, struct error *error)
{
    int program = *port == '@' ? reach_abstract_socket(port + 1, error) : reach_port(port, error);
    int status =
        program < 0 || greet(program, daemon, error) < 0 ? -1 : relay(program, daemon, error);
    fd_close(&program);
    return status;
}

int command_stand_in(char **words, struct error *error)
{
    int daemon;
    if (number_parse_field("PMI_FD", getenv("PMI_FD"), 0, INT32_MAX, &daemon, error) < 0)
        return -1;
    return stand_in(*words ? *words : "", daemon, error);
}

/* And not by a user's shell. The last word is the process id on either side of the library's fork.
 */
static bool is_called_by_library(char **words, pid_t caller)
{
    long named = words[1] && words[2] && words[3] ? strtol(words[3], NULL, 10) : 0;
    return named == getpid() || named == caller;
}

/* The program would wait for ever for a job that has failed, so it shares the fate of a rank. */
int command_singleton(char **words, struct error *error)
{
    pid_t caller = getppid();
    if (!words[0])
        return error_set(error, "-pmi_args takes a port");
    char *self = install_path("pando", error);
    char *run[] = {
        "--private", "--pmi=pmi",        "--stdin=none", "--bind-to=none", "-n",     "1", "-host",
        "localhost", "--launcher=local", self,           STAND_IN_COMMAND, words[0], NULL};
    int status = self ? run_command_line(run, SCOPE_TREE | SCOPE_TIME, error) : -1;
    if (status != EXIT_SUCCESS && caller == getppid() && is_called_by_library(words, caller))
        (void)kill(caller, SIGTERM); /* it fails only if that has gone too */
    free(self);
    return status;
}
