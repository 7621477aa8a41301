/* `pando copy` and `pando cache`. Each is a job with one rank on every host: a copy ends where the
 * ranks would start, and the cache's rank is the daemon's own program. */
#include <inttypes.h>
#include <stdlib.h>

#include "common/memory.h"
#include "common/wire/log_event.h"
#include "common/wire/staging.h"
#include "launcher/commands.h"
#include "launcher/options/usage.h"
#include "launcher/run/caller.h"
#include "launcher/run/command.h"
#include "launcher/settings/settings.h"

struct files {
    struct run_options job;
    bool clears;
};

#define AT(field) offsetof(struct files, field)

typedef int files_fn(struct files *files, const struct usage *usage, struct error *error);

static int parse_and_run(struct usage usage, const struct option *table, files_fn *run,
                         char **words, struct error *error)
{
    /* The words after the program are placeholders. */
    char *job[] = {"-ppn",           "1",   "-wdir",     "/",    "--stdin",  "none",
                   "--pmi",          "pmi", "--bind-to", "none", "--no-pty", "/proc/self/exe",
                   STAGE_CACHE_ROLE, "",    "",          "",     NULL};
    struct files files = {0};
    int result = run_options_parse(&files.job, job, error);
    files.job.takes_no_slots = true;
    usage.groups[0] = tree_options_group(&files.job.tree);
    usage.groups[0].origins = &files.job.origins;
    usage.groups[1] = (struct option_group){"Options", table, &files};
    if (result == 0 && (result = usage_parse(&usage, words, error)) == 0 && !usage.help) {
        result = settings_apply_to_tree(&files.job.tree, &files.job.origins,
                                        SCOPE_HOSTS | SCOPE_TREE, error);
        files.job.segments[0].end_host = files.job.tree.hosts.count;
        result = result < 0 ? -1 : run(&files, &usage, error);
    }
    run_options_release(&files.job);
    return result;
}

static int copy(struct files *files, const struct usage *usage, struct error *error)
{
    if (!*usage->words[0] || !*usage->words[1])
        return error_set(error, "a path is empty; usage: %s", usage->synopsis);
    char *destination = caller_directory(usage->words[1], error);
    if (!destination)
        return -1;
    /* No rank runs it, but `pando status` shows it. */
    const char *shown[] = {"pando", "copy", usage->words[0], usage->words[1], NULL};
    memcpy(files->job.segments[0].command, shown, sizeof shown);
    files->job.destination = destination;
    files->job.staged = (struct option_texts){mem_new(char *), 1};
    *files->job.staged.items = mem_string(usage->words[0]);
    int result = *destination == '/' ? run_with(&files->job, error)
                                     : error_set(error, "only a job has a $" STAGE_VARIABLE);
    free(destination);
    return result;
}

int command_copy(char **words, struct error *error)
{
    static const struct option table[] = {
        {"--timeout", "SECONDS", OPTION_SECONDS, AT(job.timeout_ms), "give up after this long",
         NULL, 0, INT32_MAX * INT64_C(1000)},
        {"-v, --verbose", NULL, OPTION_LEVEL, AT(job.verbosity),
         "show logins, links and what is sent", NULL, LOG_STEP, LOG_DETAIL},
        {0}};
    return parse_and_run(
        (struct usage){
            "pando copy [OPTION...] SOURCE DEST",
            "Copies a file or folder to the same path on every host of a list, a booted "
            "tree or an\nallocation. A DEST that ends in / is the folder to put it in.\n\n"
            "  pando copy -f hosts mesh.h5 /tmp/\n  pando copy inputs /scratch/inputs",
            .least_words = 2, .most_words = 2},
        table, copy, words, error);
}

static int tend_cache(struct files *files, const struct usage *usage, struct error *error)
{
    const char *action = usage->word_count ? usage->words[0] : "list";
    if (!text_is(action, "list") && !text_is(action, "clear"))
        return error_set(error, "unexpected '%s'; usage: %s", error_excerpt(action).text,
                         usage->synopsis);
    struct phrase limit = phrase_format("%" PRId64, files->job.tree.cache_limit);
    const char **arguments = files->job.segments[0].command + 2;
    arguments[0] = files->job.tree.cache ? files->job.tree.cache : "";
    arguments[1] = limit.text;
    arguments[2] = files->clears ? "clear" : action;
    files->job.output.style.label = "%h: ";
    files->job.keep_going = true;
    return run_with(&files->job, error);
}

int command_cache(char **words, struct error *error)
{
    static const struct option table[] = {
        {"--clear", NULL, OPTION_FLAG, AT(clears), "the same as 'clear'"}, {0}};
    return parse_and_run(
        (struct usage){
            "pando cache [OPTION...] [list|clear]",
            "Lists what hosts keep of the files that were sent to them, or drops all that "
            "no job uses.\n\n  pando cache -f hosts\n  pando cache -f hosts clear",
            .most_words = 1},
        table, tend_cache, words, error);
}
