/* The pairs are some rounds of a round-robin tournament: in round r, those whose places add up to
 * r, modulo an odd number. Rounds 0 and 1 together chain all hosts, so no split goes unseen. The
 * other rounds are spread evenly. Each has near and far pairs, so all load the switches alike. */
#include "launcher/check/paths.h"

#include <stdlib.h>

#include "common/basics.h"
#include "common/memory.h"

static void add_link(struct paths *paths, uint32_t one, uint32_t other)
{
    paths->list[paths->count++] = (struct path){one, other, paths->rounds};
    paths->list[paths->count++] = (struct path){other, one, paths->rounds + 1};
}

static void add_round(struct paths *paths, const uint32_t *hosts, uint32_t count, uint32_t sum)
{
    uint32_t modulus = (count - 1) | 1;
    for (uint32_t place = 0; place < modulus; place++) {
        uint32_t partner = (sum + modulus - place) % modulus;
        /* The one that is left over meets the last host, if that is outside the circle. */
        partner = partner == place ? modulus : partner;
        if (place < partner && partner < count)
            add_link(paths, hosts[place], hosts[partner]);
    }
    paths->rounds += 2;
}

struct paths paths_make(const bool *is_fit, uint32_t host_count, uint32_t partners)
{
    uint32_t count = 0, *hosts = mem_array(host_count, sizeof *hosts);
    for (uint32_t host = 0; host < host_count; host++)
        if (is_fit[host])
            hosts[count++] = host;
    uint32_t all = count < 2 ? 0 : (count - 1) | 1, chosen = MIN(partners, all);
    struct paths paths = {mem_array((size_t)chosen * count, sizeof(struct path)), 0, host_count};
    for (uint64_t i = 0; i < chosen; i++)
        add_round(&paths, hosts, count, (uint32_t)(i < 2 ? i : i * all / chosen));
    free(hosts);
    return paths;
}

void paths_release(struct paths *paths)
{
    for (size_t i = 0; i < paths->count; i++)
        free(paths->list[i].finding.detail);
    free(paths->list);
}

void path_add_trial(struct path *path, struct finding trial)
{
    struct finding *kept = &path->finding;
    path->trials++;
    path->timeouts += trial.timed_out;
    if (trial.latency > 0)
        kept->was_busy = trial.was_busy && (kept->was_busy || kept->latency <= 0);
    if (trial.latency > 0 && (kept->latency <= 0 || trial.latency < kept->latency))
        kept->latency = trial.latency;
    kept->bandwidth = MAX(kept->bandwidth, trial.bandwidth);
    bool is_outweighed =
        trial.fault <= kept->fault || (trial.timed_out && kept->fault == FAULT_CORRUPT);
    if (is_outweighed && !kept->timed_out) {
        free(trial.detail);
        return;
    }
    free(kept->detail);
    kept->fault = trial.fault;
    kept->timed_out = trial.timed_out;
    kept->detail = trial.detail;
}
