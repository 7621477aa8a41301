#include "client/redirect/report.h"

#include <sys/socket.h>

#include "client/redirect/bare.h"

enum { STATUS_OF_LOADER = 127 };

static bool is_connected(struct daemon_socket daemon)
{
    struct ucred maker = {0};
    socklen_t size = sizeof maker;
    return daemon.pid &&
           bare_syscall(SYS_getsockopt, daemon.fd, SOL_SOCKET, SO_PEERCRED, (long)&maker,
                        (long)&size) == 0 &&
           maker.pid == daemon.pid;
}

/* `line` has the command, up to its message. */
static void send_or_print(struct daemon_socket daemon, struct sentence *line, const char *text)
{
    bool is_for_daemon = is_connected(daemon);
    if (!is_for_daemon)
        sentence_clear(line);
    sentence_add(line, is_for_daemon ? " message=" : "pando: ");
    sentence_add(line, text);
    line->text[line->length++] = '\n';
    /* There is nobody to tell if it fails. */
    (void)bare_syscall(SYS_write, is_for_daemon ? daemon.fd : STDERR_FILENO, (long)line->text,
                       (long)line->length, 0, 0);
}

void report_notice(struct daemon_socket daemon, const char *topic, const char *text)
{
    struct sentence line;
    sentence_clear(&line);
    sentence_add(&line, "cmd=pando_notice key=");
    sentence_add(&line, topic);
    send_or_print(daemon, &line, text);
}

void report_refusal(struct daemon_socket daemon, const char *text)
{
    struct sentence line;
    sentence_clear(&line);
    bool is_rank = bare_syscall(SYS_getppid, 0, 0, 0, 0, 0) == daemon.pid;
    sentence_add(&line, is_rank ? "cmd=pando_fail" : "cmd=pando_notice key=refused");
    send_or_print(daemon, &line, text);
    for (;;)
        (void)bare_syscall(SYS_exit_group, STATUS_OF_LOADER, 0, 0, 0, 0);
}
