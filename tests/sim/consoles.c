/* pm/booted/console.h with no files. A host has one name, for which its daemons compete. */
#include <stdlib.h>

#include "pm/booted/console.h"
#include "pm/tree/acceptor.h"
#include "tests/sim/daemons.h"

struct console {
    struct daemon_process *daemon;
    struct acceptor *acceptor;
    struct end *port;
    int fd;
};

/* By host, the one that has the name. */
static struct console *named[MOST_HOSTS];

/* As pm/booted/console.c decides by its locks. */
static bool succeeds(const struct daemon_process *daemon)
{
    bool has_predecessor = false;
    for (const struct daemon_process *other = hosts_daemons(); other; other = other->next) {
        if (other->host != daemon->host || other->is_killed || !other->console_count ||
            other->self.position != daemon->self.position)
            continue;
        if (other->self.addition >= daemon->self.addition)
            return false;
        has_predecessor = true;
    }
    return has_predecessor;
}

WRAPPED(struct console *, console_create,
        (struct event_base * loop, const struct orders *orders, console_accepted_fn *accepted,
         void *context, struct error *error))
{
    struct daemon_process *daemon = daemon_of(loop->process);
    if (hosts_with_console() & HOST(daemon->host) && !succeeds(daemon)) {
        error_format(error, CONSOLE_TAKEN);
        return NULL;
    }
    struct console *console = named[daemon->host] = mem_new(struct console);
    console->daemon = daemon;
    end_listen(console->port = end_create());
    console->fd = descriptor_add(loop->process, console->port);
    console->acceptor = acceptor_create(loop, console->fd, accepted, context);
    daemon->console_count++;
    return console;
}

WRAPPED(void, console_destroy, (struct console * console))
{
    if (!console)
        return;
    if (named[console->daemon->host] == console)
        named[console->daemon->host] = NULL;
    console->daemon->console_count--;
    acceptor_destroy(console->acceptor);
    fd_close(&console->fd);
    free(console);
}

WRAPPED(bool, console_is_lost, (const struct console *console))
{
    return !console->daemon->is_killed && !(hosts_with_console() & HOST(console->daemon->host));
}

host_set hosts_with_console(void)
{
    host_set set = 0;
    FOR_EACH_HOST (host, UINT32_MAX)
        set |= named[host] && is_alive(named[host]->daemon) ? HOST(host) : 0;
    return set;
}

uint32_t hosts_console_id(uint32_t host)
{
    return named[host]->daemon->id;
}

int hosts_open_console(uint32_t host)
{
    if (!(hosts_with_console() & HOST(host)))
        return -1;
    struct end *end = end_create();
    int fd = descriptor_add(world.current, end);
    end_connect(end, named[host]->port->port);
    end->is_dialed = false;
    return fd;
}
