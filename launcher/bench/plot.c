/* A sweep as an SVG plot, with both axes logarithmic. A series has one colour, with a solid line
 * for launch to exit and a dashed one for MPI_Init. */
#include <math.h>

#include "common/basics.h"
#include "launcher/bench/sweep.h"

enum { WIDTH = 720, HEIGHT = 450, LEFT = 70, RIGHT = 690, TOP = 85, BOTTOM = 395, LABEL_ROOM = 36 };

struct axes {
    double least_ranks, most_ranks, least_seconds, most_seconds;
};

/* Every `pando` would pay to load libm for this. frexp is in libc. */
static double binary_log(double value)
{
    int exponent;
    value = 2 * frexp(value, &exponent);
    double result = exponent - 1, bit = 1;
    for (int i = 0; i < 20; i++) {
        bit /= 2;
        value *= value;
        result += value >= 2 ? bit : 0;
        value /= value >= 2 ? 2 : 1;
    }
    return result;
}

static double share(double value, double least, double most)
{
    return most > least ? binary_log(MAX(value, least) / least) / binary_log(most / least) : 0.5;
}

static double x_of(const struct axes *axes, double ranks)
{
    return LEFT + 15 + (RIGHT - LEFT - 30) * share(ranks, axes->least_ranks, axes->most_ranks);
}

static double y_of(const struct axes *axes, double seconds)
{
    return BOTTOM - (BOTTOM - TOP) * share(seconds, axes->least_seconds, axes->most_seconds);
}

/* The times run between powers of ten. */
static struct axes fit_axes(const struct sweep *sweep)
{
    struct axes axes = {UINT32_MAX, 1, 1e6, 1e-6};
    for (const struct point *point = sweep->points; point < sweep->points + sweep->count; point++) {
        axes.least_ranks = MIN(axes.least_ranks, point->ranks);
        axes.most_ranks = MAX(axes.most_ranks, point->ranks);
        while (axes.least_seconds > (point->init > 0 ? point->init : point->total))
            axes.least_seconds /= 10;
        while (axes.most_seconds < point->total)
            axes.most_seconds *= 10;
    }
    return axes;
}

static void draw_grid(const struct sweep *sweep, const struct axes *axes, FILE *out)
{
    double seconds = axes->least_seconds, last_label = 0;
    while (seconds < 2 * axes->most_seconds) {
        double y = y_of(axes, seconds);
        fprintf(out, "<path d='M%d %.1fH%d' stroke='#ddd'/>\n", LEFT, y, RIGHT);
        fprintf(out, "<text x='%d' y='%.1f' text-anchor='end'>%g %s</text>\n", LEFT - 8, y + 4,
                seconds < 0.5 ? seconds * 1e3 : seconds, seconds < 0.5 ? "ms" : "s");
        seconds *= 10;
    }
    /* The first series has every count. */
    for (const struct point *point = sweep->points; point < sweep->points + sweep->count; point++) {
        double x = x_of(axes, point->ranks);
        if (x < last_label + LABEL_ROOM)
            continue;
        fprintf(out, "<path d='M%.1f %dV%d' stroke='#eee'/>\n", x, TOP, BOTTOM);
        fprintf(out, "<text x='%.1f' y='%d' text-anchor='middle'>%u</text>\n", x, BOTTOM + 20,
                point->ranks);
        last_label = x;
    }
    fprintf(out, "<text x='%d' y='%d' text-anchor='middle'>ranks</text>\n", (LEFT + RIGHT) / 2,
            BOTTOM + 42);
}

static void draw_line(const struct point *first, const struct point *end, bool of_init,
                      const struct axes *axes, int series, FILE *out)
{
    static const char *const colours[] = {"#0072b2", "#d55e00"};
    const char *colour = colours[series % COUNT_OF(colours)], *dashes = of_init ? "6 4" : "none";
    if (of_init && first->init < 0)
        return;
    int x = LEFT + 310 * series, y = 48 + 18 * of_init;
    fprintf(out,
            "<path fill='none' stroke='%s' stroke-width='2' stroke-dasharray='%s' d='M%d %dh26",
            colour, dashes, x, y);
    for (const struct point *point = first; point < end; point++)
        fprintf(out, "%c%.1f %.1f", point == first ? 'M' : 'L', x_of(axes, point->ranks),
                y_of(axes, of_init ? point->init : point->total));
    fprintf(out, "'/>\n<text x='%d' y='%d'>%s: %s</text>\n", x + 34, y + 4, first->series,
            of_init ? "MPI_Init" : "launch to exit");
    for (const struct point *point = first; point < end; point++)
        fprintf(out, "<circle cx='%.1f' cy='%.1f' r='3' stroke='%s' fill='%s'/>\n",
                x_of(axes, point->ranks), y_of(axes, of_init ? point->init : point->total), colour,
                of_init ? "white" : colour);
}

void sweep_print_svg(const void *result, FILE *out)
{
    const struct sweep *sweep = result;
    struct axes axes = fit_axes(sweep);
    fprintf(out,
            "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 %d %d' width='%d' "
            "font-family='sans-serif' font-size='13'>\n"
            "<rect width='100%%' height='100%%' fill='white'/>\n"
            "<text x='%d' y='24' font-size='16'>Start-up time, median of %u run%s</text>\n",
            WIDTH, HEIGHT, WIDTH, LEFT, sweep->runs, sweep->runs == 1 ? "" : "s");
    draw_grid(sweep, &axes, out);
    const struct point *first = sweep->points, *all_end = first + sweep->count;
    for (int series = 0; first < all_end; series++) {
        const struct point *end = first;
        while (end < all_end && text_is(end->series, first->series))
            end++;
        draw_line(first, end, false, &axes, series, out);
        draw_line(first, end, true, &axes, series, out);
        first = end;
    }
    fputs("</svg>\n", out);
}
