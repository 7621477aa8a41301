/* `pando cc`: the C compiler, with the flags for the bundled MPI. */
#include <stdio.h>
#include <stdlib.h>

#include "common/basics.h"
#include "common/install_paths.h"
#include "common/memory.h"
#include "launcher/commands.h"

static const char help[] =
    "Usage: pando cc [-show] [COMPILER ARGUMENT...]\n"
    "\n"
    "Runs the C compiler with the flags for the bundled MPI.\n"
    "\n"
    "  pando cc -O2 -o hello hello.c\n"
    "\n"
    "-show prints the command instead. PANDO_CC names another compiler than cc.\n";

static bool has_any(char **words, const char *const *wanted)
{
    for (; *words; words++)
        for (const char *const *each = wanted; *each; each++)
            if (text_is(*words, *each))
                return true;
    return false;
}

#define HAS_ANY(words, ...) has_any(words, (const char *const[]){__VA_ARGS__, NULL})

static char **compose(char **words, const char *headers, const char *libraries)
{
    size_t count = 0;
    while (words[count])
        count++;
    const char *compiler = getenv("PANDO_CC");
    char **argv = mem_array(count + 9, sizeof *argv), **next = argv;
    *next++ = mem_string(compiler && *compiler ? compiler : "cc");
    *next++ = mem_format("-I%s", headers);
    for (size_t i = 0; i < count; i++)
        if (!text_is(words[i], "-show"))
            *next++ = mem_string(words[i]);
    if (HAS_ANY(words, "-c", "-S", "-E", "-M", "-MM", "-fsyntax-only") ||
        (count == 1 && HAS_ANY(words, "-v")))
        return argv;
    *next++ = mem_format("-L%s", libraries);
    *next++ = mem_format("-Wl,-rpath,%s", libraries);
    *next = mem_string("-lmpi");
    return argv;
}

static int show_or_run(char **argv, bool show, struct error *error)
{
    for (char **word = argv; show && *word; word++)
        printf("%s%c", *word, word[1] ? ' ' : '\n');
    if (show)
        return EXIT_SUCCESS;
    execvp(argv[0], argv);
    return error_errno(error, "cannot run %s", argv[0]);
}

int command_cc(char **words, struct error *error)
{
    if (!*words || (!words[1] && HAS_ANY(words, "--help", "-help", "-h")))
        return fputs(help, stdout) < 0;
    char *headers = install_path(MPI_HEADERS_FROM_BIN, error);
    char *libraries = headers ? install_path(MPI_FROM_BIN, error) : NULL;
    char **argv = libraries ? compose(words, headers, libraries) : NULL;
    int status = argv ? show_or_run(argv, HAS_ANY(words, "-show"), error) : -1;
    mem_free_strings(argv);
    free(headers);
    free(libraries);
    return status;
}
