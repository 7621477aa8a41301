#include "client/mpi/subset/core/grid.h"

#include <stdlib.h>

/* No int has more. */
enum { MOST_DIVISORS = 1600 };

struct grid *grid_create(int dimensions)
{
    struct grid *grid = malloc(sizeof *grid + (size_t)dimensions * sizeof *grid->axes);
    if (grid)
        grid->dimensions = dimensions;
    return grid;
}

static int stride_of(const struct grid *grid, int dimension)
{
    int stride = 1;
    while (++dimension < grid->dimensions)
        stride *= grid->axes[dimension].size;
    return stride;
}

int grid_coordinate(const struct grid *grid, int rank, int dimension)
{
    return rank / stride_of(grid, dimension) % grid->axes[dimension].size;
}

int grid_shift(const struct grid *grid, int rank, int dimension, long distance)
{
    struct axis axis = grid->axes[dimension];
    long from = grid_coordinate(grid, rank, dimension), to = from + distance;
    if (!axis.is_periodic && (to < 0 || to >= axis.size))
        return GRID_NOBODY;
    to = (to % axis.size + axis.size) % axis.size;
    return rank + (int)(to - from) * stride_of(grid, dimension);
}

/* The divisors ascend, and end with a 0. */
static bool split(int number, int largest, const int *divisors, int *factors, int count)
{
    if (number == 1 || count == 0) {
        while (count--)
            *factors++ = 1;
        return number == 1;
    }
    for (const int *divisor = divisors + 1; *divisor && *divisor <= largest; divisor++) {
        *factors = *divisor;
        if (number % *divisor == 0 &&
            split(number / *divisor, *divisor, divisors, factors + 1, count - 1))
            return true;
    }
    return false;
}

void grid_factorize(int number, int *factors, int count)
{
    int divisors[MOST_DIVISORS + 1] = {1}, found = 0;
    for (int divisor = 1; divisor <= number / divisor; divisor++)
        if (number % divisor == 0)
            divisors[found++] = divisor;
    for (int small = found; small--;)
        if (divisors[small] != number / divisors[small])
            divisors[found++] = number / divisors[small];
    split(number, number, divisors, factors, count);
}
