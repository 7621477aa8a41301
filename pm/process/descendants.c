#include "pm/process/descendants.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/wait.h>

#include "common/basics.h"
#include "common/memory.h"
#include "pm/process/inspect.h"

struct pid_list {
    pid_t *pids;
    size_t count;
};

static void add(struct pid_list *list, pid_t pid)
{
    list->pids = mem_grow(list->pids, list->count, sizeof pid);
    list->pids[list->count++] = pid;
}

/* The next entry that is a number, or -1. */
static int next_number(DIR *directory)
{
    for (struct dirent *entry; directory && (entry = readdir(directory));)
        if (*entry->d_name >= '0' && *entry->d_name <= '9')
            return (int)strtol(entry->d_name, NULL, 10);
    return -1;
}

static void add_children_of_thread(struct pid_list *list, pid_t parent, pid_t thread)
{
    char *path = mem_format("/proc/%d/task/%d/children", parent, thread), *word = NULL;
    FILE *file = fopen(path, "re");
    for (size_t size = 0; file && getdelim(&word, &size, ' ', file) > 0;)
        add(list, (pid_t)strtol(word, NULL, 10));
    if (file)
        fclose(file);
    free(word);
    free(path);
}

/* A kernel without CONFIG_PROC_CHILDREN has to be asked about every process. */
pid_t *process_children(pid_t parent)
{
    struct pid_list list = {0};
    bool has_lists = access("/proc/thread-self/children", R_OK) == 0;
    char *path = has_lists ? mem_format("/proc/%d/task", parent) : mem_string("/proc");
    DIR *directory = opendir(path);
    for (pid_t each; (each = next_number(directory)) >= 0;)
        if (has_lists)
            add_children_of_thread(&list, parent, each);
        else if (process_inspect(each).parent == parent)
            add(&list, each);
    if (directory)
        closedir(directory);
    free(path);
    add(&list, 0);
    return list.pids;
}

/* The kernel gives orphans to the main thread, and that starts no process itself. */
pid_t *process_orphans(void)
{
    siginfo_t unused;
    if (waitid(P_ALL, 0, &unused, WEXITED | WNOHANG | WNOWAIT | __WNOTHREAD) < 0 && errno == ECHILD)
        return mem_new(pid_t);
    return process_children(getpid());
}

/* By the names of the links, for to follow one might touch a file system that has hung. */
bool process_has_socket(pid_t pid, ino_t inode)
{
    char *path = mem_format("/proc/%d/fd", pid);
    char *wanted = mem_format("socket:[%ju]", (uintmax_t)inode);
    DIR *directory = opendir(path);
    bool has_it = false;
    for (struct dirent *entry; directory && !has_it && (entry = readdir(directory));) {
        char target[sizeof "socket:[18446744073709551615]"] = "";
        has_it = readlinkat(dirfd(directory), entry->d_name, target, sizeof target - 1) > 0 &&
                 text_is(target, wanted);
    }
    if (directory)
        closedir(directory);
    free(wanted);
    free(path);
    return has_it;
}

pid_t process_find_socket(pid_t top, ino_t inode)
{
    if (process_has_socket(top, inode))
        return top;
    pid_t *children = process_children(top), found = 0;
    for (const pid_t *child = children; *child && !found; child++)
        found = process_find_socket(*child, inode);
    free(children);
    return found;
}
