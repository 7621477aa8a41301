#include "launcher/options/tree_options.h"

#include "common/wire/orders.h"

#define AT(field) offsetof(struct tree_options, field)

static const struct option table[] = {
    {"-host, -hosts, -H", "LIST", OPTION_TEXTS, AT(hosts), "hosts and slots: a,b:4,c[01-16]:8"},
    {"-f, -hostfile, -machinefile", "FILE", OPTION_TEXTS, AT(host_files),
     "hosts from a file, in any launcher's dialect"},
    {"--name", "NAME", OPTION_TEXT, AT(name), "of the booted tree [PANDO_TREE, or default]"},
    {"--fanout", "K", OPTION_NUMBER, AT(fanout), "children of each daemon", "32", 1,
     ORDERS_MAX_FANOUT},
    {"--launcher", "ssh|local", OPTION_CHOICE, AT(starter), "local runs every host's daemon here",
     "ssh"},
    {"--launcher-exec", "PROGRAM", OPTION_TEXT, AT(remote_shell), "the remote shell", "ssh"},
    {"--remote-prefix", "DIR", OPTION_TEXT, AT(remote_prefix),
     "where other hosts have Pando, if elsewhere"},
    {"--host-timeout", "SECONDS", OPTION_SECONDS, AT(timeout_ms), "how long a host may stay silent",
     "20", 100, 86400000},
    {0},
};

struct option_group tree_options_group(struct tree_options *values)
{
    return (struct option_group){"Hosts", table, values};
}
