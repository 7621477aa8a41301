/* A command, with the search for its file laid out so that a child needs only execve. */
#ifndef PANDO_PM_PROCESS_PROGRAM_H
#define PANDO_PM_PROCESS_PROGRAM_H

struct program {
    char **paths; /* to try in order */
    const char *const *argv;
    const char **shell_argv; /* runs a script that has no #! line, as execvp would */
};

/* `search` is a value of PATH. `argv` must outlive the program. */
struct program program_make(const char *const *argv, const char *search);
void program_release(struct program *program);

/* The PATH for a process that has none. */
#define PROGRAM_DEFAULT_SEARCH "/usr/local/bin:/usr/bin:/bin"

#endif
