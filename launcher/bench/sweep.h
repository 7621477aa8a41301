/* The results of `pando bench`, and the forms in which they are written. */
#ifndef PANDO_LAUNCHER_BENCH_SWEEP_H
#define PANDO_LAUNCHER_BENCH_SWEEP_H

#include <stdint.h>
#include <stdio.h>

/* Medians over the runs, in seconds. */
struct point {
    const char *series;
    uint32_t ranks, hosts;
    double total, least_total, most_total;
    double init; /* of the slowest rank; below 0 if it was not observed */
};

/* The points of a series are together, in order of their ranks. */
struct sweep {
    struct point *points;
    size_t count;
    unsigned runs;
};

void sweep_print_table(const struct sweep *sweep, FILE *out);
/* For launcher/result_file.h. */
void sweep_print_csv(const void *result, FILE *out);
void sweep_print_svg(const void *result, FILE *out);

#endif
