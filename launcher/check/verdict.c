/* A host is to blame if it has a fault with nearly all of its partners, as their caller or as their
 * callee. Any other fault is the link's. */
#include "launcher/check/verdict.h"

#include <stdlib.h>

#include "common/basics.h"
#include "common/memory.h"

enum {
    FEW_HOSTS = 8,
    LATENCY_LEEWAY =
        3, /* it differs that much with hops, and with the core that takes interrupts */
    LEAST_WITNESSES = 2, /* one partner cannot tell a host from a link */
    TRIALS_OF_SLOW_PATH = 4,
    RETESTS_OF_SLOW_HOST = 4,
    TIMEOUTS_OF_PATH = 2,
};

enum { AS_CALLER, AS_CALLEE, ROLES };

struct tally {
    uint32_t tested[ROLES], faulty[ROLES];
    uint32_t retests;
};

static int compare_numbers(const void *one, const void *other)
{
    return (*(const double *)one > *(const double *)other) -
           (*(const double *)one < *(const double *)other);
}

/* Returns the usual value. Among few hosts one is on half of the paths or more, so that is then the
 * better quartile, and not the median. */
static double summarize(const struct paths *paths, bool of_latency, struct figure *figure)
{
    double *values = mem_array(paths->count, sizeof *values), usual = 0;
    size_t count = 0;
    for (const struct path *path = paths->list; path < paths->list + paths->count; path++)
        if (path->finding.latency > 0)
            values[count++] = of_latency ? path->finding.latency : path->finding.bandwidth;
    if (count) {
        qsort(values, count, sizeof *values, compare_numbers);
        size_t better = (count - 1) / (count <= (size_t)FEW_HOSTS * (FEW_HOSTS - 1) ? 4 : 2);
        usual = values[of_latency ? better : count - 1 - better];
        *figure = (struct figure){values[0], (values[(count - 1) / 2] + values[count / 2]) / 2,
                                  values[count - 1]};
    }
    free(values);
    return usual;
}

/* Leaves out the paths that have a worse fault, or a host that is blamed already. */
static struct tally *count_faults(const struct paths *paths, const struct verdict *verdict,
                                  enum fault fault)
{
    struct tally *tallies = mem_array(paths->host_count, sizeof *tallies);
    for (size_t i = 0; i < paths->count; i++) {
        const struct path *path = &paths->list[i];
        if (!path->trials || verdict->of_path[i] > fault || verdict->of_host[path->from] ||
            verdict->of_host[path->to])
            continue;
        for (int role = 0; role < ROLES; role++) {
            struct tally *tally = &tallies[role == AS_CALLER ? path->from : path->to];
            tally->tested[role]++;
            tally->faulty[role] += verdict->of_path[i] == fault;
        }
    }
    return tallies;
}

static bool is_faulty(const struct tally *tally, int role, unsigned percent)
{
    return tally->faulty[role] >= LEAST_WITNESSES &&
           100 * tally->faulty[role] >= percent * tally->tested[role];
}

static void blame_hosts(const struct paths *paths, struct verdict *verdict, enum fault fault,
                        unsigned percent)
{
    struct tally *tallies = count_faults(paths, verdict, fault);
    for (uint32_t host = 0; host < paths->host_count; host++)
        if (is_faulty(&tallies[host], AS_CALLER, percent) ||
            is_faulty(&tallies[host], AS_CALLEE, percent))
            verdict->of_host[host] = fault;
    free(tallies);
}

struct verdict verdict_make(const struct paths *paths, double factor)
{
    struct verdict verdict = {.of_host = mem_array(paths->host_count, sizeof(enum fault)),
                              .of_path = mem_array(paths->count, sizeof(enum fault))};
    double latency = summarize(paths, true, &verdict.latency);
    double bandwidth = summarize(paths, false, &verdict.bandwidth);
    for (size_t i = 0; i < paths->count; i++) {
        const struct finding *found = &paths->list[i].finding;
        /* On a busy host, latency is the scheduler's more than the network's. */
        bool is_late = !found->was_busy && found->latency > latency * factor * LATENCY_LEEWAY;
        bool is_slow = is_late || (found->latency > 0 && found->bandwidth * factor < bandwidth);
        verdict.of_path[i] = found->fault ? found->fault : is_slow ? FAULT_SLOW : FAULT_NONE;
    }
    /* The plain cases go first, so that they are not held against their partners. */
    for (enum fault fault = FAULT_BROKEN; fault > FAULT_NONE; fault--) {
        blame_hosts(paths, &verdict, fault, 100);
        blame_hosts(paths, &verdict, fault, 75);
    }
    return verdict;
}

void verdict_release(struct verdict *verdict)
{
    free(verdict->of_host);
    free(verdict->of_path);
}

bool verdict_blames_link(const struct verdict *verdict, const struct paths *paths, size_t path)
{
    return verdict->of_path[path] > verdict->of_host[paths->list[path].from] &&
           verdict->of_path[path] > verdict->of_host[paths->list[path].to];
}

static struct tally *count_failures_and_retests(const struct paths *paths)
{
    struct tally *tallies = mem_array(paths->host_count, sizeof *tallies);
    for (const struct path *path = paths->list; path < paths->list + paths->count; path++)
        for (int role = 0; role < ROLES && path->trials; role++) {
            struct tally *tally = &tallies[role == AS_CALLER ? path->from : path->to];
            tally->tested[role]++;
            tally->faulty[role] += path->finding.fault == FAULT_BROKEN;
            tally->retests += path->trials - 1;
        }
    return tallies;
}

/* A host that is to blame has shown it with several partners, so a few retests do for all. */
static bool needs_retest(const struct verdict *verdict, const struct paths *paths, size_t index,
                         const struct tally *tallies)
{
    const struct path *path = &paths->list[index];
    bool is_of_link = verdict_blames_link(verdict, paths, index);
    if (path->finding.timed_out)
        return is_of_link && path->timeouts < TIMEOUTS_OF_PATH;
    uint32_t host = verdict->of_host[path->from] ? path->from : path->to;
    return verdict->of_path[index] == FAULT_SLOW && path->trials < TRIALS_OF_SLOW_PATH &&
           (is_of_link || tallies[host].retests < RETESTS_OF_SLOW_HOST);
}

size_t verdict_choose(struct paths *paths, const bool *is_fit, uint32_t round, double factor,
                      struct bout *bouts)
{
    if (round >= paths->rounds + VERDICT_MOST_RETESTS)
        return 0;
    bool retests = round >= paths->rounds, *is_busy = mem_array(paths->host_count, sizeof(bool));
    struct verdict verdict = retests ? verdict_make(paths, factor) : (struct verdict){0};
    struct tally *tallies = count_failures_and_retests(paths);
    size_t count = 0;
    for (size_t i = 0; i < paths->count; i++) {
        struct path *path = &paths->list[i];
        if (!is_fit[path->from] || !is_fit[path->to] || is_busy[path->from] || is_busy[path->to] ||
            !(retests ? needs_retest(&verdict, paths, i, tallies) : path->round == round))
            continue;
        is_busy[path->from] = is_busy[path->to] = true;
        bouts[count++] =
            (struct bout){path, !retests && (is_faulty(&tallies[path->from], AS_CALLER, 100) ||
                                             is_faulty(&tallies[path->to], AS_CALLEE, 100))};
    }
    verdict_release(&verdict);
    free(tallies);
    free(is_busy);
    return count;
}
