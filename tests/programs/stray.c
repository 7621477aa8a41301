/* Leaves a process behind that has tried to lose all ties to its job, and returns once it has.
 * Every such process holds a lock on FILE, so `flock -n FILE true` tells whether any is left.
 *
 *   stray FILE group     has a process group of its own
 *   stray FILE hidden    has a session of its own, no parent, no environment and no other
 * descriptor stray FILE chain     is one of thirty generations, each in a session of its own stray
 * FILE breeding  has children all the time, each in a session of its own stray FILE hopping   forks
 * and exits all the time
 *
 * All ignore SIGTERM, and give up after two minutes. */
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/file.h>
#include <time.h>
#include <unistd.h>

#include "check.h"

enum { LIFE_S = 120, GENERATIONS = 30 };

static void leave_parent(void)
{
    pid_t child = fork();
    CHECK(child >= 0);
    if (child)
        _exit(0);
}

static void hide(int lock)
{
    CHECK(setsid() > 0 && dup2(lock, 0) == 0);
    leave_parent();
    for (int fd = 1; fd < 64; fd++)
        close(fd);
    execle("/bin/sleep", "sleep", "120", NULL, (char *[]){NULL});
}

static void keep_forking(int hops)
{
    for (time_t end = time(NULL) + LIFE_S; time(NULL) < end; usleep(hops ? 200 : 5000)) {
        if (hops) {
            leave_parent();
        } else if (fork() == 0) {
            setsid();
            usleep(500000);
            _exit(0);
        }
    }
}

int main(int argc, char **argv)
{
    int ready[2], lock = open(argv[1], O_RDONLY | O_CREAT, 0600);
    CHECK(argc == 3 && flock(lock, LOCK_SH) == 0 && pipe(ready) == 0);
    if (fork())
        return close(ready[1]) || read(ready[0], &lock, 1);
    signal(SIGTERM, SIG_IGN);
    signal(SIGCHLD, SIG_IGN);
    if (strcmp(argv[2], "hidden") == 0)
        hide(lock);
    CHECK((strcmp(argv[2], "group") == 0 ? setpgid(0, 0) : setsid()) >= 0);
    for (int i = 0; strcmp(argv[2], "chain") == 0 && i < GENERATIONS && fork() == 0; i++)
        setsid();
    close(STDOUT_FILENO);
    close(STDERR_FILENO);
    close(ready[1]);
    if (strcmp(argv[2], "breeding") == 0 || strcmp(argv[2], "hopping") == 0)
        keep_forking(*argv[2] == 'h');
    else
        sleep(LIFE_S);
    return 0;
}
