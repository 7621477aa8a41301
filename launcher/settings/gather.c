/* Finds the settings that are in a table, on the command line, in its files and in one pass over
 * the environment. */
#include <stdlib.h>

#include "common/basics.h"
#include "common/memory.h"
#include "launcher/settings/mca_file.h"
#include "launcher/settings/table.h"

/* Where two set the same thing in the same place, the earlier table wins. */
static const struct settings_table *const tables[] = {
    &hydra_settings, &mvapich_settings, &intel_settings, &open_mpi_settings, &pals_settings, NULL};

enum { MCA_PREFIX = sizeof "OMPI_MCA_" - 1, ROW_ORDER_STEP = 1024 };

bool names_have(const char *names, const char *name, size_t length, size_t *offset)
{
    for (const char *at = names; *at; at += strspn(at, ", ")) {
        size_t size = strcspn(at, ",");
        *offset = (size_t)(at - names);
        if (size == length && memcmp(at, name, length) == 0)
            return true;
        at += size;
    }
    return false;
}

static bool is_mca(const char *entry)
{
    return text_starts(entry, "OMPI_MCA_") || text_starts(entry, "PRTE_MCA_");
}

/* Nearly every variable fails at its first letter. */
static bool may_be_setting(const char *entry)
{
    switch (*entry) {
    case 'H':
        return text_starts(entry, "HYDRA_");
    case 'I':
        return text_starts(entry, "I_MPI_");
    case 'M':
        return text_starts(entry, "MPI") || text_starts(entry, "MV2_");
    case 'O':
    case 'P':
        return is_mca(entry) || text_starts(entry, "PALS_");
    default:
        return false;
    }
}

static bool find_row(struct found *found, const char *entry)
{
    const char *name = entry + (is_mca(entry) ? MCA_PREFIX : 0);
    size_t length = strcspn(name, "="), order = 0, offset;
    for (size_t i = 0; tables[i]; i++) {
        for (const struct setting *row = tables[i]->rows; row->names; row++, order++) {
            if (is_mca(entry) == (tables[i] == &open_mpi_settings) &&
                names_have(row->names, name, length, &offset)) {
                found->row = row;
                found->row_order = order * ROW_ORDER_STEP + offset;
                return true;
            }
        }
    }
    return false;
}

/* `how` is the option that gave it, and `hidden` how much of the name the user did not type. */
static void add(struct reading *reading, const char *entry, enum level level, const char *how,
                size_t hidden)
{
    struct found found = {.level = level, .order = reading->count};
    size_t length = strcspn(entry, "=");
    if (!may_be_setting(entry) || !entry[length] || !entry[length + 1] || !find_row(&found, entry))
        return;
    found.entry = mem_string(entry);
    found.name = found.entry + (is_mca(entry) ? MCA_PREFIX : 0);
    found.value = found.entry + length + 1;
    found.source =
        mem_format("%s%s%.*s", how, *how ? " " : "", (int)(length - hidden), entry + hidden);
    reading->found = mem_grow(reading->found, reading->count, sizeof found);
    reading->found[reading->count++] = found;
}

static void add_environment(struct reading *reading)
{
    for (char **entry = environ; *entry; entry++) {
        if (**entry == 'P' && text_starts(*entry, OUTER_VARIABLE "="))
            reading->outer = *entry + sizeof OUTER_VARIABLE;
        else if (**entry == 'P' && text_starts(*entry, "PALS_APID="))
            reading->is_in_pals_rank = true;
        else
            add(reading, *entry, LEVEL_ENVIRONMENT, "", 0);
    }
}

static void add_texts(struct reading *reading, const struct option_texts *texts, enum level level,
                      const char *how)
{
    for (size_t i = 0; i < texts->count; i++)
        add(reading, texts->items[i], level, how, 0);
}

static void add_parameters(struct reading *reading, const struct option_texts *texts,
                           const char *prefix, const char *how)
{
    for (size_t i = 0; i < texts->count; i++) {
        char *entry = mem_format("%s%s", prefix, texts->items[i]);
        add(reading, entry, LEVEL_JOB, how, MCA_PREFIX);
        free(entry);
    }
}

void gather_export(struct run_options *job, char *entry)
{
    struct option_texts *variables = &job->environment.variables;
    variables->items = mem_grow(variables->items, variables->count, sizeof entry);
    memmove(variables->items + 1, variables->items, variables->count++ * sizeof entry);
    variables->items[0] = entry;
}

struct file {
    struct reading *reading;
    enum level level;
    const char *how;
};

static void take_from_file(void *context, const char *entry)
{
    const struct file *file = context;
    char *name = mem_copy(entry, strcspn(entry, "="));
    const char *inherited = getenv(name);
    bool is_bare = !strchr(entry, '=');
    add(file->reading, entry, file->level, file->how, is_mca(entry) ? MCA_PREFIX : 0);
    if (is_bare ? inherited != NULL : !inherited || file->level < LEVEL_ENVIRONMENT)
        gather_export(file->reading->job,
                      is_bare ? mem_format("%s=%s", name, inherited) : mem_string(entry));
    free(name);
}

/* The leftmost file wins. */
static int add_files(struct reading *reading, const char *list, enum level level, const char *how)
{
    char *copy = mem_string(list), *rest = copy;
    int result = 0;
    for (const char *path; result == 0 && (path = strtok_r(rest, ",", &rest));) {
        struct phrase source = phrase_format("%s %s:", how, path);
        /* Open MPI has such files of its own, and its library finds them by name. */
        if (level == LEVEL_DEFAULTS_FILE && !strchr(path, '/') && access(path, F_OK) < 0)
            gather_export(reading->job, mem_format("OMPI_MCA_mca_base_param_file_prefix=%s", list));
        else
            result = mca_file_read(path, take_from_file,
                                   &(struct file){reading, level, source.text}, reading->error);
    }
    free(copy);
    return result < 0 ? error_prefix(reading->error, "%s", how) : 0;
}

static bool has_text(const struct option_texts *texts, const char *text)
{
    for (size_t i = 0; i < texts->count; i++)
        if (text_is(texts->items[i], text))
            return true;
    return false;
}

/* A setting is the whole job's, so one program's counts only if the others have it too. */
static void add_of_programs(struct reading *reading)
{
    const struct run_options *job = reading->job;
    for (size_t i = 0; i < job->segment_count; i++) {
        const struct option_texts *own = &job->segments[i].environment.variables;
        for (size_t k = 0; k < own->count; k++) {
            size_t sharers = 0, before = reading->count;
            while (sharers < job->segment_count &&
                   has_text(&job->segments[sharers].environment.variables, own->items[k]))
                sharers++;
            if (i == 0 || sharers < job->segment_count)
                add(reading, own->items[k], LEVEL_PROGRAM, "-env", 0);
            if (reading->count > before)
                reading->found[before].is_of_some = sharers < job->segment_count;
        }
    }
}

static int add_command_line(struct reading *reading)
{
    const struct run_options *job = reading->job;
    add_of_programs(reading);
    add_texts(reading, &job->environment.variables, LEVEL_JOB, "-genv");
    add_texts(reading, &job->exports, LEVEL_JOB, "-x");
    add_parameters(reading, &job->mca, "OMPI_MCA_", "--mca");
    add_parameters(reading, &job->prte_mca, "PRTE_MCA_", "--prtemca");
    for (size_t i = 0; i < job->tune_files.count; i++)
        if (add_files(reading, job->tune_files.items[i], LEVEL_TUNE_FILE, "--tune") < 0)
            return -1;
    for (size_t i = 0; i < job->defaults_files.count; i++)
        if (add_files(reading, job->defaults_files.items[i], LEVEL_DEFAULTS_FILE, "-am") < 0)
            return -1;
    return 0;
}

static int compare(size_t one, size_t other)
{
    return (one > other) - (one < other);
}

static int compare_strength(const void *first, const void *second)
{
    const struct found *one = first, *other = second;
    int order =
        compare(MIN(one->row->topic, TOPIC_INTERFACE), MIN(other->row->topic, TOPIC_INTERFACE));
    order = order ? order : compare(one->level, other->level);
    order = order ? order : compare(one->row->topic, other->row->topic);
    order = order ? order : compare(one->row_order, other->row_order);
    if (order || one->level == LEVEL_ENVIRONMENT)
        return order ? order : strcmp(other->entry, one->entry); /* PRTE_MCA_ before OMPI_MCA_ */
    return one->level <= LEVEL_JOB ? compare(other->order, one->order)
                                   : compare(one->order, other->order);
}

int gather(struct reading *reading)
{
    add_environment(reading);
    if (reading->job && add_command_line(reading) < 0)
        return -1;
    if (reading->count)
        qsort(reading->found, reading->count, sizeof *reading->found, compare_strength);
    return 0;
}

const char *gather_value(const struct reading *reading, const char *name)
{
    for (const struct found *found = reading->found; found < reading->found + reading->count;
         found++)
        if (text_starts(found->name, name) && found->name[strlen(name)] == '=')
            return found->value;
    return NULL;
}

void gather_release(struct reading *reading)
{
    for (size_t i = 0; i < reading->count; i++) {
        free(reading->found[i].entry);
        free(reading->found[i].source);
    }
    free(reading->found);
}

static void print_row(const struct setting *row, FILE *out)
{
    fputs("| ", out);
    for (const char *at = row->names; *at; at += strspn(at, ", ")) {
        int length = (int)strcspn(at, ",");
        fprintf(out, "%s`%.*s`", at == row->names ? "" : ", ", length, at);
        at += length;
    }
    if (row->obey == obey_nothing || row->obey == obey_never)
        fprintf(out, " | %s: %s |\n", row->obey == obey_never ? "Not obeyed" : "No effect",
                row->text);
    else if (row->option)
        fprintf(out, " | `%s`%s%s |\n", row->option, row->text ? ", " : "",
                row->text ? row->text : "");
    else
        fprintf(out, " | %s |\n", row->text);
}

void settings_print_list(FILE *out)
{
    for (size_t i = 0; tables[i]; i++) {
        fprintf(out, "%s### %s\n\n| Setting | Effect |\n|---|---|\n", i ? "\n" : "",
                tables[i]->title);
        for (const struct setting *row = tables[i]->rows; row->names; row++)
            print_row(row, out);
    }
}
