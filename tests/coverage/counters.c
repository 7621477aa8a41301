/* Keeps gcov's counters in a file that all processes of one program map. So what a process has run
 * is counted however it ends, and its end costs nothing. With WRITE_GCDA set, the program writes
 * the totals as gcov's usual files, and does nothing else. */
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

extern char counters_begin[], counters_end[]; /* from counters.ld */

void gcov_dump(void) __asm__("__gcov_dump");
void skip_dump_at_exit(void) __asm__("__wrap___gcov_exit");

void skip_dump_at_exit(void)
{
}

/* It goes by the file's own name, which the aliases of `pando` lead to. */
static int open_counters(void)
{
    char program[PATH_MAX] = "", path[PATH_MAX];
    if (readlink("/proc/self/exe", program, sizeof program - 1) < 0)
        return -1;
    snprintf(path, sizeof path, "%s/%s", COUNTERS_DIRECTORY, basename(program));
    mode_t mask = umask(0); /* some tests run as another user */
    int fd = open(path, O_RDWR | O_CREAT, 0666);
    umask(mask);
    return fd;
}

__attribute__((constructor)) static void share_counters(void)
{
    off_t size = counters_end - counters_begin;
    int fd = open_counters();
    if (fd < 0 || (lseek(fd, 0, SEEK_END) < size && ftruncate(fd, size) < 0) ||
        mmap(counters_begin, (size_t)size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, fd, 0) ==
            MAP_FAILED) {
        perror("cannot keep counters in " COUNTERS_DIRECTORY);
        _exit(EXIT_FAILURE);
    }
    close(fd);
    if (getenv("WRITE_GCDA")) {
        gcov_dump();
        _exit(EXIT_SUCCESS);
    }
}
