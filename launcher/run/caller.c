#include "launcher/run/caller.h"

#include <stdlib.h>
#include <sys/stat.h>

#include "common/memory.h"
int caller_export_settings(const struct run_options *options, bool is_all_local,
                           struct error *error)
{
    static const char *const transports[] = {"auto", "verbs", "tcp", "ofi"};
    char threshold[24];
    snprintf(threshold, sizeof threshold, "%lld", (long long)options->on_demand_threshold);
    if ((options->transport >= 0 &&
         setenv("PANDO_TRANSPORT", transports[options->transport], true) < 0) ||
        (options->on_demand_threshold >= 0 &&
         setenv("PANDO_ON_DEMAND_THRESHOLD", threshold, true) < 0) ||
        (options->tree.interface && !is_all_local &&
         setenv("PANDO_TCP_INTERFACE", options->tree.interface, true) < 0) ||
        (options->tree.ports && setenv("PANDO_PORT_RANGE", options->tree.ports, true) < 0) ||
        (is_all_local && setenv("PANDO_TCP_INTERFACE", "lo", false) < 0))
        return error_errno(error, "cannot set a variable");
    return 0;
}

static const char **join(const struct option_texts *first, const struct option_texts *second)
{
    const char **all = mem_array(first->count + second->count + 1, sizeof *all);
    for (size_t i = 0; i < first->count + second->count; i++)
        all[i] = i < first->count ? first->items[i] : second->items[i - first->count];
    return all;
}

void caller_choose_variables(struct job_app *app, const struct environment_options *job,
                             const struct environment_options *own)
{
    const struct environment_options *rule = own->all || own->none || own->lists.count ? own : job;
    app->passes_all = rule->all || (!rule->none && !rule->lists.count);
    app->passed = join(&rule->lists, &(struct option_texts){0});
    app->withheld = join(own->all ? &(struct option_texts){0} : &job->exclusions, &own->exclusions);
    app->variables = join(&job->variables, &own->variables);
}

int caller_describe(struct job_spec *spec, const struct run_options *options, struct error *error)
{
    spec->environment = mem_copy_array((const char *const *)environ);
    spec->is_on_terminal = output_options_show_ranks(&options->output) &&
                           !options->output.has_no_pty &&
                           ioctl(STDOUT_FILENO, TIOCGWINSZ, &spec->window) == 0;
    spec->umask = umask(0);
    umask(spec->umask);
    if (options->umask_text)
        spec->umask = (mode_t)strtoul(options->umask_text, NULL, 8);
    for (int resource = 0; resource < RLIM_NLIMITS; resource++) {
        struct rlimit limit;
        if (getrlimit(resource, &limit) < 0)
            return error_errno(error, "cannot read resource limit %d", resource);
        spec->soft_limits[resource] = limit.rlim_cur;
    }
    return 0;
}

int caller_report_pid(const char *path, struct error *error)
{
    FILE *standard = text_is(path, "-") ? stdout : text_is(path, "+") ? stderr : NULL;
    FILE *file = standard ? standard : fopen(path, "we");
    if (file)
        fprintf(file, "%d\n", (int)getpid());
    if (!file || (standard ? fflush : fclose)(file) != 0)
        return error_errno(error, "--report-pid: cannot write %s", error_excerpt(path).text);
    return 0;
}

struct staging caller_staging(const struct run_options *options, const char *origin)
{
    return (struct staging){options->sends_programs,
                            join(&options->staged, &(struct option_texts){0}),
                            options->preloads.count > 0,
                            options->destination,
                            origin,
                            options->tree.cache,
                            (uint64_t)options->tree.cache_limit};
}

char *caller_directory(const char *directory, struct error *error)
{
    if (directory && (*directory == '/' || staging_rest_of(directory)))
        return mem_string(directory);
    /* By the name in PWD, since hosts often share a link or automount point but not its target. */
    char *current = get_current_dir_name();
    if (!current)
        error_format_errno(error, "cannot name the current directory");
    if (!current || !directory)
        return current;
    char *joined = mem_format("%s/%s", current, directory);
    free(current);
    return joined;
}
