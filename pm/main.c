/* pandod: puts the process in a known state, reads its orders, and runs the daemon under a keeper.
 */
#include <fcntl.h>
#include <signal.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>

#include "common/wire/link.h"
#include "common/wire/staging.h"
#include "pm/daemon.h"
#include "pm/deploy/deployed.h"
#include "pm/log/relay.h"
#include "pm/process/descriptors.h"
#include "pm/process/keeper.h"
#include "pm/stage/serve.h"
#include "pm/tree/check_in.h"
#include "pm/tree/pbs.h"

/* Signals are blocked, never ignored or handled, so a child only has to unblock them. Those
 * of a crash stay open, so that `kill -ABRT` gets a core and the last events of a daemon that
 * hangs. */
static int reset_signals(struct error *error)
{
    sigset_t all;
    static const int crashes[] = {SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV};
    sigfillset(&all);
    for (size_t i = 0; i < COUNT_OF(crashes); i++)
        sigdelset(&all, crashes[i]);
    if (sigprocmask(SIG_SETMASK, &all, NULL) < 0)
        return error_errno(error, "cannot block signals");
    for (int number = 1; number <= SIGSYS; number++) {
        struct sigaction action;
        if (sigaction(number, NULL, &action) < 0 ||
            (action.sa_handler == SIG_IGN && signal(number, SIG_DFL) == SIG_ERR))
            return error_errno(error, "cannot reset signal %d", number);
    }
    return 0;
}

static int raise_limits(struct error *error)
{
    static const int resources[] = {RLIMIT_NOFILE, RLIMIT_MEMLOCK, RLIMIT_FSIZE, RLIMIT_AS,
                                    RLIMIT_CPU};
    for (size_t i = 0; i < COUNT_OF(resources); i++) {
        struct rlimit limit;
        if (getrlimit(resources[i], &limit) < 0 ||
            (limit.rlim_cur != limit.rlim_max &&
             setrlimit(resources[i], &(struct rlimit){limit.rlim_max, limit.rlim_max}) < 0))
            return error_errno(error, "cannot raise resource limit %d", resources[i]);
    }
    return 0;
}

static int run_under_keeper(struct orders *orders, struct log *log, struct error *error)
{
    bool is_booted = orders_are_booted(orders);
    bool spares_keepers = is_booted && orders->settings.starter == STARTER_LOCAL;
    /* So that it keeps no file system busy. */
    if (is_booted && chdir("/") < 0)
        return error_errno(error, "cannot enter /");
    int lifeline = keeper_fork(orders, log, spares_keepers, error);
    if (lifeline < 0)
        return -1;
    /* So that one signal to a process group cannot take both the daemon and its keeper. */
    if (setpgid(0, 0) < 0)
        return error_errno(error, "cannot make a process group");
    /* A daemon that stays has its full size from the start, and its jobs meet no fresh page. */
    if (is_booted)
        log_reserve(log);
    int result = daemon_run(orders, log, lifeline, error);
    log_close(log);
    keeper_sweep(spares_keepers);
    return result;
}

static int run_with_log(struct orders *orders, struct error *error)
{
    struct log *log = log_create(orders->hosts[0].name, error);
    if (!log)
        return -1;
    log_witness(log, orders->time_ns);
    relay_forget_crash(orders);
    int result = run_under_keeper(orders, log, error);
    log_destroy(log);
    return result;
}

/* `age` is that of a deployed copy, or NULL. */
static int obey(struct bytes message, const char *age, struct error *error)
{
    struct msg_reader msg;
    struct orders orders = {0};
    struct msg own_orders = {0};
    int result = -1;
    if (msg_open(&msg, message, error) == 0 && orders_decode(&orders, &msg, error) == 0) {
        orders.is_deployed = age;
        orders.is_newly_deployed = age && text_is(age, "new");
        if (orders.is_probe)
            result = 0;
        else if (!orders.is_ticket)
            result = run_with_log(&orders, error);
        else if (check_in(&orders, &own_orders, error) == 0)
            result = obey(msg_bytes(&own_orders), age, error);
    }
    msg_release(&own_orders);
    orders_release(&orders);
    return result;
}

static bool has_role(char **argv, const char *role, size_t arguments)
{
    size_t count = 0;
    while (argv[count])
        count++;
    return count == 2 + arguments && text_is(argv[1], role);
}

/* Returns the status to exit with, or -1. */
static int run(char **argv, struct error *error)
{
    if (has_role(argv, SERVE_AS_WORKER, 0))
        return serve_as_worker(error);
    bool has_lock = has_role(argv, ORDERS_ROLE_HEIR, 0);
    if (has_lock && fcntl(ORDERS_LOCK_FD, F_SETFD, FD_CLOEXEC) < 0)
        return error_errno(error, "the daemon has not got its job's lock");
    if (descriptors_close_inherited(ORDERS_LOCK_FD + has_lock, error) < 0 ||
        reset_signals(error) < 0 || raise_limits(error) < 0)
        return -1;
    if (sodium_init() < 0)
        return error_set(error, "cannot initialize libsodium");
    if (has_role(argv, DEPLOYED_ROLE_TRIAL, 0))
        return 0;
    if (has_role(argv, PBS_ROLE_TASK, 1))
        return pbs_task(argv[2], error);
    if (has_role(argv, PBS_ROLE_VOUCH, 1))
        return pbs_vouch(argv[2], error);
    if (has_role(argv, SERVE_AS_SWEEPER, 1))
        return serve_as_sweeper(argv[2]);
    if (has_role(argv, STAGE_CACHE_ROLE, 3))
        return serve_cache_command(argv + 2, error);
    bool is_login = has_role(argv, PBS_ROLE_LOGIN, 0);
    const char *age = has_role(argv, DEPLOYED_ROLE, 1) ? argv[2] : NULL;
    if ((argv[1] && !is_login && !age && !has_lock) || isatty(STDIN_FILENO))
        return error_set(error, "pandod is started by pando, not by hand; see 'pando --help'");

    int hold = age ? deployed_enter(error) : -1;
    if (age && hold < 0)
        return -1;
    size_t size;
    char *frame = link_read_frame(STDIN_FILENO, &size, error);
    int result = !frame     ? error_prefix(error, "the daemon got no orders")
                 : is_login ? pbs_login((struct bytes){frame, size}, error)
                            : obey((struct bytes){frame, size}, age, error);
    free(frame);
    if (age)
        deployed_leave(hold);
    return result;
}

int main(int argc, char **argv)
{
    struct error error;
    int status = argc ? run(argv, &error) : EXIT_FAILURE;
    if (status >= 0)
        return status;
    /* A login's words follow its tool's, in one message. */
    fprintf(stderr, "%s%s\n", has_role(argv, PBS_ROLE_LOGIN, 0) ? "" : "pando: ", error.text);
    return EXIT_FAILURE;
}
