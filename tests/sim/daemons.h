/* What hosts.c and consoles.c share. */
#ifndef PANDO_TESTS_SIM_DAEMONS_H
#define PANDO_TESTS_SIM_DAEMONS_H

#include "common/wire/orders.h"
#include "pm/log/log.h"
#include "tests/sim/hosts.h"

#define CONSOLE_TAKEN "this host is in the tree already"

struct daemon_process {
    struct process process;
    uint32_t host, id;
    struct orders_host self; /* as its orders have it */
    struct child *login;
    struct event *start;
    bool has_started, is_killed;
    struct error error;
    struct log *log;
    struct log_cursor traced;
    unsigned console_count;
    struct daemon_process *next;
};

/* All that have been started, through `next`. */
const struct daemon_process *hosts_daemons(void);

static inline struct daemon_process *daemon_of(struct process *process)
{
    return (struct daemon_process *)process;
}

static inline bool is_alive(const struct daemon_process *daemon)
{
    return daemon->has_started && !daemon->is_killed && !daemon->process.has_left_loop;
}

#endif
