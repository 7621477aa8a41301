/* Words for the user from inside the loader. The daemon prints them once for the job. */
#ifndef PANDO_CLIENT_REDIRECT_REPORT_H
#define PANDO_CLIENT_REDIRECT_REPORT_H

/* As the environment says. It may have been handed down to a process that has no such socket. */
struct daemon_socket {
    long fd, pid;
};

void report_notice(struct daemon_socket daemon, const char *topic, const char *text);
/* A rank ends the job. A process that it has started ends only itself, as in the loader. */
_Noreturn void report_refusal(struct daemon_socket daemon, const char *text);

#endif
