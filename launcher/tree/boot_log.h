/* The log of hosts that start, on standard error. No job streams it, so it is asked for. */
#ifndef PANDO_LAUNCHER_TREE_BOOT_LOG_H
#define PANDO_LAUNCHER_TREE_BOOT_LOG_H

#include "common/wire/log_event.h"
#include "launcher/tree/client.h"

struct boot_log {
    enum log_level verbosity;
    bool awaits_news;
    uint64_t asked_ns;
};

/* As tree_client_receive, and meanwhile shows the news. */
int boot_log_receive(struct boot_log *log, struct tree_client *client, struct msg_reader *msg,
                     struct error *error);
/* Before anything else is asked of the tree. */
int boot_log_await(struct boot_log *log, struct tree_client *client, struct error *error);
/* Shows the rest. Without --verbose, that is what daemons have left of a crash, if one failed. */
int boot_log_end(struct boot_log *log, struct tree_client *client, bool has_failed,
                 struct error *error);

#endif
