#include "client/mpi/core/environment.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/utsname.h>

enum { CACHE_LINE = 64, LONGEST_VALUE = 255 /* that every ABI takes */ };

/* The kernel has the command line whether or not the program passes it on. */
static int add_command(struct info *info, struct error *error)
{
    char line[2 * LONGEST_VALUE] = "";
    FILE *file = fopen("/proc/self/cmdline", "re");
    size_t size = file ? fread(line, 1, sizeof line - 2, file) : 0, command = strlen(line);
    if (file)
        (void)fclose(file); /* it was only read */
    if (!size || command > LONGEST_VALUE)
        return 0;
    char *arguments = line + command + 1;
    for (char *at = arguments; at < line + size - 1; at++)
        if (!*at)
            *at = ' ';
    arguments[strnlen(arguments, LONGEST_VALUE - 2)] = '\0';
    if (info_set(info, "command", line, error) < 0)
        return -1;
    return *arguments ? info_set(info, "argv", arguments, error) : 0;
}

/* All of it is known before MPI_Init, and is the same afterwards. */
static int describe(struct info *info, struct error *error)
{
    struct utsname machine;
    char directory[LONGEST_VALUE + 1];
    if (add_command(info, error) < 0)
        return -1;
    if (uname(&machine) == 0 && (info_set(info, "host", machine.nodename, error) < 0 ||
                                 info_set(info, "arch", machine.machine, error) < 0))
        return -1;
    if (getcwd(directory, sizeof directory) && info_set(info, "wdir", directory, error) < 0)
        return -1;
    const char *size = getenv("PMI_SIZE");
    return info_set(info, "maxprocs", size ? size : "1", error);
}

struct info *environment_describe(struct error *error)
{
    struct info *info = info_create(error);
    if (!info || describe(info, error) == 0)
        return info;
    object_drop(info);
    return NULL;
}

struct info *environment_info(struct world *world)
{
    struct error unused;
    struct info *info = world->environment;
    if (!info && (info = world->environment = environment_describe(&unused)))
        info->object = (struct object)PREDEFINED_OBJECT(OBJECT_INFO, INFO_ENV);
    if (info && world->users && !info_get(info, "thread_level")) /* every key is optional */
        (void)info_set(info, "thread_level", thread_level_name(world->thread_level), &unused);
    return info;
}

int environment_host_name(char *name, size_t room, int *length, struct error *error)
{
    struct utsname machine;
    if (uname(&machine) < 0)
        return error_raise(error, ERR_OTHER, "cannot read this machine's name: %m");
    *length = text_give(name, room, machine.nodename);
    return 0;
}

double environment_clock_tick(void)
{
    struct timespec tick = {0, 1};
    (void)clock_getres(CLOCK_MONOTONIC, &tick); /* Linux always has this clock */
    return (double)tick.tv_sec + (double)tick.tv_nsec / 1e9;
}

int environment_allocate(size_t size, const struct info *info, void **memory, struct error *error)
{
    int64_t alignment = info_get_number(info, "mpi_minimum_memory_alignment", CACHE_LINE);
    if (alignment <= 0 || !powerof2(alignment))
        return error_raise(error, ERR_ARG, "mpi_minimum_memory_alignment is no power of two");
    if (posix_memalign(memory, (size_t)MAX(alignment, CACHE_LINE), MAX(size, 1)) != 0)
        return error_raise(error, ERR_NO_MEM, "cannot allocate %zu bytes", size);
    return 0;
}
