/* A login's process and its streams. */
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "common/memory.h"
#include "common/wire/link.h"
#include "pm/deploy/deployed.h"
#include "pm/tree/dialer.h"
#include "pm/tree/login_command.h"
#include "pm/tree/login_internal.h"

enum { READ_SIZE = 4096, LAST_WORDS_MS = 1000 };

static void keep_tail(struct evbuffer *buffer, size_t size)
{
    size_t length = evbuffer_get_length(buffer);
    evbuffer_drain(buffer, length - MIN(length, size));
}

static void on_stream_writable(evutil_socket_t fd, short what, void *context)
{
    struct login *login = context;
    /* If the process has gone, its end tells why. */
    int written = evbuffer_write(login->orders, fd);
    bool broken = written < 0 && !loop_would_block();
    login->has_advanced |= login->is_exchanging && written > 0;
    if (broken || evbuffer_get_length(login->orders) == 0)
        loop_pause(login->stream_writable);
    else
        loop_resume(login->stream_writable);
}

static void add_orders(struct login *login)
{
    struct msg orders = orders_restamp(msg_bytes(&login->message), log_latest(login->output.log));
    link_add_frame(login->orders, msg_bytes(&orders));
    msg_release(&orders);
}

static void on_refused(void *context, const char *node, const char *why)
{
    struct login *login = context;
    free(login->refusal);
    login->refusal = mem_string(why);
    if (login->ops->refused)
        login->ops->refused(login->context, node, why);
    else
        login_kill_soon(login);
}

static void advance_exchange(struct login *login)
{
    bool had_sent = login->exchange.has_sent;
    login->is_exchanging = !exchange_advance(&login->exchange, login->noise, login->orders);
    if (login->exchange.has_sent && !had_sent)
        log_add(login->output.log, LOG_STEP, LOG_OF_LOGIN, "sends the daemon to %s",
                login->output.host);
    if (!login->is_exchanging)
        add_orders(login);
    if (evbuffer_get_length(login->orders))
        loop_resume(login->stream_writable);
}

/* The daemon is silent after its marker until we greet it, so this never reads too far. */
static void on_stream_readable(evutil_socket_t fd, short what, void *context)
{
    struct login *login = context;
    int got = evbuffer_read(login->noise, fd, READ_SIZE);
    if (got == 0 || (got < 0 && !loop_would_block()))
        loop_pause(login->stream_readable);
    if (login->is_exchanging) {
        advance_exchange(login);
        return;
    }
    size_t length = strlen(DIALER_STREAM_MARKER);
    if (!login->ops->stream_offered ||
        evbuffer_search(login->noise, DIALER_STREAM_MARKER, length, NULL).pos < 0) {
        keep_tail(login->noise, length);
        return;
    }
    loop_pause(login->stream_readable);
    loop_pause(login->stream_writable);
    login->stream = -1;
    if (login->is_dismissed)
        fd_close(&fd);
    else
        login->ops->stream_offered(login->context, fd);
}

static bool read_complaints(struct login *login)
{
    char bytes[READ_SIZE];
    ssize_t got = read(login->complaints, bytes, sizeof bytes);
    if (got == 0 || (got < 0 && !loop_would_block()))
        loop_pause(login->complaints_readable);
    if (got > 0)
        login_output_add(&login->output, (struct bytes){bytes, (size_t)got});
    return got > 0;
}

static void on_complaints_readable(evutil_socket_t fd, short what, void *login)
{
    read_complaints(login);
}

struct phrase login_last_words(struct login *login)
{
    for (int pipeful = 0; pipeful < 16 && read_complaints(login); pipeful++)
        continue;
    return login_output_tail(&login->output);
}

static void close_streams(struct login *login)
{
    loop_free(&login->stream_readable);
    loop_free(&login->stream_writable);
    loop_free(&login->complaints_readable);
    fd_close(&login->stream);
    fd_close(&login->complaints);
}

void login_take_command(struct login *login, char **argv)
{
    char *search = program_search_widely();
    program_release(&login->program);
    mem_free_strings(login->argv);
    login->argv = argv;
    login->program = program_make((const char *const *)argv, search);
    free(search);
}

static void on_ended(void *context, pid_t pid, struct spawn_fault fault, int status)
{
    struct login *login = context;
    struct phrase how = login_last_words(login);
    login->child = NULL;
    while (login->is_exchanging && evbuffer_read(login->noise, login->stream, READ_SIZE) > 0)
        advance_exchange(login);
    login_output_end(&login->output);
    if (fault.step == SPAWN_DONE && WIFEXITED(status))
        log_add(login->output.log, LOG_STEP, LOG_OF_LOGIN,
                "the login to %s has ended with status %d", login->output.host,
                WEXITSTATUS(status));
    else if (fault.step == SPAWN_DONE)
        log_add(login->output.log, LOG_STEP, LOG_OF_LOGIN, "the login to %s was killed by %s",
                login->output.host, error_signal_name(WTERMSIG(status)).text);
    login_follow_end(login, fault, status, how);
}

/* Makes our ends, and the plan's. */
static int make_streams(struct login *login, int fds[4], struct error *error)
{
    int stream[2] = {-1, -1}, complaints[2] = {-1, -1};
    bool made = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, stream) == 0 &&
                pipe2(complaints, O_CLOEXEC) == 0 &&
                (fds[1] = fcntl(stream[1], F_DUPFD_CLOEXEC, 3)) >= 0;
    login->stream = stream[0];
    login->complaints = complaints[0];
    fds[0] = stream[1];
    fds[2] = complaints[1];
    if (!made)
        return error_errno(error, "cannot make a login's streams");
    if (loop_make_nonblocking(login->stream, error) < 0)
        return -1;
    return loop_make_nonblocking(login->complaints, error);
}

static void watch_streams(struct login *login)
{
    struct event_base *loop = login->loop;
    login->stream_readable = loop_watch(loop, login->stream, EV_READ, on_stream_readable, login);
    login->stream_writable = loop_watch(loop, login->stream, EV_WRITE, on_stream_writable, login);
    login->complaints_readable =
        loop_watch(loop, login->complaints, EV_READ, on_complaints_readable, login);
    loop_resume(login->stream_readable);
    loop_resume(login->complaints_readable);
    login_output_release(&login->output);
    keep_tail(login->orders, 0);
    free(login->refusal);
    login->refusal = NULL;
    login->exchange =
        (struct exchange){login->parcel, login->shells,
                          login->ops->refused ? NULL : login->output.host, on_refused, login};
    login->is_exchanging = login->shells;
    if (login->is_exchanging)
        exchange_begin(&login->exchange, login->orders);
    else
        add_orders(login);
    on_stream_writable(login->stream, EV_WRITE, login);
}

static void log_command(const struct login *login)
{
    const struct login_output *output = &login->output;
    struct phrase text = login_command_describe(&login->settings, login->argv);
    text = phrase_format("logs in to %s: %s", output->host, text.text);
    log_add_event(output->log, (struct log_event){LOG_STEP, LOG_OF_LOGIN, .text = text.text});
}

static int attempt(struct login *login, struct error *error)
{
    static const struct child_ops child_ops = {.ended = on_ended};
    struct spawn_plan plan = {.program = &login->program,
                              .environment = login->environment ? login->environment
                                                                : (const char *const *)environ,
                              .fds = {-1, -1, -1, -1}};
    if (login->shells && parcel_pack(login->parcel, login->settings.cache, error) < 0)
        return error_prefix(error, "it lacks Pando " PACKAGE_VERSION ", and no copy can be made");
    login->attempts++;
    log_command(login);
    if (make_streams(login, plan.fds, error) < 0)
        spawn_plan_close(&plan);
    else
        login->child = spawner_start(login->spawner, &plan, &child_ops, login, error);
    if (!login->child)
        return -1;
    watch_streams(login);
    return 0;
}

static void on_pause_over(evutil_socket_t fd, short what, void *context)
{
    struct login *login = context;
    struct error how;
    error_format(&how, "%s", login_last_words(login).text);
    if (login_follow_hurry(login, how.text))
        return;
    close_streams(login);
    if (login->is_dismissed || attempt(login, &how) < 0)
        login->ops->ended(login->context, how.text);
}

static void on_patience_over(evutil_socket_t fd, short what, void *login)
{
    login_signal(login, SIGKILL);
}

void login_kill_soon(struct login *login)
{
    login->is_dismissed = true;
    if (!login->patience)
        login->patience = loop_timer(login->loop, on_patience_over, login);
    loop_after(login->patience, LAST_WORDS_MS + login_extra_patience_ms(&login->settings));
}

void login_cancel(struct login *login)
{
    if (login_extra_patience_ms(&login->settings))
        login_kill_soon(login);
    else
        login_signal(login, SIGKILL);
}

struct login *login_start(const struct login_plan *plan, const struct login_ops *ops, void *context,
                          struct error *error)
{
    struct login *login = mem_new(struct login);
    *login = (struct login){.ops = ops,
                            .context = context,
                            .loop = plan->loop,
                            .spawner = plan->spawner,
                            .environment = plan->environment,
                            .settings = plan->own->settings,
                            .pause = loop_timer(plan->loop, on_pause_over, login),
                            .orders = evbuffer_new(),
                            .noise = evbuffer_new(),
                            .parcel = plan->parcel,
                            .shells = plan->shells,
                            .output = {plan->log, plan->own, plan->host, ops->heard, context}};
    if (plan->own->is_deployed) {
        login->own_environment = deployed_login_environment();
        login->environment = (const char *const *)login->own_environment;
    }
    msg_put_fields(&login->message, plan->orders);
    login_take_command(login, plan->argv);
    login_choose_first_way(login);
    if (attempt(login, error) == 0)
        return login;
    login_destroy(login);
    return NULL;
}

void login_settle(struct login *login)
{
    login->is_settled = true;
}

void login_signal(struct login *login, int signal)
{
    login->is_dismissed = true;
    if (login->child)
        child_signal(login->child, signal);
    else
        loop_soon(login->pause);
}

void login_destroy(struct login *login)
{
    if (!login)
        return;
    if (login->child)
        child_disown(login->child);
    close_streams(login);
    loop_free(&login->pause);
    loop_free(&login->patience);
    evbuffer_free(login->orders);
    evbuffer_free(login->noise);
    login_output_release(&login->output);
    msg_release(&login->message);
    program_release(&login->program);
    mem_free_strings(login->argv);
    mem_free_strings(login->own_environment);
    free(login->refusal);
    free(login->tool_fault);
    free(login);
}
