#include "launcher/tree/boot_log.h"

#include <poll.h>

#include "launcher/tree/log_fetch.h"

enum { NEWS_MS = 200 };

/* Returns when a message is to be read. */
static int ask_for_news(struct boot_log *log, struct tree_client *client, struct error *error)
{
    if (!log->verbosity || log->awaits_news)
        return 0;
    uint64_t waited_ms = (clock_ns() - log->asked_ns) / 1000000;
    if (waited_ms < NEWS_MS &&
        poll(&(struct pollfd){client->socket, POLLIN, 0}, 1, (int)(NEWS_MS - waited_ms)) != 0)
        return 0;
    log->awaits_news = true;
    log->asked_ns = clock_ns();
    return log_ask(client, (struct log_query){LOG_NEWS, log->verbosity}, error);
}

static void show_news(struct boot_log *log, struct log_report report)
{
    log->awaits_news = false;
    log_print(report.events, false, stderr);
}

int boot_log_receive(struct boot_log *log, struct tree_client *client, struct msg_reader *msg,
                     struct error *error)
{
    if (ask_for_news(log, client, error) < 0 || tree_client_receive(client, msg, error) < 0)
        return -1;
    if (msg->type == MSG_LOG_REPORT)
        show_news(log, log_report_get(msg));
    return 0;
}

int boot_log_await(struct boot_log *log, struct tree_client *client, struct error *error)
{
    struct log_report report;
    if (!log->awaits_news)
        return 0;
    if (log_await(client, &report, error) < 0)
        return -1;
    show_news(log, report);
    return 0;
}

int boot_log_end(struct boot_log *log, struct tree_client *client, bool has_failed,
                 struct error *error)
{
    struct log_query query = log->verbosity ? (struct log_query){LOG_NEWS, log->verbosity}
                                            : (struct log_query){LOG_CRASHES, LOG_DETAIL};
    if (!log->verbosity && !has_failed)
        return 0;
    if (boot_log_await(log, client, error) < 0 || log_ask(client, query, error) < 0)
        return -1;
    log->awaits_news = true;
    return boot_log_await(log, client, error);
}
