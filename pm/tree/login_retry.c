/* What follows a login that has failed: the same again, a shell that deploys the daemon, ssh in
 * place of a batch system's tool, or the report of its end. */
#include <signal.h>
#include <sodium.h>
#include <stdlib.h>
#include <sys/wait.h>

#include "common/memory.h"
#include "pm/tree/login_command.h"
#include "pm/tree/login_internal.h"

enum { SSH_FAILED = 255, MOST_ATTEMPTS = 16, FIRST_PAUSE_MS = 100, LONGEST_PAUSE_MS = 1000 };
enum { MOST_QRSH_ATTEMPTS = 5, CANNOT_EXECUTE = 126, NOT_FOUND = 127 };

/* ssh has these words only for a connection that ended before the remote command could start. */
static bool was_dropped(int status, const char *words)
{
    return WIFEXITED(status) && WEXITSTATUS(status) == SSH_FAILED &&
           (strstr(words, "exchange_identification") ||
            text_starts(words, "Connection closed by") ||
            text_starts(words, "Connection reset by"));
}

/* A host takes as many tasks as the job has slots there, and one that has just ended may still
 * count. The words are the same where it takes none, but then the variable is not set. */
static bool is_worth_repeating(const struct login *login, int status, const char *words)
{
    if (login->settings.starter == STARTER_GRID_ENGINE)
        return login->attempts < MOST_QRSH_ATTEMPTS && strstr(words, "didn't accept task") &&
               getenv("SGE_RSH_COMMAND");
    return login->attempts < MOST_ATTEMPTS && was_dropped(status, words);
}

static bool may_try_again(const struct login *login)
{
    return !login->is_dismissed && !login->is_settled && login->stream >= 0;
}

static bool may_turn_to_ssh(const struct login *login)
{
    return may_try_again(login) && login->settings.may_use_ssh && !login->output.own->id;
}

/* Returns whether the orders could be read. */
static bool open_orders(const struct login *login, struct orders *orders)
{
    struct msg_reader reader;
    struct error unused;
    *orders = (struct orders){0};
    return msg_open(&reader, msg_bytes(&login->message), &unused) == 0 &&
           orders_decode(orders, &reader, &unused) == 0;
}

/* So it is if the root stands in for a parent that ssh has started. */
static bool has_orders_for_ssh(const struct login *login)
{
    struct orders orders;
    bool has = open_orders(login, &orders) && orders.settings.starter == STARTER_SSH;
    orders_release(&orders);
    return has;
}

static bool is_probe(const struct login *login)
{
    struct orders orders;
    bool is = open_orders(login, &orders) && orders.is_probe;
    orders_release(&orders);
    return is;
}

static void turn_to_ssh(struct login *login)
{
    struct orders orders;
    login->settings.starter = STARTER_SSH;
    login->settings.remote_shell = "ssh";
    login->settings.may_use_ssh = false;
    login->shells = 0;
    if (open_orders(login, &orders)) {
        orders.settings = login->settings;
        login_take_command(login, login_command(&orders.settings, orders.hosts, 0));
        struct msg message = orders_encode(&orders);
        msg_release(&login->message);
        login->message = message;
    }
    orders_release(&orders);
}

/* Shells differ in their status for a missing program, but they and the loader all name it. */
static bool lacks_daemon(const struct login *login, int status, const char *words)
{
    enum starter starter = login->settings.starter;
    int code = WIFEXITED(status) ? WEXITSTATUS(status) : SSH_FAILED;
    if (starter == STARTER_SLURM || starter == STARTER_PBS || starter == STARTER_LOCAL ||
        code == SSH_FAILED)
        return false;
    return code == CANNOT_EXECUTE || code == NOT_FOUND || strstr(words, ORDERS_OF_OTHER_VERSION) ||
           strstr(words, basename(login->settings.daemon_path));
}

static void turn_to_shell(struct login *login)
{
    struct orders orders;
    struct tree_settings settings = login_command_for_shell(login->settings);
    if (open_orders(login, &orders))
        login_take_command(login, login_command(&settings, orders.hosts, 0));
    orders_release(&orders);
    login->shells = 1;
    login->attempts = 0;
    loop_after(login->pause, 0);
}

static void report_end(struct login *login, const char *how)
{
    how += text_starts(how, "pando: ") ? strlen("pando: ") : 0;
    if (may_turn_to_ssh(login)) {
        login->tool_fault = mem_string(how);
        log_add(login->output.log, LOG_STEP, LOG_OF_LOGIN, "turns to ssh for %s",
                login->output.host);
        turn_to_ssh(login);
        login->is_hurried = false;
        login->attempts = 0;
        loop_after(login->pause, 0);
    } else if (login->tool_fault && !login->is_settled) {
        login->ops->ended(login->context,
                          phrase_format("%s; then over ssh: %s", login->tool_fault, how).text);
    } else {
        login->ops->ended(login->context, how);
    }
}

void login_choose_first_way(struct login *login)
{
    if (login->settings.may_use_ssh && has_orders_for_ssh(login))
        turn_to_ssh(login);
}

void login_follow_end(struct login *login, struct spawn_fault fault, int status, struct phrase how)
{
    const char *name = login->argv[0];
    if (fault.step == SPAWN_DONE && status == 0 && !login->refusal && is_probe(login)) {
        login->ops->ended(login->context, "");
        return;
    }
    if (may_try_again(login) && !login->is_hurried && is_worth_repeating(login, status, how.text)) {
        loop_after(login->pause,
                   randombytes_uniform(MIN(FIRST_PAUSE_MS << login->attempts, LONGEST_PAUSE_MS)));
        return;
    }
    if (may_try_again(login) && !login->is_hurried && !login->shells && fault.step == SPAWN_DONE &&
        lacks_daemon(login, status, how.text)) {
        turn_to_shell(login);
        return;
    }
    if (login->refusal && !login->exchange.hosts)
        how = phrase_format("%s", login->refusal);
    else if (login->is_hurried)
        how =
            phrase_format("no answer through %s (see --host-timeout)%s%s",
                          basename(login->settings.remote_shell), *how.text ? ": " : "", how.text);
    else if (fault.step != SPAWN_DONE)
        how = phrase_format("cannot run %s: %s", name, strerror(fault.cause));
    else if (WIFSIGNALED(status))
        how = phrase_format("%s was killed by %s", name, error_signal_name(WTERMSIG(status)).text);
    else if (!*how.text)
        how = phrase_format("%s exited with status %d", name, WEXITSTATUS(status));
    report_end(login, how.text);
}

bool login_follow_hurry(struct login *login, const char *how)
{
    if (!login->is_hurried || !may_turn_to_ssh(login))
        return false;
    report_end(login, how);
    return true;
}

bool login_hurry(struct login *login)
{
    if (login->has_advanced && !login->is_dismissed) {
        login->has_advanced = false;
        return true;
    }
    if (!may_turn_to_ssh(login))
        return false;
    login->is_hurried = true;
    if (login->child)
        child_signal(login->child, SIGKILL);
    return true;
}

struct phrase login_describe_silence(const struct tree_settings *settings, struct phrase last_words)
{
    return phrase_format("no answer in %g s (see --host-timeout)%s%s",
                         settings->timeout_ms / 1000.0,
                         *last_words.text ? "; the login said: " : "", last_words.text);
}
