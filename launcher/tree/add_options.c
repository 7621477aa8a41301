#include "launcher/tree/add_options.h"

#include <stdlib.h>

static bool differs(const char *typed, const char *booted)
{
    return typed && !text_is(typed, booted);
}

static bool has_starter(enum launcher_choice choice, const struct tree_settings *tree)
{
    static const enum starter starters[] = {
        [LAUNCHER_SSH] = STARTER_SSH,        [LAUNCHER_RSH] = STARTER_SSH,
        [LAUNCHER_SLURM] = STARTER_SLURM,    [LAUNCHER_LOCAL] = STARTER_LOCAL,
        [LAUNCHER_FORK] = STARTER_LOCAL,     [LAUNCHER_PBS] = STARTER_PBS,
        [LAUNCHER_PBSDSH] = STARTER_PBS,     [LAUNCHER_LSF] = STARTER_LSF,
        [LAUNCHER_SGE] = STARTER_GRID_ENGINE};
    const char *other_shell = choice == LAUNCHER_RSH ? "ssh" : "rsh";
    return choice == LAUNCHER_AUTO ||
           (starters[choice] == tree->starter && !text_is(tree->remote_shell, other_shell));
}

/* The boot has put its directory before a relative path. */
static bool has_remote_shell(const char *typed, const char *booted)
{
    return !typed || text_is(typed, booted) ||
           (*typed != '/' && text_is(basename(typed), basename(booted)));
}

static bool has_prefix(const char *prefix, const char *daemon_path)
{
    char *path = mem_format("%s/%s", prefix ? prefix : "", LIBEXEC_FROM_PREFIX "/pandod");
    bool has = !prefix || text_is(path, daemon_path);
    free(path);
    return has;
}

int add_options_check(const struct tree_options *typed, const struct tree_settings *tree,
                      struct error *error)
{
    const struct {
        const char *option;
        bool differs;
    } rows[] = {
        {"--launcher", !has_starter((enum launcher_choice)typed->launcher, tree)},
        {"--fanout", typed->fanout && typed->fanout != tree->fanout},
        {"--host-timeout", typed->timeout_ms && typed->timeout_ms != tree->timeout_ms},
        {"--launcher-exec", !has_remote_shell(typed->remote_shell, tree->remote_shell)},
        {"--launcher-args", differs(typed->login_options, tree->login_options)},
        {"--remote-prefix", !has_prefix(typed->remote_prefix, tree->daemon_path)},
        {"--cache", differs(typed->cache, tree->cache)},
        {"-iface", differs(typed->interface, tree->interface)},
        {"--port-range", differs(typed->ports, tree->ports)},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        if (rows[i].differs)
            return error_set(error,
                             "the tree '%s' was booted with another %s, which --add cannot change; "
                             "leave it out, or halt the tree and boot again",
                             tree->name, rows[i].option);
    return 0;
}
