#include "launcher/bench/sweep.h"

#include "launcher/timing/summary.h"

void sweep_print_table(const struct sweep *sweep, FILE *out)
{
    fprintf(out, "%-17s  %7s  %6s  %12s  %14s  RANGE\n", "SERIES", "RANKS", "HOSTS", "MPI_INIT",
            "LAUNCH TO EXIT");
    for (const struct point *point = sweep->points; point < sweep->points + sweep->count; point++)
        fprintf(out, "%-17s  %7u  %6u  %12s  %14s  %s to %s\n", point->series, point->ranks,
                point->hosts, point->init < 0 ? "not observed" : summary_duration(point->init).text,
                summary_duration(point->total).text, summary_duration(point->least_total).text,
                summary_duration(point->most_total).text);
}

void sweep_print_csv(const void *result, FILE *out)
{
    const struct sweep *sweep = result;
    fputs("series,ranks,hosts,runs,mpi_init_s,launch_to_exit_s,launch_to_exit_min_s,launch_to_exit_"
          "max_s\n",
          out);
    for (const struct point *point = sweep->points; point < sweep->points + sweep->count; point++) {
        fprintf(out, "%s,%u,%u,%u,", point->series, point->ranks, point->hosts, sweep->runs);
        if (point->init >= 0)
            fprintf(out, "%.6f", point->init);
        fprintf(out, ",%.6f,%.6f,%.6f\n", point->total, point->least_total, point->most_total);
    }
}
