/* The compiler wrappers: `pando cc`, mpicc, mpicxx and mpifort. Each runs a compiler with the flags
 * for the bundled MPI, or tells a build system those flags, whether it asks in MPICH's words or in
 * Open MPI's. */
#include <stdio.h>
#include <stdlib.h>

#include "common/basics.h"
#include "common/install_paths.h"
#include "common/memory.h"
#include "launcher/aliases.h"
#include "launcher/commands.h"

static const char help[] =
    "Usage: pando cc [OPTION...] [COMPILER ARGUMENT...]\n"
    "\n"
    "Runs the C compiler with the flags for the bundled MPI. So does mpicc, in lib/pando/mpi/bin,\n"
    "and mpicxx and mpifort do the same for C++ and Fortran.\n"
    "\n"
    "  pando cc -O2 -o hello hello.c\n"
    "\n"
    "PANDO_CC, PANDO_CXX and PANDO_FC name other compilers, such as 'ccache gcc'.\n"
    "\n"
    "Building:\n"
    "  -cc=COMMAND       the compiler; for the other languages, -cxx= and -fc=\n"
    "  -mpi-abi          use the standard ABI instead of MPICH's, as mpicc_abi does\n"
    "\n"
    "Asking:\n"
    "  -show             print the command instead of running it\n"
    "  -compile-info     print a command that compiles\n"
    "  -link-info        print a command that links\n"
    "  -showme:WHAT      print one part: command, compile, link, incdirs, libdirs, libs or "
    "version\n";

#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

struct language {
    const char *compiler, *variable;
    const char *const *options; /* that choose the compiler */
    bool is_fortran;
};

static const struct language c = {"cc", "PANDO_CC", WORDS("-cc=")};
static const struct language cxx = {"c++", "PANDO_CXX", WORDS("-cxx=", "-CC=")};
static const struct language fortran = {FORTRAN_COMPILER, "PANDO_FC",
                                        WORDS("-fc=", "-f77=", "-f90="), true};

/* The parts of a command, in its order, and then those that are only asked for. */
enum part {
    COMPILER = 1 << 0,
    COMPILE_FLAGS = 1 << 1,
    ARGUMENTS = 1 << 2,
    LINK_FLAGS = 1 << 3,
    HEADER_DIRECTORY = 1 << 4,
    LIBRARY_DIRECTORY = 1 << 5,
    LIBRARY_NAMES = 1 << 6,
    PANDO_VERSION = 1 << 7,
    COMPILING = COMPILER | COMPILE_FLAGS | ARGUMENTS,
    LINKING = COMPILING | LINK_FLAGS,
    AS_IT_WOULD_RUN = 1 << 8,
};

static const struct query {
    const char *name;
    unsigned parts;
} queries[] = {
    {"-show", AS_IT_WOULD_RUN},
    {"-compile-info", COMPILING},
    {"-compile_info", COMPILING},
    {"-link-info", LINKING},
    {"-link_info", LINKING},
    {"-show-compile-info", COMPILE_FLAGS},
    {"-show-link-info", LINK_FLAGS},
    {"-showme", AS_IT_WOULD_RUN},
    {"-showme:command", COMPILER},
    {"-showme:compile", COMPILE_FLAGS},
    {"-showme:link", LINK_FLAGS},
    {"-showme:incdirs", HEADER_DIRECTORY},
    {"-showme:libdirs", LIBRARY_DIRECTORY},
    {"-showme:libs", LIBRARY_NAMES},
    {"-showme:version", PANDO_VERSION},
};

/* Owns its words, which end with NULL once there is one. */
struct list {
    char **words;
    size_t count;
};

struct wrapper {
    const struct language *language;
    bool is_standard_abi;
    const char *compiler;
    const struct query *query;
    struct list arguments;
    char *headers, *libraries;
};

static void append(struct list *list, char *word)
{
    list->words = mem_resize(list->words, (list->count + 2) * sizeof *list->words);
    list->words[list->count++] = word;
    list->words[list->count] = NULL;
}

static bool is_any(const char *word, const char *const *wanted)
{
    for (; *wanted; wanted++)
        if (text_is(word, *wanted))
            return true;
    return false;
}

/* What follows the first of the prefixes that the word has, or NULL. */
static const char *after_any(const char *word, const char *const *prefixes)
{
    for (; *prefixes; prefixes++)
        if (text_starts(word, *prefixes))
            return word + strlen(*prefixes);
    return NULL;
}

static const struct query *find_query(const char *word)
{
    for (size_t i = 0; i < COUNT_OF(queries); i++)
        if (text_is(word + text_starts(word, "--show"), queries[i].name))
            return &queries[i];
    return NULL;
}

static int parse(struct wrapper *wrapper, char **words, struct error *error)
{
    for (; *words; words++) {
        const char *compiler = after_any(*words, wrapper->language->options);
        const struct query *query = find_query(*words);
        if (compiler)
            wrapper->compiler = compiler;
        else if (query)
            wrapper->query = query;
        else if (is_any(*words, WORDS("-mpi-abi", "-mpi_abi")))
            wrapper->is_standard_abi = true;
        else if (after_any(*words, WORDS("-showme:", "--showme:")))
            return error_set(error, "'%s' is no query; --help lists them",
                             error_excerpt(*words).text);
        else
            append(&wrapper->arguments, mem_string(*words));
    }
    return 0;
}

static int find_files(struct wrapper *wrapper, struct error *error)
{
    bool is_fortran = wrapper->language->is_fortran;
    if (is_fortran && wrapper->is_standard_abi)
        return error_set(error, "the standard ABI is only for C and C++; leave out -mpi-abi");
    wrapper->headers = install_path(
        wrapper->is_standard_abi ? MPI_HEADERS_FROM_BIN "/abi" : MPI_HEADERS_FROM_BIN, error);
    wrapper->libraries = wrapper->headers ? install_path(MPI_FROM_BIN, error) : NULL;
    if (!wrapper->libraries)
        return -1;
    char *module = is_fortran ? install_path(MPI_HEADERS_FROM_BIN "/mpi.mod", error) : NULL;
    if (is_fortran && !module)
        return error_set(error, "this Pando was built without Fortran, so it has no modules; "
                                "install gfortran, and configure and install Pando again");
    free(module);
    return 0;
}

/* A compiler that is given libraries links, even if it was only asked something, as by -v. */
static bool would_link(const struct wrapper *wrapper)
{
    bool has_input = false;
    for (size_t i = 0; i < wrapper->arguments.count; i++) {
        const char *word = wrapper->arguments.words[i];
        if (is_any(word, WORDS("-Xlinker", "-Xassembler", "-Xpreprocessor", "-Xclang")))
            i++;
        else if (is_any(word, WORDS("-c", "-S", "-E", "-M", "-MM", "-fsyntax-only")))
            return false;
        has_input |= *word != '-' || is_any(word, WORDS("-", "-Xlinker")) ||
                     after_any(word, WORDS("-l", "-Wl,"));
    }
    return has_input || wrapper->query;
}

/* Blanks part the words, unless all of it is the path of a program. */
static void append_compiler(struct list *list, const struct wrapper *wrapper)
{
    static const char blanks[] = " \t\n";
    const char *text = wrapper->compiler;
    if (!text || !text[strspn(text, blanks)])
        text = wrapper->language->compiler;
    const char *separators = strchr(text, '/') && access(text, X_OK) == 0 ? "" : blanks;
    while (*(text += strspn(text, separators))) {
        size_t size = strcspn(text, separators);
        append(list, mem_copy(text, size));
        text += size;
    }
}

static void append_libraries(struct list *list, const struct wrapper *wrapper, const char *prefix)
{
    if (wrapper->language->is_fortran)
        append(list, mem_format("%smpifort", prefix));
    append(list, mem_format("%s%s", prefix, wrapper->is_standard_abi ? "mpi_abi" : "mpi"));
}

static void append_link_flags(struct list *list, const struct wrapper *wrapper)
{
    append(list, mem_format("-L%s", wrapper->libraries));
    if (strchr(wrapper->libraries, ',')) { /* -Wl would split it */
        append(list, mem_string("-Xlinker"));
        append(list, mem_format("-rpath=%s", wrapper->libraries));
    } else {
        append(list, mem_format("-Wl,-rpath,%s", wrapper->libraries));
    }
    append_libraries(list, wrapper, "-l");
}

static char **compose(const struct wrapper *wrapper)
{
    unsigned parts = wrapper->query ? wrapper->query->parts : AS_IT_WOULD_RUN;
    if (parts == AS_IT_WOULD_RUN)
        parts = would_link(wrapper) ? LINKING : COMPILING;
    struct list list = {0};
    if (parts & COMPILER)
        append_compiler(&list, wrapper);
    if (parts & COMPILE_FLAGS)
        append(&list, mem_format("-I%s", wrapper->headers));
    for (size_t i = 0; (parts & ARGUMENTS) && i < wrapper->arguments.count; i++)
        append(&list, mem_string(wrapper->arguments.words[i]));
    if (parts & LINK_FLAGS)
        append_link_flags(&list, wrapper);
    if (parts & HEADER_DIRECTORY)
        append(&list, mem_string(wrapper->headers));
    if (parts & LIBRARY_DIRECTORY)
        append(&list, mem_string(wrapper->libraries));
    if (parts & LIBRARY_NAMES)
        append_libraries(&list, wrapper, "");
    if (parts & PANDO_VERSION) {
        append(&list, mem_string("Pando"));
        append(&list, mem_string(PACKAGE_VERSION));
    }
    return list.words;
}

/* For a shell, and for CMake, which knows only double quotes that start after the flag's name. */
static void print_word(const char *word)
{
    if (*word && !strpbrk(word, " \t\n\"'`$\\&|;<>()*?[]{}#~!")) {
        fputs(word, stdout);
        return;
    }
    const char *value = after_any(word, WORDS("-I", "-L", "-D", "-Wl,"));
    value = value ? value : word;
    printf("%.*s\"", (int)(value - word), word);
    for (; *value; value++)
        printf("%s%c", strchr("\"`$\\", *value) ? "\\" : "", *value);
    putchar('"');
}

static int show(char **argv)
{
    for (; argv && *argv; argv++) {
        print_word(*argv);
        putchar(argv[1] ? ' ' : '\n');
    }
    return EXIT_SUCCESS;
}

static int run(char **argv, const struct language *language, struct error *error)
{
    /* A compiler that calls a wrapper in its turn must not be chosen for ever. */
    if (unsetenv(language->variable) == 0)
        execvp(argv[0], argv);
    return error_errno(error, "cannot run %s (%s names another compiler)", argv[0],
                       language->variable);
}

static int wrap(const struct language *language, bool is_standard_abi, char **words,
                struct error *error)
{
    if (!*words || (!words[1] && is_any(*words, WORDS("--help", "-help", "-h"))))
        return fputs(help, stdout) < 0;
    struct wrapper wrapper = {.language = language,
                              .is_standard_abi = is_standard_abi,
                              .compiler = getenv(language->variable)};
    int status = -1;
    if (parse(&wrapper, words, error) == 0 && find_files(&wrapper, error) == 0) {
        char **argv = compose(&wrapper);
        status = wrapper.query ? show(argv) : run(argv, language, error);
        mem_free_strings(argv);
    }
    mem_free_strings(wrapper.arguments.words);
    free(wrapper.headers);
    free(wrapper.libraries);
    return status;
}

int command_cc(char **words, struct error *error)
{
    return wrap(&c, false, words, error);
}

int command_mpicc_abi(char **words, struct error *error)
{
    return wrap(&c, true, words, error);
}

int command_mpicxx(char **words, struct error *error)
{
    return wrap(&cxx, false, words, error);
}

int command_mpicxx_abi(char **words, struct error *error)
{
    return wrap(&cxx, true, words, error);
}

int command_mpifort(char **words, struct error *error)
{
    return wrap(&fortran, false, words, error);
}
