/* The launcher's ways to a tree's log. Its calls block. */
#ifndef PANDO_LAUNCHER_TREE_LOG_FETCH_H
#define PANDO_LAUNCHER_TREE_LOG_FETCH_H

#include "common/wire/log_event.h"
#include "launcher/tree/client.h"

/* A MSG_LOG_REPORT will come. */
int log_ask(struct tree_client *client, struct log_query query, struct error *error);
/* The report lasts until the client's next call. */
int log_await(struct tree_client *client, struct log_report *report, struct error *error);
int log_fetch(struct tree_client *client, struct log_query query, struct log_report *report,
              struct error *error);

/* In the order of time. */
void log_print(struct bytes events, bool with_date, FILE *out);

/* Adds the last events of that booted tree's daemon on this host. False unless it has crashed. */
bool log_read_crash(const char *tree, struct msg *events);

/* After a loss in a booted tree: prints the last events of the daemons that have crashed since that
 * time of clock_ns. It gives their keepers a moment to report. */
void log_explain_loss(const char *tree, bool is_own_daemon, uint64_t since_ns);
/* The same for any daemons that have crashed since then, with no wait. */
void log_print_crashes(struct tree_client *client, uint64_t since_ns);

#endif
