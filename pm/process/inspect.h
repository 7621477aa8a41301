/* What the kernel says of a process. */
#ifndef PANDO_PM_PROCESS_INSPECT_H
#define PANDO_PM_PROCESS_INSPECT_H

#include <stdbool.h>
#include <sys/types.h>

/* The start of a file, such as one under /proc or /sys, less a final newline. It is empty if the
 * file cannot be read. */
struct kernel_line {
    char text[1024];
};

struct kernel_line kernel_line_read(const char *format, ...) __attribute__((format(printf, 1, 2)));

struct process_facts {
    char state; /* 0 if it has gone */
    pid_t parent, group, session;
    char name[16];
    long long started; /* in clock ticks since boot */
    int threads;
    bool has_executed; /* since it was forked */
    /* True from before its descriptors close, which is long before it can be waited for. */
    bool is_exiting;
    int exit_status; /* then, as `wait` will give it */
};

struct process_facts process_inspect(pid_t pid);
/* The process itself, or if it only waits for a child, as a wrapper script does, that child's. */
pid_t process_at_work(pid_t pid);

#endif
