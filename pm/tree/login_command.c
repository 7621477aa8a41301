#include "pm/tree/login_command.h"

#include <sodium.h>
#include <stdlib.h>

#include "common/install_paths.h"
#include "common/memory.h"
#include "pm/tree/pbs.h"

/* No prompt may wait for an answer. A new master connection would die with the job, and take the
 * user's other sessions with it; one that exists is still used. */
static const char *const ssh_options[] = {
    "-x", "-T", "-o", "BatchMode=yes", "-o", "ControlMaster=no"};

enum { MOST_OWN_WORDS = 20 };

#define PLAIN "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789/._+-"

static bool is_plain(const char *word)
{
    return !word[strspn(word, PLAIN)];
}

/* The words that follow `exec` to run a program. Shells agree on what single quotes mean only for
 * some characters, so a path with any other goes in Base64, for sh to decode. */
static void add_for_any_shell(char **next, const char *path)
{
    if (is_plain(path)) {
        *next = mem_string(path);
    } else if (!path[strspn(path, PLAIN " ,:=@()")]) {
        *next = mem_format("'%s'", path);
    } else {
        size_t size = sodium_base64_ENCODED_LEN(strlen(path), sodium_base64_VARIANT_ORIGINAL);
        char *code = sodium_bin2base64(mem_array(size, 1), size, (const unsigned char *)path,
                                       strlen(path), sodium_base64_VARIANT_ORIGINAL);
        *next++ = mem_string("/bin/sh");
        *next++ = mem_string("-c");
        *next = mem_format("'exec \"$(echo %s | command -p base64 -d)\"'", code);
        free(code);
    }
}

/* Those that go to the starter's own program. */
static const char *users_options(const struct tree_settings *settings)
{
    return settings->starter == STARTER_LOCAL || settings->may_use_ssh ? ""
                                                                       : settings->login_options;
}

/* The user's options come first, because ssh keeps the first value that it is given for one. */
char **login_command_begin(char ***argv, const struct tree_settings *settings)
{
    char **next = *argv = mem_array(strlen(settings->login_options) + MOST_OWN_WORDS, sizeof *next);
    *next++ = mem_string(settings->starter == STARTER_LOCAL ? settings->daemon_path
                                                            : settings->remote_shell);
    for (const char *at = users_options(settings); *(at += strspn(at, " ")); at += strcspn(at, " "))
        *next++ = mem_copy(at, strcspn(at, " "));
    return next;
}

static char **command_of_pbs_login(const struct tree_settings *settings)
{
    struct error unused;
    char **argv = mem_array(3, sizeof *argv), *own = install_path("pandod", &unused);
    argv[0] = own ? own : mem_string(settings->daemon_path);
    argv[1] = mem_string(PBS_ROLE_LOGIN);
    return argv;
}

char **login_command(const struct tree_settings *settings, const struct orders_host *host,
                     uint32_t connect_ms)
{
    if (settings->starter == STARTER_PBS)
        return command_of_pbs_login(settings);
    char **argv, **next = login_command_begin(&argv, settings);
    if (settings->starter == STARTER_LOCAL)
        return argv;
    bool is_ssh = text_is(basename(settings->remote_shell), "ssh");
    for (size_t i = 0; is_ssh && i < COUNT_OF(ssh_options); i++)
        *next++ = mem_string(ssh_options[i]);
    if (is_ssh && connect_ms)
        *next++ = mem_format("-oConnectTimeout=%u", MAX(connect_ms / 1000, 1));
    if (*host->user) {
        *next++ = mem_string("-l");
        *next++ = mem_string(host->user);
    }
    if (host->port) {
        *next++ = mem_string("-p");
        *next++ = mem_format("%u", host->port);
    }
    if (settings->starter == STARTER_GRID_ENGINE)
        *next++ = mem_string("-inherit");
    *next++ = mem_string(host->name);
    /* A site can configure blaunch to use no shell. */
    if (settings->starter != STARTER_LSF || !is_plain(settings->daemon_path))
        *next++ = mem_string("exec");
    add_for_any_shell(next, settings->daemon_path);
    return argv;
}

struct tree_settings login_command_for_shell(struct tree_settings settings)
{
    settings.daemon_path = "/bin/sh";
    return settings;
}

/* How much of one of the user's words is a name. */
static size_t name_length(const char *word)
{
    static const char letters[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-";
    size_t length = strspn(word, letters);
    if (word[0] == '-' && word[1] != '-')
        return MIN(length, 2);
    return word[length] == '=' ? length + 1 : word[0] == '-' ? length : 0;
}

struct phrase login_command_describe(const struct tree_settings *settings, char *const *argv)
{
    struct phrase text;
    size_t length = strcspn(*argv, "=");
    text = phrase_format("%.*s%s", (int)length, *argv, (*argv)[length] ? "=..." : "");
    /* After a quote, a word may be the rest of a value. */
    bool is_quoted = false;
    const char *at = settings->starter == STARTER_PBS ? "" : users_options(settings);
    for (argv++; *argv; argv++) {
        bool is_users = *(at += strspn(at, " "));
        at += strcspn(at, " ");
        length = !is_users ? strlen(*argv) : is_quoted ? 0 : name_length(*argv);
        is_quoted |= strpbrk(*argv, "'\"\\") != NULL;
        text =
            phrase_format("%s %.*s%s", text.text, (int)length, *argv, (*argv)[length] ? "..." : "");
    }
    return text;
}
