#include "pm/process/libraries.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/wait.h>

#include "common/basics.h"
#include "common/memory.h"

bool is_elf_file(const char *path)
{
    char magic[SELFMAG];
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    bool is_elf = fd >= 0 && pread(fd, magic, sizeof magic, 0) == sizeof magic &&
                  memcmp(magic, ELFMAG, sizeof magic) == 0;
    fd_close(&fd);
    return is_elf;
}

bool library_is_of_system(const char *path)
{
    return fnmatch("?(/usr)/lib?(64)/*", path, FNM_EXTMATCH) == 0;
}

bool library_is_on_default_path(const char *path)
{
    return fnmatch("?(/usr)/lib?(64)?(/+([!/])-linux-+([!/]))/+([!/])", path, FNM_EXTMATCH) == 0;
}

static bool library_is_of_glibc(const char *path)
{
    return fnmatch("@(ld-linux*|ld64|lib@(c|m|mvec|dl|rt|pthread|util|resolv|anl|thread_db|"
                   "BrokenLocale|c_malloc_debug|nss_@(files|dns|compat|hesiod))).so*",
                   basename(path), FNM_EXTMATCH) == 0 ||
           text_is(basename(path), "libnsl.so.1");
}

/* A line is "\tNAME => PATH (0xADDRESS)", and has no name if the program asked for a path. */
static char *path_in(char *line)
{
    char *arrow = strstr(line, " => "), *address = strrchr(line, '(');
    char *path = arrow ? arrow + strlen(" => ") : line + 1;
    if (*line != '\t' || !address || address <= path || !text_starts(address, "(0x"))
        return NULL;
    address[-1] = '\0';
    return strchr(path, '/') && !library_is_of_glibc(path) ? path : NULL;
}

static char **read_paths(FILE *listing)
{
    char **paths = NULL, *line = NULL;
    size_t count = 0;
    for (size_t size = 0; getline(&line, &size, listing) > 0;) {
        const char *path = path_in(line);
        if (path) {
            paths = mem_grow(paths, count, sizeof *paths);
            paths[count++] = mem_string(path);
        }
    }
    free(line);
    paths = mem_grow(paths, count, sizeof *paths);
    paths[count] = NULL;
    return paths;
}

static int start_ldd(pid_t *pid, const char *program, const char *search, const char *audit,
                     int out)
{
    char *settings[] = {mem_format("LD_LIBRARY_PATH=%s", search ? search : ""),
                        mem_format("LD_AUDIT=%s", audit ? audit : ""), NULL};
    char *argv[] = {"ldd", (char *)program, NULL};
    posix_spawn_file_actions_t actions;
    if (posix_spawn_file_actions_init(&actions) ||
        posix_spawn_file_actions_adddup2(&actions, out, STDOUT_FILENO) ||
        posix_spawn_file_actions_adddup2(&actions, out, STDERR_FILENO))
        mem_exhausted();
    int cause = posix_spawn(pid, "/usr/bin/ldd", &actions, NULL, argv, settings);
    posix_spawn_file_actions_destroy(&actions);
    free(settings[0]);
    free(settings[1]);
    errno = cause;
    return cause ? -1 : 0;
}

char **libraries_of(const char *program, const char *search, const char *audit, struct error *error)
{
    if (!is_elf_file(program))
        return mem_new(char *);
    int ends[2] = {-1, -1};
    pid_t pid = 0;
    FILE *listing = NULL;
    if (pipe2(ends, O_CLOEXEC) < 0 || start_ldd(&pid, program, search, audit, ends[1]) < 0 ||
        !(listing = fdopen(ends[0], "r"))) {
        error_format_errno(error, "cannot run ldd on %s", program);
        fd_close(&ends[0]);
    }
    fd_close(&ends[1]);
    char **paths = listing ? read_paths(listing) : NULL;
    if (listing)
        fclose(listing);
    /* Its status is no guide, as it fails for a static program too. */
    if (pid)
        (void)waitpid(pid, NULL, 0);
    return paths;
}
