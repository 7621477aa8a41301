#include "launcher/options/tree_options.h"

#define AT(field) offsetof(struct tree_options, field)

static const struct option table[] = {
    {"-host, -hosts, -H", "LIST", OPTION_TEXTS, AT(hosts), "hosts and slots: a,b:4,c[01-16]:8"},
    {"-f, -hostfile, -machinefile, -machine", "FILE", OPTION_TEXTS, AT(host_files),
     "hosts from a file, in any launcher's dialect"},
    {"--add-host", "LIST", OPTION_TEXTS, AT(added_hosts), "more hosts, after all the others",
     .is_rare = true},
    {"--add-hostfile", "FILE", OPTION_TEXTS, AT(added_files), "the same, from a file",
     .is_rare = true},
    {"--launcher, -bootstrap", "auto|ssh|slurm|local|fork|rsh|pbs|pbsdsh|lsf|sge", OPTION_CHOICE,
     AT(launcher), "local runs every host's daemon here", "auto"},
    {"--name", "NAME", OPTION_TEXT, AT(name), "of the booted tree [PANDO_TREE, or default]",
     .is_rare = true},
    {"--fanout", "K", OPTION_NUMBER, AT(fanout), "children of each daemon", "32", 1,
     ORDERS_MAX_FANOUT, .is_rare = true},
    {"--launcher-exec, -bootstrap-exec", "PROGRAM", OPTION_TEXT, AT(remote_shell),
     "the remote shell, or the batch system's tool", .is_rare = true},
    {"--launcher-args, -bootstrap-exec-args", "WORDS", OPTION_TEXT, AT(login_options),
     "more options for it", .is_rare = true},
    {"--remote-prefix", "DIR", OPTION_TEXT, AT(remote_prefix),
     "where other hosts have Pando, if elsewhere", .is_rare = true},
    {"--cache", "DIR", OPTION_TEXT, AT(cache), "where hosts keep what they are sent [/tmp]",
     .variable = "PANDO_CACHE", .is_rare = true},
    {"--cache-limit", "BYTES", OPTION_SIZE, AT(cache_limit), "how much of it they keep", "2G", 0,
     INT64_C(1) << 60, "PANDO_CACHE_LIMIT", .is_rare = true},
    {"-iface", "NAME|SUBNET", OPTION_TEXT, AT(interface), "the network between hosts",
     .is_rare = true},
    {"--port-range", "FIRST:LAST", OPTION_TEXT, AT(ports), "the TCP ports to listen on",
     .is_rare = true},
    {"--host-timeout", "SECONDS", OPTION_SECONDS, AT(timeout_ms), "how long a host may stay silent",
     "20", 100, 86400000, .is_rare = true},
    {0},
};

struct option_group tree_options_group(struct tree_options *values)
{
    return (struct option_group){"Hosts", table, values};
}
