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

/* For a rank, to be freed: `first`, which may be empty, and then its PATH, which may be NULL. */
char *program_search_of(const char *first, const char *path);

/* The daemon's PATH and then the usual places, to be freed. That of a remote login is often not
 * what its user would expect. */
char *program_search_widely(void);

/* The PATH for a process that has none. */
#define PROGRAM_DEFAULT_SEARCH "/usr/local/bin:/usr/bin:/bin"

#endif
