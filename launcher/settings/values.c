/* Values that several launchers write alike. */
#include <net/if.h>
#include <stdlib.h>

#include "common/basics.h"
#include "common/memory.h"
#include "common/network.h"
#include "common/number.h"
#include "launcher/settings/table.h"

enum verdict read_switch(struct reading *reading, const char *value)
{
    enum { ON_WORDS = 7 };
    int64_t index;
    if (number_is_digits(value))
        index = value[strspn(value, "0")] ? 0 : ON_WORDS;
    else if (number_parse_choice(value,
                                 "yes|y|on|true|t|enable|enabled|no|n|off|false|f|disable|disabled",
                                 &index, reading->error) < 0)
        return refuse(reading, "expected 1 or 0");
    return index < ON_WORDS ? VERDICT_OBEYED : idle(reading, "it is off");
}

enum verdict obey_nothing(struct reading *reading, const struct found *found)
{
    return idle(reading, "%s", found->row->text);
}

/* Another row's function reads it. */
enum verdict obey_elsewhere(struct reading *reading, const struct found *found)
{
    return VERDICT_OBEYED;
}

enum verdict obey_never(struct reading *reading, const struct found *found)
{
    if (found->row->is_switch && read_switch(reading, found->value) == VERDICT_IDLE)
        return VERDICT_IDLE;
    return refuse(reading, "%s", found->row->text);
}

/* The options of binding read these themselves. The row only keeps weaker settings out of their
 * way, which a switch does when it is off. */
enum verdict obey_in_binding(struct reading *reading, const struct found *found)
{
    return found->row->is_switch && read_switch(reading, found->value) != VERDICT_IDLE
               ? VERDICT_OBEYED_ASIDE
               : VERDICT_OBEYED;
}

enum verdict obey_when_off(struct reading *reading, const struct found *found)
{
    enum verdict verdict = read_switch(reading, found->value);
    return verdict == VERDICT_IDLE     ? choose(reading, found, found->row->option, NULL)
           : verdict == VERDICT_OBEYED ? idle(reading, "that is the default")
                                       : verdict;
}

enum verdict obey_time_limit(struct reading *reading, const struct found *found)
{
    return *found->value == '-' ? idle(reading, "that is no limit")
                                : choose(reading, found, "--timeout", found->value);
}

/* --host-timeout also holds for the rest of the job, so a short one would end healthy jobs. */
enum verdict obey_patience(struct reading *reading, const struct found *found)
{
    int64_t ms;
    if (number_parse_seconds(found->value, 0, INT32_MAX, &ms, reading->error) < 0 ||
        ms <= reading->tree->timeout_ms)
        return idle(reading, "it is no longer than --host-timeout");
    return choose(reading, found, "--host-timeout", found->value);
}

static bool has_network(const struct ifaddrs *interface, const char *choice)
{
    for (; interface; interface = interface->ifa_next)
        if (interface->ifa_addr && interface->ifa_flags & IFF_UP &&
            !(interface->ifa_flags & IFF_LOOPBACK) &&
            (interface->ifa_addr->sa_family == AF_INET ||
             interface->ifa_addr->sa_family == AF_INET6) &&
            network_is_chosen(interface, choice))
            return true;
    return false;
}

/* The first of a list that this machine has. Sites name ib0 even on hosts that lack it. */
enum verdict obey_interface(struct reading *reading, const struct found *found)
{
    struct ifaddrs *interfaces;
    if (getifaddrs(&interfaces) < 0) {
        error_format_errno(reading->error, "cannot list this machine's interfaces");
        return VERDICT_REFUSED;
    }
    char *copy = mem_string(found->value), *rest = copy;
    const char *choice = strtok_r(rest, ", ", &rest);
    while (choice && !has_network(interfaces, choice))
        choice = strtok_r(rest, ", ", &rest);
    enum verdict verdict = choice ? choose(reading, found, "-iface", choice)
                                  : idle(reading, "this machine has no such network to others");
    free(copy);
    freeifaddrs(interfaces);
    return verdict;
}

enum verdict obey_ports(struct reading *reading, const struct found *found)
{
    if (text_is(found->value, "0:0"))
        return idle(reading, "that is any port");
    return network_parse_ports(found->value, &(struct port_range){0}, reading->error) < 0
               ? VERDICT_REFUSED
               : choose(reading, found, "--port-range", found->value);
}
