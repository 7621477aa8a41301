/* MPI_Dims_create. The best factors have the least difference between the largest and the smallest,
 * then the greatest smallest one, and then come first in the order of a dictionary.
 *
 * The search tries descending lists of divisors in that order. It leaves a branch whose remaining
 * factors cannot all lie between the last one and the least that would beat the best so far. */
#include "client/mpi/communicator/topology.h"

/* No int has more divisors, or more prime factors. */
enum { MOST_DIVISORS = 1600, MOST_FACTORS = 30 };

struct search {
    int count; /* of factors; with one more than can exceed 1, any further ones are 1 too */
    int divisor_count, divisors[MOST_DIVISORS];
    int prime_count, primes[MOST_FACTORS];
    int trial[MOST_FACTORS + 1], best[MOST_FACTORS + 1];
};

/* Both ascend. */
static void list_divisors(struct search *search, int number)
{
    int *divisors = search->divisors, found = 0;
    for (int divisor = 1; divisor <= number / divisor; divisor++)
        if (number % divisor == 0)
            divisors[found++] = divisor;
    for (int small = found - 1; small >= 0; small--)
        if (divisors[small] != number / divisors[small])
            divisors[found++] = number / divisors[small];
    search->divisor_count = found;
    for (int i = 1; i < found; i++)
        for (; number % divisors[i] == 0; number /= divisors[i])
            search->primes[search->prime_count++] = divisors[i];
}

/* Or anything beyond the ints, if it is. */
static int64_t power(int64_t base, int exponent)
{
    int64_t product = 1;
    while (exponent-- > 0 && product <= INT32_MAX)
        product *= base;
    return product;
}

static int largest_prime_of(const struct search *search, int number)
{
    for (int i = search->prime_count - 1; i >= 0; i--)
        if (number % search->primes[i] == 0)
            return search->primes[i];
    return 1;
}

/* What all factors must reach for the trial to win. Its first is never below the best one's. */
static int64_t least_to_win(const struct search *search)
{
    int first = search->trial[0], spread = search->best[0] - search->best[search->count - 1];
    return (int64_t)first - spread + (first == search->best[0]);
}

static void try_factors(struct search *search, int at, int rest);

static void try_factor(struct search *search, int at, int factor, int rest)
{
    int left = search->count - at - 1;
    search->trial[at] = factor;
    int64_t least = search->best[0] ? least_to_win(search) : 1;
    if (factor < least || rest > power(factor, left) || rest < power(least, left))
        return;
    if (left > 0)
        try_factors(search, at + 1, rest);
    else
        memcpy(search->best, search->trial, sizeof search->best);
}

static void try_factors(struct search *search, int at, int rest)
{
    int lowest = largest_prime_of(search, rest);
    int highest = at ? MIN(rest, search->trial[at - 1]) : rest;
    for (int i = 0; i < search->divisor_count && search->divisors[i] <= highest; i++) {
        int factor = search->divisors[i];
        if (factor >= lowest && rest % factor == 0)
            try_factor(search, at, factor, rest / factor);
    }
}

int dims_create(int nodes, int dimensions, int *sizes, struct error *error)
{
    if (nodes < 1)
        return error_raise(error, ERR_ARG, "there are %d ranks, and a grid needs at least 1",
                           nodes);
    int open = 0, rest = nodes;
    bool fits = true;
    for (int i = 0; i < dimensions && fits; i++) {
        open += sizes[i] == 0;
        fits = sizes[i] == 0 || (sizes[i] > 0 && rest % sizes[i] == 0);
        rest /= MAX(sizes[i], 1);
    }
    if (!fits || (open == 0 && rest != 1))
        return error_raise(error, ERR_DIMS, "the given sizes make no grid of %d ranks", nodes);
    if (open == 0)
        return 0;

    struct search search = {0};
    list_divisors(&search, rest);
    search.count = MIN(open, search.prime_count + 1);
    try_factors(&search, 0, rest);
    for (int i = 0, next = 0; i < dimensions; i++)
        if (sizes[i] == 0)
            sizes[i] = next < search.count ? search.best[next++] : 1;
    return 0;
}
