#include "pm/process/inspect.h"

#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/basics.h"

struct kernel_line kernel_line_read(const char *format, ...)
{
    char path[PATH_MAX];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(path, sizeof path, format, arguments);
    va_end(arguments);
    struct kernel_line line = {""};
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t size = fd < 0 ? -1 : read(fd, line.text, sizeof line.text - 1);
    fd_close(&fd);
    if (size > 0 && line.text[size - 1] == '\n')
        line.text[size - 1] = '\0';
    return line;
}

/* The fields of /proc/PID/stat, as proc(5) numbers them. */
enum { PARENT = 4, GROUP, SESSION, FLAGS = 9, THREADS = 20, STARTED = 22, EXIT_CODE = 52 };
enum { FLAG_EXITING = 0x4, FLAG_ONLY_FORKED = 0x40 };

struct process_facts process_inspect(pid_t pid)
{
    struct kernel_line stat = kernel_line_read("/proc/%d/stat", pid);
    struct process_facts facts = {0};
    /* pid (name) state, and then numbers */
    char *name = strchr(stat.text, '('), *field = strrchr(stat.text, ')');
    if (!name || !field || strlen(field) < sizeof ") S ")
        return facts;
    snprintf(facts.name, sizeof facts.name, "%.*s", (int)(field - name - 1), name + 1);
    facts.state = field[strlen(") ")];
    long long numbers[EXIT_CODE + 1];
    field += strlen(") S ");
    for (int i = PARENT; i <= EXIT_CODE; i++)
        numbers[i] = strtoll(field, &field, 10);
    facts.parent = (pid_t)numbers[PARENT];
    facts.group = (pid_t)numbers[GROUP];
    facts.session = (pid_t)numbers[SESSION];
    facts.started = numbers[STARTED];
    facts.threads = (int)numbers[THREADS];
    facts.has_executed = !(numbers[FLAGS] & FLAG_ONLY_FORKED);
    facts.is_exiting = numbers[FLAGS] & FLAG_EXITING;
    facts.exit_status = (int)numbers[EXIT_CODE];
    return facts;
}

pid_t process_at_work(pid_t pid)
{
    struct kernel_line place = kernel_line_read("/proc/%d/wchan", pid);
    if (!text_is(place.text, "do_wait") && !strstr(place.text, "sigsuspend"))
        return pid;
    pid_t child =
        (pid_t)strtol(kernel_line_read("/proc/%d/task/%d/children", pid, pid).text, NULL, 10);
    return child > 0 ? process_at_work(child) : pid;
}
