#include "launcher/options/output_options.h"

#include <limits.h>
#include <stdlib.h>
#include <strings.h>

#include "common/memory.h"
#include "common/number.h"

#define AT(field) offsetof(struct output_options, field)

static const struct option table[] = {
    {"-l", NULL, OPTION_FLAG, AT(with_rank), "label each line of output with its rank"},
    {"--label", NULL, OPTION_FLAG, AT(with_task), "label lines as srun does", .is_rare = true},
    {"--tag-output", NULL, OPTION_FLAG, AT(with_tag), "label lines as Open MPI does",
     .is_rare = true},
    {"--timestamp-output", NULL, OPTION_FLAG, AT(with_time), "start lines with the time",
     .is_rare = true},
    {"-prepend-timestamp", NULL, OPTION_FLAG, AT(with_date), "the same, as Intel MPI does",
     .is_rare = true},
    {"-prepend-pattern", "PATTERN", OPTION_TEXT, AT(style.label),
     "label lines so; %r is the rank, %h its host", .is_rare = true},
    {"-outfile-pattern", "PATTERN", OPTION_TEXT, AT(style.files[0]),
     "send output to files, such as out.%r", .is_rare = true},
    {"-errfile-pattern", "PATTERN", OPTION_TEXT, AT(style.files[1]), "the same for errors",
     .is_rare = true},
    {"--output-filename", "DIR", OPTION_TEXT, AT(directory),
     "copy output to DIR/1/rank.N/stdout and stderr", .is_rare = true},
    {"--output", "DIRECTIVE,...", OPTION_TEXTS, AT(directives),
     "Open MPI 5's, such as tag, timestamp, dir=DIR", .is_rare = true},
    {"--merge-stderr-to-stdout", NULL, OPTION_FLAG, AT(merges), "as 2>&1 for each rank",
     .is_rare = true},
    {"-output-from", "RANK", OPTION_TEXT, AT(only_rank), "drop what all other ranks print",
     .is_rare = true},
    {"--xml", NULL, OPTION_FLAG, AT(style.is_xml), "print output as an XML document",
     .is_rare = true},
    {"--xml-file", "FILE", OPTION_TEXT, AT(xml_file), "write that to a file", .is_rare = true},
    {"-print-all-exitcodes", NULL, OPTION_FLAG, AT(lists_exit_codes),
     "list the ranks' exit codes at the end", .is_rare = true},
    {"--no-pty", NULL, OPTION_FLAG, AT(has_no_pty), "ranks write to a pipe, even on a terminal",
     .is_rare = true},
    {0},
};

struct option_group output_options_group(struct output_options *options)
{
    return (struct option_group){"Output", table, options};
}

/* What Open MPI's directives and qualifiers ask for. */
struct request {
    const char *tag;              /* a pattern */
    const char *directory, *file; /* the same */
    bool is_stamped, lacks_job, lacks_copy;
};

static char *keep(struct output_options *options, char *text)
{
    struct option_texts *made = &options->made;
    made->items = mem_grow(made->items, made->count, sizeof text);
    return made->items[made->count++] = text;
}

/* Open MPI 5 names a job after its launcher's process, so that one run spares another's files. */
static const char *namespace_pattern(struct output_options *options)
{
    char host[HOST_NAME_MAX + 1] = "";
    if (gethostname(host, sizeof host - 1) < 0)
        strcpy(host, "localhost");
    host[strcspn(host, ".")] = '\0';
    return keep(options,
                mem_format("prterun-%s-%d@%%j", keep(options, pattern_quote(host)), getpid()));
}

/* As in Open MPI, the start of a word will do, in any letter case. */
static bool abbreviates(const char *word, const char *whole)
{
    return *word && strncasecmp(word, whole, strlen(word)) == 0;
}

static bool take_qualifier(struct request *request, const char *word)
{
    if (strcasecmp(word, "nojobid") == 0)
        request->lacks_job = true;
    else if (strcasecmp(word, "nocopy") == 0)
        request->lacks_copy = true;
    else if (strcasecmp(word, "copy") == 0)
        request->lacks_copy = false;
    else
        return strcasecmp(word, "raw") == 0; /* a line without its end comes soon anyway */
    return true;
}

/* Cuts them off the end of the text. A path may have colons and commas of its own. */
static void take_qualifiers(struct request *request, char *text)
{
    for (char *at = text + strlen(text); at-- > text;) {
        if (*at != ':' && *at != ',')
            continue;
        if (!take_qualifier(request, at + 1))
            return;
        *at = '\0';
    }
}

static int take_path(struct output_options *options, const char *path, const char **pattern,
                     struct error *error)
{
    if (!path || !*path)
        return error_set(error, "a path is missing, as in --output dir=logs");
    *pattern = keep(options, pattern_quote(path));
    return 0;
}

static int take_directive(struct output_options *options, struct request *request, char *value,
                          struct error *error)
{
    const char *name = strsep(&value, "=");
    if (abbreviates(name, "directory"))
        return take_path(options, value, &request->directory, error);
    if (abbreviates(name, "filename"))
        return take_path(options, value, &request->file, error);
    if (abbreviates(name, "tag"))
        request->tag = "[%j,%r]";
    else if (abbreviates(name, "tag-detailed"))
        request->tag = "[%j,%r][%h:%P]";
    else if (abbreviates(name, "tag-fullname"))
        request->tag = keep(options, mem_format("[%s,%%r]", namespace_pattern(options)));
    else if (abbreviates(name, "rank"))
        request->tag = "[%r]";
    else if (abbreviates(name, "timestamp"))
        request->is_stamped = true;
    else if (abbreviates(name, "xml"))
        options->style.is_xml = true;
    else if (abbreviates(name, "merge-stderr-to-stdout"))
        options->merges = true;
    else if (!take_qualifier(request, name))
        return error_set(error,
                         "'%s' is not tag, tag-detailed, tag-fullname, rank, timestamp, xml, "
                         "merge-stderr-to-stdout, dir=DIR or file=NAME; -outfile-pattern names "
                         "a file for output",
                         error_excerpt(name).text);
    return value ? error_set(error, "%s takes no value", name) : 0;
}

static int take_directives(struct output_options *options, struct request *request,
                           struct error *error)
{
    for (size_t i = 0; i < options->directives.count; i++) {
        char *rest = keep(options, mem_string(options->directives.items[i]));
        for (char *word; (word = strsep(&rest, ","));) {
            take_qualifiers(request, word);
            if (*word && take_directive(options, request, word, error) < 0)
                return error_prefix(error, "--output");
        }
    }
    return 0;
}

static void settle_label(struct output_options *options, const struct request *request)
{
    struct output_style *style = &options->style;
    const char *stamp = request->is_stamped  ? "[%T]"
                        : options->with_time ? "%T"
                        : options->with_date ? "%D :"
                                             : "";
    const char *label = style->label, *gap = *stamp ? " " : "";
    if (!label && (request->tag || request->is_stamped)) {
        const char *tag = request->tag ? request->tag : options->with_tag ? "[%j,%r]" : "";
        if (*tag || !(options->with_rank || options->with_task))
            label = keep(options, mem_format("%s<%%s>: ", tag));
    }
    if (!label && options->with_tag)
        label = "[1,%r]<%s>:";
    if (!label && options->with_time && !options->with_rank && !options->with_task)
        label = "<%s>:";
    /* Open MPI's own labels follow its stamps closely. */
    if (label && !style->label && !options->with_date)
        gap = "";
    if (!label)
        label = options->with_rank ? "[%r] " : options->with_task ? "%R: " : "";
    style->stamps_xml = *stamp;
    if (*stamp || *label)
        style->label = keep(options, mem_format("%s%s%s", stamp, gap, label));
}

static int settle_files(struct output_options *options, struct request *request,
                        struct error *error)
{
    struct output_style *style = &options->style;
    int ways = !!options->directory + !!request->directory + !!request->file;
    if (!ways)
        return 0;
    if (ways > 1 || style->files[0] || style->files[1])
        return error_set(error, "give only one of --output-filename, --output dir=, --output "
                                "file=, and -outfile-pattern with -errfile-pattern");
    if (options->directory) {
        char *path = keep(options, mem_string(options->directory));
        take_qualifiers(request, path);
        if (!*path)
            return error_set(error, "--output-filename needs a directory");
        request->directory = keep(options, pattern_quote(path));
    }
    const char *job = request->lacks_job   ? ""
                      : options->directory ? "%j"
                                           : namespace_pattern(options);
    for (int i = 0; i < 2; i++)
        style->files[i] =
            keep(options, request->file ? mem_format("%s%s%s.%%Z.%s", request->file,
                                                     *job ? "." : "", job, i ? "err" : "out")
                                        : mem_format("%s%s%s/rank.%%Z/%%s", request->directory,
                                                     *job ? "/" : "", job));
    if (options->merges)
        style->files[1] = NULL;
    style->has_rank_files = true;
    style->copies = !request->lacks_copy;
    return 0;
}

int output_options_settle(struct output_options *options, struct error *error)
{
    struct output_style *style = &options->style;
    struct request request = {0};
    if (pattern_check(style->label, error) < 0 || pattern_check(style->files[0], error) < 0 ||
        pattern_check(style->files[1], error) < 0 || take_directives(options, &request, error) < 0)
        return -1;
    style->has_only_rank = options->only_rank;
    if (options->only_rank &&
        number_parse(options->only_rank, 0, INT32_MAX, &style->only_rank, error) < 0)
        return error_prefix(error, "-output-from");
    settle_label(options, &request);
    if (options->xml_file) {
        style->is_xml = true;
        if (!text_is(options->xml_file, "-"))
            style->xml_file = keep(options, pattern_quote(options->xml_file));
    }
    return settle_files(options, &request, error);
}

void output_options_release(struct output_options *options)
{
    while (options->made.count)
        free(options->made.items[--options->made.count]);
    free(options->made.items);
}

bool output_options_show_ranks(const struct output_options *options)
{
    return (!options->style.files[0] || options->style.copies) && !options->style.is_xml;
}
