#include "pm/rank/lone_rank.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/memory.h"

static bool has(const struct mask *mask, unsigned cpu)
{
    return CPU_ISSET_S(cpu, sizeof *mask, (const cpu_set_t *)mask);
}

/* The kernel's list of a core's threads is like 0-1 or 0,64. */
bool lone_rank_move_core(const char *cpus, unsigned cpu, struct mask *from, struct mask *to)
{
    char *path = mem_format("%s/cpu%u/topology/thread_siblings_list", cpus, cpu), list[256];
    FILE *file = fopen(path, "re");
    free(path);
    bool is_read = file && fgets(list, sizeof list, file);
    if (file && fclose(file) != 0)
        return false;
    for (char *at = list; is_read && *at >= '0' && *at <= '9'; at += *at == ',') {
        unsigned long thread = strtoul(at, &at, 10);
        unsigned long last = *at == '-' ? strtoul(at + 1, &at, 10) : thread;
        for (; thread <= last && thread < MASK_BITS; thread++) {
            if (has(from, (unsigned)thread))
                CPU_SET_S(thread, sizeof *to, (cpu_set_t *)to);
            CPU_CLR_S(thread, sizeof *from, (cpu_set_t *)from);
        }
    }
    return is_read && !has(from, cpu);
}

static bool find_free_cpus(const char *cpus, struct ledger *ledger, struct mask *mask)
{
    struct mask taken = {{0}};
    for (unsigned cpu = 0; cpu < MASK_BITS; cpu++)
        if (has(mask, cpu) && ledger->is_claimed(ledger, cpu) &&
            !lone_rank_move_core(cpus, cpu, mask, &taken))
            return false;
    return true;
}

/* Leaves in `cores` how many it could not find. */
static bool choose_home(const char *cpus, uint32_t *cores, struct rank_binding *binding)
{
    struct mask rest = binding->cpus;
    for (unsigned cpu = 0; cpu < MASK_BITS && *cores; cpu++) {
        if (!has(&rest, cpu))
            continue;
        if (!lone_rank_move_core(cpus, cpu, &rest, &binding->home))
            return false;
        --*cores;
    }
    return true;
}

bool lone_rank_bind(const char *cpus, const struct mask *allowed, uint32_t home_cores,
                    struct ledger *ledger, struct rank_binding *binding)
{
    struct rank_binding own = {.is_bound = true, .has_own_home = true, .cpus = *allowed};
    if (!find_free_cpus(cpus, ledger, &own.cpus) || !choose_home(cpus, &home_cores, &own))
        return false;
    if (home_cores)
        own = (struct rank_binding){.cpus = *allowed};
    for (unsigned cpu = 0; cpu < MASK_BITS; cpu++) {
        if (has(&own.home, cpu) && !ledger->claim(ledger, cpu)) {
            ledger->release_all(ledger);
            return false;
        }
    }
    *binding = own;
    return true;
}
