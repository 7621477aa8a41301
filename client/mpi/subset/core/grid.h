/* Cartesian topologies. The last dimension varies fastest. */
#ifndef PANDO_CLIENT_MPI_SUBSET_CORE_GRID_H
#define PANDO_CLIENT_MPI_SUBSET_CORE_GRID_H

#include <stdbool.h>

enum { GRID_NOBODY = -1 };

struct grid {
    int dimensions;
    struct axis {
        int size;
        bool is_periodic;
    } axes[];
};

/* Its axes are the caller's to fill, and it is the caller's to free. NULL if there is no memory. */
struct grid *grid_create(int dimensions);

int grid_coordinate(const struct grid *grid, int rank, int dimension);
/* GRID_NOBODY past the end of an axis that is not periodic. */
int grid_shift(const struct grid *grid, int rank, int dimension, long distance);

/* Splits a number into factors in descending order, each as small as it can be. */
void grid_factorize(int number, int *factors, int count);

#endif
