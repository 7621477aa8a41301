#ifndef PANDO_PM_TREE_LOGIN_INTERNAL_H
#define PANDO_PM_TREE_LOGIN_INTERNAL_H

#include "pm/tree/login.h"
#include "pm/tree/login_output.h"

struct login {
    const struct login_ops *ops;
    void *context;
    struct event_base *loop;
    struct spawner *spawner;
    char **argv;
    const char *const *environment;
    char **own_environment;
    struct msg message;
    struct tree_settings settings; /* the child's, whose strings are the daemon's own */
    char *tool_fault;              /* why ssh takes over */
    unsigned attempts;
    bool is_dismissed, is_settled, is_hurried;
    struct event *pause, *patience;
    struct program program;
    struct child *child;

    struct parcel *parcel;
    uint32_t shells; /* that the command starts in place of daemons */
    struct exchange exchange;
    bool is_exchanging, has_advanced; /* since it was last hurried */
    char *refusal;

    int stream, complaints; /* its standard input and output, and its standard error */
    struct event *stream_readable, *stream_writable, *complaints_readable;
    struct evbuffer *orders, *noise;
    struct login_output output;
};

/* login.c. Takes over the words. */
void login_take_command(struct login *login, char **argv);

/* login_retry.c. The last two may destroy the login. */
void login_choose_first_way(struct login *login);
/* `how` holds the last words of the process that has ended. */
void login_follow_end(struct login *login, struct spawn_fault fault, int status, struct phrase how);
/* Between attempts: whether the login has been hurried, and has turned to another way. */
bool login_follow_hurry(struct login *login, const char *how);

#endif
