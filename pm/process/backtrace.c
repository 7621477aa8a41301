#include "pm/process/backtrace.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "common/memory.h"

enum { MOST_OUTPUT = 64 << 10, MOST_WORDS = 12 };

/* Each takes the pid last. */
static const char *const tools[][MOST_WORDS] = {
    {"eu-stack", "-1", "-n", "40", "-p"},
    {"gdb", "-nx", "-batch", "-iex", "set auto-load off", "-ex", "backtrace 40", "-p"}};

struct backtrace {
    struct spawner *spawner;
    backtrace_taken_fn *taken;
    void *context;
    size_t tool;
    char pid[sizeof "-2147483648"];
    const char *argv[MOST_WORDS];
    struct program program;
    struct child *child;
    int output;
};

/* From "#1  0x7f12 name", "#1  0x7f12 in name (arguments) at file" or "#1  name (arguments)". */
static void add_function(FILE *stack, const char *frame)
{
    frame += strcspn(frame, " ");
    frame += strspn(frame, " ");
    if (text_starts(frame, "0x"))
        frame += strcspn(frame, " ");
    frame += strspn(frame, " ");
    frame += text_starts(frame, "in ") ? strlen("in ") : 0;
    const char *arguments = strstr(frame, " (");
    char *name = mem_copy(frame, arguments ? (size_t)(arguments - frame) : strlen(frame));
    name[strcspn(name, "@")] = '\0'; /* a symbol's version */
    fprintf(stack, "%s\n", *name ? error_excerpt(name).text : "??");
    free(name);
}

static char *read_stack(const struct backtrace *backtrace)
{
    char *output = mem_array(MOST_OUTPUT + 1, 1), *text, *rest = output;
    size_t size;
    FILE *stack = mem_stream_open(&text, &size);
    if (pread(backtrace->output, output, MOST_OUTPUT, 0) > 0)
        for (const char *line; (line = strsep(&rest, "\n"));)
            if (*line == '#')
                add_function(stack, line);
    if (ftell(stack) == 0)
        fprintf(stack, "(%s could not attach)\n", backtrace->argv[0]);
    mem_stream_close(stack);
    free(output);
    return text;
}

static void destroy(struct backtrace *backtrace)
{
    program_release(&backtrace->program);
    fd_close(&backtrace->output);
    free(backtrace);
}

static int run_tool(struct backtrace *backtrace, struct error *error);

static void on_ended(void *context, pid_t pid, struct spawn_fault fault, int status)
{
    struct backtrace *backtrace = context;
    struct error unused;
    if (fault.step == SPAWN_EXEC && ++backtrace->tool < COUNT_OF(tools) &&
        run_tool(backtrace, &unused) == 0)
        return;
    char *stack = fault.step == SPAWN_DONE ? read_stack(backtrace)
                                           : mem_string("(neither eu-stack nor gdb can be run)\n");
    backtrace->taken(backtrace->context, stack);
    free(stack);
    destroy(backtrace);
}

/* With no environment, so that neither asks a debuginfod server. */
static int run_tool(struct backtrace *backtrace, struct error *error)
{
    static const struct child_ops ops = {.ended = on_ended};
    static const char *const environment[] = {NULL};
    const char **end = memcpy(backtrace->argv, tools[backtrace->tool], sizeof backtrace->argv);
    while (*end)
        end++;
    *end = backtrace->pid;
    char *search = program_search_widely();
    program_release(&backtrace->program);
    backtrace->program = program_make(backtrace->argv, search);
    free(search);
    struct spawn_plan plan = {&backtrace->program,
                              environment,
                              {open("/dev/null", O_RDONLY | O_CLOEXEC),
                               fcntl(backtrace->output, F_DUPFD_CLOEXEC, 3),
                               open("/dev/null", O_WRONLY | O_CLOEXEC), -1}};
    if (plan.fds[0] < 0 || plan.fds[1] < 0 || plan.fds[2] < 0) {
        error_format_errno(error, "cannot take a backtrace");
        spawn_plan_close(&plan);
        return -1;
    }
    backtrace->child = spawner_start(backtrace->spawner, &plan, &ops, backtrace, error);
    return backtrace->child ? 0 : -1;
}

struct backtrace *backtrace_start(struct spawner *spawner, pid_t pid, backtrace_taken_fn *taken,
                                  void *context, struct error *error)
{
    struct backtrace *backtrace = mem_new(struct backtrace);
    *backtrace = (struct backtrace){spawner, taken, context,
                                    .output = memfd_create("pando-stack", MFD_CLOEXEC)};
    snprintf(backtrace->pid, sizeof backtrace->pid, "%d", pid);
    if (backtrace->output < 0)
        error_format_errno(error, "cannot take a backtrace");
    else if (run_tool(backtrace, error) == 0)
        return backtrace;
    destroy(backtrace);
    return NULL;
}

void backtrace_signal(struct backtrace *backtrace, int signal)
{
    child_signal(backtrace->child, signal);
}
