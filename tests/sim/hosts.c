/* Stands in for the spawner, whose only children here are logins, and for pm/main.c. */
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>

#include "common/containers.h"
#include "common/wire/link.h"
#include "pm/daemon.h"
#include "pm/process/keeper.h"
#include "pm/rank/scheduling.h"
#include "pm/services/shared_table.h"
#include "tests/sim/daemons.h"
#include "tests/sim/faults.h"

enum { SSH_FAILED = 255, LONGEST_LOGIN_MS = 20, TABLE_CAPACITY = 16 << 10 };

/* An ssh process. */
struct child {
    const struct child_ops *ops;
    void *context;
    struct daemon_process *remote;
    struct event *ended;
    int status;
};

static struct hosts {
    const struct scenario *scenario;
    struct daemon_process *daemons; /* the latest first */
    host_set down, silent;
    uint64_t stalled_until[MOST_HOSTS];
    unsigned job_count;
} hosts;

static void end_login(struct child *login, int status)
{
    if (!login || !login->remote)
        return;
    for (int fd = 0; fd <= STDERR_FILENO; fd++)
        end_close(descriptor_end(&login->remote->process, fd));
    loop_free(&login->remote->start);
    login->remote->login = NULL;
    login->remote = NULL;
    login->status = status;
    loop_after(login->ended, random_below(2));
}

static void close_all(struct daemon_process *daemon, bool is_silent)
{
    for (struct end *end = network_ends(); end; end = end->next) {
        if (end->owner != &daemon->process)
            continue;
        /* Its launchers are on the same host, and go with it. */
        if (is_silent && end->peer && end->peer->owner != &world.outside)
            end_deafen(end->peer);
        if (is_silent && end->port)
            end_deafen(end);
    }
    for (struct end *end = network_ends(); end; end = end->next)
        if (end->owner == &daemon->process)
            end_close(end);
    if (!is_silent)
        end_login(daemon->login, W_EXITCODE(SSH_FAILED, 0));
}

static void note_exit(const struct daemon_process *daemon)
{
    history.daemons[daemon->id].running--;
    history.daemons[daemon->id].left_at = world.now;
}

static void on_leaving(evutil_socket_t fd, short what, void *context)
{
    struct daemon_process *daemon = context;
    if (daemon->is_killed)
        return;
    TRACE("%s exits: %s", daemon->process.name, daemon->error.text);
    note_exit(daemon);
    end_login(daemon->login, 0);
    close_all(daemon, false);
}

static void trace_log(void *context)
{
    struct daemon_process *daemon = context;
    for (struct log_entry entry; log_read(daemon->log, &daemon->traced, LOG_STEP, &entry);) {
        if (!daemon->is_killed && entry.event.job)
            TRACE("job number %u %s", entry.event.job, entry.event.text);
        else if (!daemon->is_killed)
            TRACE("%s", entry.event.text);
    }
}

static void note_start(struct daemon_process *daemon, const struct orders *orders)
{
    EXPECT(orders->id < MOST_IDS, "the tree has used up the simulation's ids");
    for (const struct daemon_process *old = hosts.daemons; old; old = old->next)
        if (old->host == daemon->host && is_alive(old) && old->id < orders->id)
            fault_note_replacement(old->id);
    daemon->has_started = true;
    daemon->id = orders->id;
    daemon->self = *orders->hosts;
    struct daemon_history *own = &history.daemons[orders->id];
    for (uint32_t i = 0; i < orders->ancestor_count; i++)
        own->ancestors |= HOST(host_named(orders->ancestors[i].name));
    own->host = daemon->host;
    own->started_at = world.now;
    own->running++;
}

/* It has found another daemon at its console. */
static void fail_to_start(struct daemon_process *daemon)
{
    const char *why = daemon->error.text;
    TRACE("%s cannot start: %s", daemon->process.name, why);
    EXPECT(text_is(why, CONSOLE_TAKEN), "%s could not start: %s", daemon->process.name, why);
    daemon->has_started = false;
    note_exit(daemon);
    end_write(descriptor_end(&daemon->process, STDERR_FILENO), bytes_of(why));
    end_login(daemon->login, W_EXITCODE(EXIT_FAILURE, 0));
    close_all(daemon, false);
}

static void run_daemon(struct daemon_process *daemon)
{
    size_t size;
    struct msg_reader msg;
    struct orders orders = {0};
    struct error *error = &daemon->error;
    char *frame = link_read_frame(STDIN_FILENO, &size, error);
    if (!frame) { /* its parent has died */
        close_all(daemon, false);
        return;
    }
    EXPECT(msg_open(&msg, (struct bytes){frame, size}, error) == 0 &&
               orders_decode(&orders, &msg, error) == 0,
           "%s", error->text);
    if (orders.is_probe) {
        end_login(daemon->login, 0);
        orders_release(&orders);
        free(frame);
        return;
    }
    note_start(daemon, &orders);
    int lifeline = descriptor_add(&daemon->process, end_create());
    EXPECT((daemon->log = log_create(daemon->process.name, error)), "%s", error->text);
    struct log_watcher tracer = {LOG_STEP, .added = trace_log, .context = daemon};
    if (world.is_traced)
        log_watch(daemon->log, &tracer);
    daemon_run(&orders, daemon->log, lifeline, error);
    if (!world.is_over)
        fail_to_start(daemon);
    log_destroy(daemon->log);
    fd_close(&lifeline);
    orders_release(&orders);
    free(frame);
}

static void on_start(evutil_socket_t fd, short what, void *context)
{
    struct daemon_process *daemon = context;
    if (hosts.silent & HOST(daemon->host))
        return;
    if (hosts.down & HOST(daemon->host)) {
        close_all(daemon, false);
    } else if (!end_is_readable(descriptor_end(&daemon->process, STDIN_FILENO))) {
        loop_after(daemon->start, 1);
    } else {
        loop_free(&daemon->start);
        run_daemon(daemon);
    }
}

static struct daemon_process *add_daemon(uint32_t host, const int fds[3])
{
    struct daemon_process *daemon = mem_new(struct daemon_process);
    struct process *process = &daemon->process;
    char name[sizeof process->name];
    snprintf(name, sizeof name, "h%u", host);
    process_init(process, name);
    process->stalled_until = hosts.stalled_until[host];
    process->is_cut_off = hosts.scenario->flaws[host] == FLAW_FIREWALLED;
    process->leaving = loop_timer(&world.outside.loop, on_leaving, daemon);
    for (int fd = 0; fd <= STDERR_FILENO; fd++)
        descriptor_pass(world.current, fds[fd], process, fd);
    daemon->host = host;
    daemon->start = loop_timer(&process->loop, on_start, daemon);
    loop_after(daemon->start, random_between(1, LONGEST_LOGIN_MS));
    LL_PREPEND(hosts.daemons, daemon);
    return daemon;
}

int hosts_start_root(void)
{
    struct end *ours = end_create(), *its = end_create();
    int fds[3];
    end_pair(ours, its);
    for (int fd = 0; fd <= STDERR_FILENO; fd++)
        fds[fd] = descriptor_add(world.current, fd == STDERR_FILENO ? end_create() : its);
    add_daemon(0, fds);
    return descriptor_add(world.current, ours);
}

WRAPPED(void, child_disown, (struct child * login))
{
    if (login->remote)
        login->remote->login = NULL;
    loop_free(&login->ended);
    free(login);
}

static void on_login_ended(evutil_socket_t fd, short what, void *context)
{
    struct child login = *(struct child *)context;
    __wrap_child_disown(context);
    login.ops->ended(login.context, 0, (struct spawn_fault){SPAWN_DONE}, login.status);
}

WRAPPED(struct child *, spawner_start,
        (struct spawner * spawner, const struct spawn_plan *plan, const struct child_ops *ops,
         void *context, struct error *error))
{
    const struct daemon_process *own = daemon_of(world.current);
    uint32_t host = host_named(plan->program->argv[1]);
    struct child *login = mem_new(struct child);
    *login = (struct child){ops, context, add_daemon(host, plan->fds),
                            loop_timer(&world.current->loop, on_login_ended, login)};
    login->remote->login = login;
    if (own->is_killed || (own->host && hosts.scenario->flaws[host] == FLAW_ROOT_ONLY))
        end_login(login, W_EXITCODE(SSH_FAILED, 0));
    return login;
}

/* As with ssh, a daemon that has started lives on. */
WRAPPED(void, child_signal, (struct child * login, int signal))
{
    end_login(login, signal);
}

WRAPPED(struct spawner *, spawner_create, (struct event_base * loop, struct error *error))
{
    return (struct spawner *)loop;
}

WRAPPED(void, spawner_destroy, (struct spawner * spawner))
{
}

/* With no mark, a job looks for no strays. */
WRAPPED(struct mark, spawner_make_mark, (struct spawner * spawner))
{
    return (struct mark){0};
}

WRAPPED(bool, keeper_kill_strays, (const struct spawner *spawner))
{
    return false;
}

/* So that a seed does not depend on the real machine's load. */
WRAPPED(struct scheduling, scheduling_choose, (struct scheduling_need need, const char *proc))
{
    return (struct scheduling){IDLE_SPINS};
}

/* Each part of a job has one table, so they are counted here. */
WRAPPED(struct shared_table *, shared_table_create, (struct error * error))
{
    struct shared_table *shared = mem_new(struct shared_table);
    *shared =
        (struct shared_table){kvs_table_format(mem_array(1, TABLE_CAPACITY), TABLE_CAPACITY), -1};
    hosts.job_count++;
    return shared;
}

WRAPPED(void, shared_table_destroy, (struct shared_table * shared))
{
    if (!shared)
        return;
    hosts.job_count--;
    free(shared->table);
    free(shared);
}

unsigned hosts_job_count(void)
{
    return hosts.job_count;
}

const struct daemon_process *hosts_daemons(void)
{
    return hosts.daemons;
}

host_set hosts_alive(void)
{
    host_set alive = 0;
    for (const struct daemon_process *daemon = hosts.daemons; daemon; daemon = daemon->next)
        alive |= is_alive(daemon) ? HOST(daemon->host) : 0;
    return alive;
}

host_set hosts_members(void)
{
    host_set members = 0;
    for (const struct daemon_process *daemon = hosts.daemons; daemon; daemon = daemon->next)
        if (is_alive(daemon) && history.daemons[daemon->id].promised_at)
            members |= HOST(daemon->host);
    return members;
}

host_set hosts_down(void)
{
    return hosts.down;
}

bool hosts_process_lives(struct process *process)
{
    return !daemon_of(process)->is_killed;
}

uint32_t hosts_owner(const struct end *end)
{
    return daemon_of(end->owner)->host;
}

host_set hosts_neighbours(uint32_t host)
{
    host_set neighbours = 0;
    for (const struct end *end = network_ends(); end; end = end->next) {
        host_set both = end->is_dialed ? HOST(hosts_owner(end)) | HOST(hosts_owner(end->peer)) : 0;
        neighbours |= both & HOST(host) ? both : 0;
    }
    return neighbours;
}

void hosts_note_copy(int fd)
{
    if (fd == STDIN_FILENO)
        history.daemons[daemon_of(world.current)->id].has_tried_login = true;
}

static bool has_copy_of_input(const struct process *process)
{
    for (int slot = STDERR_FILENO + 1; slot < MOST_DESCRIPTORS; slot++)
        if (process->descriptors[slot] == process->descriptors[STDIN_FILENO])
            return true;
    return false;
}

int hosts_count_links_over_logins(void)
{
    int count = 0;
    for (const struct daemon_process *daemon = hosts.daemons; daemon; daemon = daemon->next)
        count += daemon->id && is_alive(daemon) && has_copy_of_input(&daemon->process);
    return count;
}

struct end *hosts_uplink(uint32_t host)
{
    struct end *chosen = NULL;
    uint32_t count = 0;
    for (struct end *end = network_ends(); end; end = end->next)
        if (end->is_dialed && !end->is_closed && hosts_owner(end) == host && random_one_in(++count))
            chosen = end;
    return chosen;
}

void hosts_stall(uint32_t host, uint64_t until)
{
    hosts.stalled_until[host] = MAX(hosts.stalled_until[host], until);
    for (struct daemon_process *daemon = hosts.daemons; daemon; daemon = daemon->next)
        if (daemon->host == host && !daemon->is_killed)
            daemon->process.stalled_until = hosts.stalled_until[host];
}

/* A killed daemon is cut off from everything, and then runs on as if its keeper had died. So it
 * frees its memory, and any that is left is a leak. */
void hosts_kill(uint32_t host, bool is_silent)
{
    if (hosts.down & HOST(host))
        return;
    hosts.down |= HOST(host);
    hosts.silent |= is_silent ? HOST(host) : 0;
    for (struct daemon_process *daemon = hosts.daemons; daemon; daemon = daemon->next) {
        if (daemon->host != host || (host && !is_alive(daemon)))
            continue;
        if (is_alive(daemon))
            note_exit(daemon);
        history.daemons[daemon->id].is_killed = true;
        daemon->is_killed = daemon->process.is_cut_off = true;
        close_all(daemon, is_silent);
    }
}

void hosts_repair(uint32_t host)
{
    hosts.down &= ~HOST(host);
    hosts.silent &= ~HOST(host);
    hosts.stalled_until[host] = 0;
}

void hosts_begin(const struct scenario *scenario)
{
    hosts = (struct hosts){scenario};
    FOR_EACH_HOST (host, UINT32_MAX) {
        hosts.down |= scenario->flaws[host] == FLAW_DOWN ? HOST(host) : 0;
        history.daemons[host].host = host;
    }
}

void hosts_end(void)
{
    for (struct daemon_process *daemon; (daemon = hosts.daemons); free(daemon)) {
        struct process *process = &daemon->process;
        hosts.daemons = daemon->next;
        loop_free(&daemon->start);
        loop_free(&process->leaving);
        EXPECT(!process->event_count, "%s has left %u timers or watches", process->name,
               process->event_count);
        for (int slot = STDERR_FILENO + 1; slot < MOST_DESCRIPTORS; slot++)
            EXPECT(!process->descriptors[slot], "%s has left a descriptor", process->name);
    }
}
