#include "pm/tree/login_command.h"

#include "common/memory.h"

/* No prompt may wait for an answer. A new master connection would die with the job, and take the
 * user's other sessions with it; one that exists is still used. */
static const char *const ssh_options[] = {
    "-x", "-T", "-o", "BatchMode=yes", "-o", "ControlMaster=no"};

static char *quoted_for_shell(const char *word)
{
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789/._+-";
    if (!word[strspn(word, plain)])
        return mem_string(word);
    char *quoted = mem_array(4 * strlen(word) + sizeof "''", 1), *end = quoted;
    *end++ = '\'';
    for (; *word; word++)
        end = *word == '\'' ? stpcpy(end, "'\\''") : mempcpy(end, word, 1);
    *end = '\'';
    return quoted;
}

char **login_command(const struct tree_settings *settings, const struct orders_host *host)
{
    char **argv =
             mem_array(COUNT_OF(ssh_options) + strlen(settings->login_options) + 10, sizeof *argv),
         **next = argv;
    if (settings->starter == STARTER_LOCAL) {
        *next = mem_string(settings->daemon_path);
        return argv;
    }
    *next++ = mem_string(settings->remote_shell);
    /* First, because ssh keeps the first value that it is given for an option. */
    for (const char *at = settings->login_options; *(at += strspn(at, " ")); at += strcspn(at, " "))
        *next++ = mem_copy(at, strcspn(at, " "));
    if (text_is(basename(settings->remote_shell), "ssh"))
        for (size_t i = 0; i < COUNT_OF(ssh_options); i++)
            *next++ = mem_string(ssh_options[i]);
    if (*host->user) {
        *next++ = mem_string("-l");
        *next++ = mem_string(host->user);
    }
    if (host->port) {
        *next++ = mem_string("-p");
        *next++ = mem_format("%u", host->port);
    }
    *next++ = mem_string(host->name);
    *next++ = mem_string("exec");
    *next = quoted_for_shell(settings->daemon_path);
    return argv;
}
