#include "launcher/dialects/dialect.h"

#include <fnmatch.h>

#include "common/memory.h"
#include "common/number.h"
#include "launcher/dialects/names.h"

enum { HELP_COLUMN = 30, HELP_WIDTH = 78 };

const struct dialect *const dialects[] = {
    &dialect_hydra, &dialect_intel, &dialect_open_mpi,   &dialect_pals,
    &dialect_srun,  &dialect_mpd,   &dialect_mpirun_rsh, NULL};

/* A list of its own, so that a job with only Pando's options reads no table. */
bool dialect_contests(struct bytes name)
{
    return names_include("s, x, usize, launcher, bootstrap, tune, output, pmi, mpi, wait, bcast",
                         name);
}

static bool fits(const struct dialect_option *option, const char *next, bool is_attached)
{
    char patterns[sizeof option->when], *rest = patterns;
    memcpy(patterns, option->when, sizeof patterns);
    for (const char *pattern; next && (pattern = strsep(&rest, "|"));) {
        bool says_no = *pattern == '!';
        pattern += says_no;
        if (text_is(pattern, "=")   ? is_attached
            : text_is(pattern, "#") ? number_is_digits(next)
                                    : fnmatch(pattern, next, FNM_CASEFOLD) == 0)
            return !says_no;
    }
    return false;
}

const struct dialect_option *dialect_find(const struct dialect *const *among, struct bytes name,
                                          const char *next, bool is_attached)
{
    const struct dialect_option *found = NULL;
    for (; *among; among++) {
        for (const struct dialect_option *row = (*among)->options; *row->names; row++) {
            if (!names_include(row->names, name))
                continue;
            if (*row->when && fits(row, next, is_attached))
                return row;
            if (!*row->when && !found)
                found = row;
        }
    }
    return found;
}

bool dialect_has(const struct dialect *dialect, struct bytes name)
{
    for (const struct dialect_option *row = dialect->options; *row->names; row++)
        if (names_include(row->names, name))
            return true;
    return names_include(dialect->shared, name);
}

size_t dialect_value_count(const struct dialect_option *option)
{
    if (!*option->values || *option->values == '[')
        return 0;
    return strchr(option->values, ' ') ? 2 : 1;
}

/* A value stays within its word, whatever it holds. */
static char *fill_in(struct bytes word, const char *const *values)
{
    char *text;
    size_t size;
    FILE *stream = mem_stream_open(&text, &size);
    for (const char *at = word.data; at < word.data + word.size; at++) {
        if (*at == '%' && (at[1] == '1' || at[1] == '2'))
            fputs(values[*++at - '1'], stream);
        else
            fputc(*at, stream);
    }
    mem_stream_close(stream);
    return text;
}

int dialect_translate(const struct dialect_option *option, const char *const *values,
                      struct translation *out, struct error *error)
{
    if (option->treatment == DOES)
        return option->translate(out, values[0], error);
    for (const char *at = option->text; option->treatment == MEANS && *at; at += *at == ' ') {
        struct bytes word = {at, strcspn(at, " ")};
        translation_add_word(out, fill_in(word, values));
        at += word.size;
    }
    return 0;
}

/* The words of a row, with the names of its values in their places. */
static void print_meaning(const struct dialect_option *option, FILE *out)
{
    const char *blank = strchr(option->values, ' ');
    fputs("as ", out);
    for (const char *at = option->text; *at; at++) {
        if (*at == '%' && at[1] == '1')
            fprintf(out, "%.*s", (int)strcspn(option->values, " "), option->values), at++;
        else if (*at == '%' && at[1] == '2' && blank)
            fputs(blank + 1, out), at++;
        else
            fputc(*at, out);
    }
}

static void print_option(const struct dialect_option *option, FILE *out)
{
    int width = fprintf(out, "  %s%s%s", option->names, *option->values ? " " : "", option->values);
    if (width >= HELP_COLUMN - 1)
        width = fprintf(out, "\n") - 1;
    fprintf(out, "%*s", HELP_COLUMN - width, "");
    if (option->treatment == MEANS)
        print_meaning(option, out);
    else if (option->treatment == DOES)
        fputs(option->text, out);
    else
        fprintf(out, "%s: %s", option->treatment == IGNORED ? "no effect" : "refused",
                option->text);
    fputc('\n', out);
}

static void print_shared(const char *names, FILE *out)
{
    int width = fprintf(out, "\nThese are Pando's own, under the same names: ") - 2;
    const char *gap = "";
    while (*names) {
        struct bytes name = names_next(&names);
        if (width + (int)name.size > HELP_WIDTH) {
            gap = "\n";
            width = 0;
        }
        width += fprintf(out, "%s%.*s%c", gap, (int)name.size, name.data, *names ? ',' : '.');
        gap = " ";
    }
    fputc('\n', out);
}

void dialects_print(FILE *out)
{
    for (const struct dialect *const *dialect = dialects; *dialect; dialect++) {
        fprintf(out, "\n%s:\n", (*dialect)->title);
        for (const struct dialect_option *row = (*dialect)->options; *row->names; row++)
            print_option(row, out);
        print_shared((*dialect)->shared, out);
    }
}
