/* pando: picks the subcommand, and prints its error. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/basics.h"
#include "launcher/aliases.h"
#include "launcher/commands.h"

static const struct command {
    const char *name;
    int (*run)(char **words, struct error *error);
    const char *summary;
} commands[] = {
    {"run", command_run, "start a job, on this machine or on many hosts"},
    {"status", command_status, "show what the ranks of running jobs are doing"},
    {"log", command_log, "show the last events of jobs and daemons"},
    {"check", command_check, "test hosts before a job does"},
    {"bench", command_bench, "time start-up at several job sizes"},
    {"boot", command_boot, "start a tree of daemons that stays for many jobs"},
    {"halt", command_halt, "stop that tree, or take a host out of it"},
    {"nodes", command_nodes, "list its hosts"},
    {"jobs", command_jobs, "list its jobs"},
    {"kill", command_kill, "end or signal one of them"},
    {"ping", command_ping, "time round trips through it"},
    {"copy", command_copy, "copy a file or folder to every host"},
    {"cache", command_cache, "list or clear what hosts keep of such files"},
    {"cc", command_cc, "compile and link a C program with the bundled MPI"},
};

/* Its own options know no version. */
static int command_mpirun_rsh_or_version(char **words, struct error *error)
{
    const char *name = *words && **words == '-' ? *words + MIN(strspn(*words, "-"), 2) : "";
    bool wants_version = text_is(name, "version") || text_is(name, "V") || text_is(name, "info");
    return (wants_version ? command_run : command_mpirun_rsh)(words, error);
}

/* What this program is when it is called by another name. */
static const struct command aliases[] = {
    {"mpdboot", command_mpdboot},
    {"mpdcheck", command_mpdcheck},
    {"mpdtrace", command_mpdtrace},
    {"mpdallexit", command_mpdallexit},
    {"mpdexit", command_mpdexit},
    {"mpdlistjobs", command_mpdlistjobs},
    {"mpdkilljob", command_mpdkilljob},
    {"mpdsigjob", command_mpdsigjob},
    {"mpdringtest", command_mpdringtest},
    {"mpdcleanup", command_mpdcleanup},
    {"mpirun_rsh", command_mpirun_rsh_or_version},
    {"mpiexec", command_run},
    {"mpirun", command_run},
    {"mpiexec.hydra", command_run},
    {"mpiexec.mpich", command_run},
    {"mpirun.mpich", command_run},
    {"mpiexec.mpd", command_run},
    {"mpiexec.openmpi", command_run},
    {"mpirun.openmpi", command_run},
    {"orterun", command_run},
    {"prterun", command_run},
    {"oshrun", command_run},
    {"shmemrun", command_run},
    {"mpicc", command_cc},
    {"mpicc_abi", command_mpicc_abi},
    {"mpicxx", command_mpicxx},
    {"mpic++", command_mpicxx},
    {"mpiCC", command_mpicxx},
    {"mpicxx_abi", command_mpicxx_abi},
    {"mpifort", command_mpifort},
    {"mpif77", command_mpifort},
    {"mpif90", command_mpifort},
};

static int print_help(void)
{
    puts("Usage: pando COMMAND [OPTION...]\n"
         "\n"
         "Pando starts MPI jobs and wires their ranks together.\n"
         "\n"
         "  pando run -n 4 ./app\n"
         "  pando run -f hosts -ppn 8 ./app\n"
         "\n"
         "Commands:");
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        printf("  %-8s%s\n", commands[i].name, commands[i].summary);
    puts("\n'pando COMMAND --help' lists a command's options. 'pando --version' prints the "
         "version.");
    return EXIT_SUCCESS;
}

/* Or the first socket would become one of them. */
static int open_standard_streams(struct error *error)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDWR) < 0)
            return error_errno(error, "cannot open /dev/null");
    return 0;
}

static int dispatch(const char *program, char **words, struct error *error)
{
    if (*words && text_is(*words, "-pmi_args"))
        return command_singleton(words + 1, error);
    if (*words && text_is(*words, STAND_IN_COMMAND))
        return command_stand_in(words + 1, error);
    for (size_t i = 0; i < COUNT_OF(aliases); i++)
        if (text_is(basename(program), aliases[i].name))
            return aliases[i].run(words, error);
    if (!*words)
        return error_set(error, "no command is given; see 'pando --help'");
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        if (text_is(*words, commands[i].name))
            return commands[i].run(words + 1, error);
    const char *name = *words + MIN(strspn(*words, "-"), 2);
    if (text_is(name, "help") || text_is(*words, "-h"))
        return print_help();
    if (text_is(name, "version") || text_is(*words, "-V"))
        return puts(VERSION_LINE) < 0;
    return error_set(
        error,
        "'%s' is no command; a job starts with 'pando run', and 'pando --help' lists the rest",
        error_excerpt(*words).text);
}

int main(int argc, char **argv)
{
    struct error error;
    int status = open_standard_streams(&error) < 0
                     ? -1
                     : dispatch(argc ? *argv : "", argv + (argc > 0), &error);
    if (status >= 0 && (fflush(stdout) != 0 || ferror(stdout)))
        status = error_errno(&error, "cannot write to standard output");
    if (status >= 0)
        return status;
    fprintf(stderr, "pando: %s\n", error_one_line(error.text).text);
    return EXIT_FAILURE;
}
