/* Goes through the settings from the strongest to the weakest, and obeys each whose topic is still
 * open. A bad one does not end the command, since it may be meant for another launcher's jobs. */
#include <stdlib.h>

#include "common/basics.h"
#include "common/memory.h"
#include "launcher/settings/table.h"

#define MAPPERS "--rankfile, --rank-hosts, -rankmap, -grr, --distribution, --map-by=rankfile"
#define BINDERS "--bind-to, --cpu-bind, --binding, --rankfile, --map-by=rankfile, --map-by=pe-list"
/* These mean nothing to ranks that are not bound. */
#define CPU_CHOOSERS "--cpus-per-rank, --cpu-list, --map-by=pe="

static const struct topic_facts {
    enum scope scope;
    /* The options that override it. With `=`, only a value that has that word does. */
    const char *rivals;
} topics[] = {
    [TOPIC_STARTER] = {SCOPE_TREE, "--launcher"},
    [TOPIC_SHELL] = {SCOPE_TREE, "--launcher-exec"},
    [TOPIC_SHELL_WORDS] = {SCOPE_TREE, "--launcher-args"},
    [TOPIC_INTERFACE] = {SCOPE_TREE, "-iface"},
    [TOPIC_PORTS] = {SCOPE_TREE, "--port-range"},
    [TOPIC_PATIENCE] = {SCOPE_TREE, "--host-timeout"},
    [TOPIC_HOSTS] = {SCOPE_HOSTS, "-host, -f, --nodelist, --rank-hosts"},
    [TOPIC_TIMEOUT] = {SCOPE_TIME, "--timeout"},
    [TOPIC_RANK_FILE] = {SCOPE_RANKS, MAPPERS ", --map-by, -ppn"},
    [TOPIC_RANKS] = {SCOPE_RANKS, "-n"},
    [TOPIC_RANKS_PER_HOST] = {SCOPE_RANKS, MAPPERS ", -ppn, --map-by=ppr, --map-by=seq"},
    [TOPIC_MAPPING] = {SCOPE_RANKS, MAPPERS ", --map-by"},
    [TOPIC_RANKING] = {SCOPE_RANKS, MAPPERS ", --rank-by"},
    [TOPIC_BINDING] = {SCOPE_RANKS, BINDERS},
    [TOPIC_CPUS_PER_RANK] = {SCOPE_RANKS, "--cpus-per-rank, --map-by=pe=, --rankfile"},
    [TOPIC_CPU_SET] = {SCOPE_RANKS, "--cpu-list, --rankfile"},
    [TOPIC_MEMORY] = {SCOPE_RANKS, "--membind, --mem-bind"},
    [TOPIC_OVERSUBSCRIPTION] = {SCOPE_RANKS,
                                "--oversubscribe, --nooversubscribe, --map-by=oversubscribe"},
    [TOPIC_LABEL] = {SCOPE_RANKS, "-l, --label, --tag-output, -prepend-pattern, --output"},
    [TOPIC_PASSED] = {SCOPE_RANKS, "-genvall, -genvnone, -genvlist"},
    [TOPIC_VARIABLES] = {SCOPE_RANKS, ""},
    [TOPIC_OTHER] = {SCOPE_RANKS, ""},
};

static const struct origin *find_among(const struct reading *reading, const char *options)
{
    const struct origin *rival = NULL;
    for (const char *at = options; *at && !rival; at += strspn(at, ", ")) {
        struct phrase name = phrase_format("%.*s", (int)strcspn(at, ","), at);
        char *word = name.text;
        at += strlen(word);
        rival = origins_find(reading->origins, strsep(&word, "="));
        if (rival && word && !strcasestr(rival->value, word))
            rival = NULL;
    }
    return rival;
}

const struct origin *rival_of(const struct reading *reading, enum topic topic)
{
    return find_among(reading, topics[topic].rivals);
}

static enum verdict yield_to(struct reading *reading, const struct origin *rival)
{
    return idle(reading, "%s wins", rival->source ? rival->source : rival->option);
}

/* Some values are read only when all options are settled, and a bad one would then end the job. */
static int try_alone(const char *option, const char *text, struct error *error)
{
    struct run_options trial;
    int result = run_options_parse(
        &trial, (char *[]){(char *)option, (char *)text, "--dry-run", NULL}, error);
    run_options_release(&trial);
    return result;
}

static bool must_be_obeyed(const struct found *found)
{
    return found->row->is_strict && found->level == LEVEL_ENVIRONMENT;
}

enum verdict choose(struct reading *reading, const struct found *found, const char *option,
                    const char *text)
{
    const struct origin *rival = origins_find(reading->origins, option);
    if (rival && found->row->topic == TOPIC_OTHER)
        return yield_to(reading, rival);
    if (text && topics[found->row->topic].scope == SCOPE_RANKS && !must_be_obeyed(found) &&
        try_alone(option, text, reading->error) < 0)
        return VERDICT_REFUSED;
    struct option_group groups[] = {tree_options_group(reading->tree), {0}};
    groups[0].origins = reading->origins;
    int result = reading->job
                     ? run_options_set(reading->job, option, text, found->source, reading->error)
                     : options_set(groups, option, text, found->source, reading->error);
    return result < 0 ? VERDICT_REFUSED : VERDICT_OBEYED;
}

static enum verdict obey_option(struct reading *reading, const struct found *found)
{
    struct phrase words = phrase_format("%s", found->row->option);
    char *text = words.text;
    const char *option = strsep(&text, " ");
    if (!found->row->is_switch)
        return choose(reading, found, option, found->value);
    enum verdict verdict = read_switch(reading, found->value);
    return verdict == VERDICT_OBEYED ? choose(reading, found, option, text) : verdict;
}

static bool is_of_outer_job(const struct reading *reading, const struct found *found)
{
    if (!reading->outer || found->level != LEVEL_ENVIRONMENT || !found->is_for_one_job)
        return false;
    char *item = mem_format("|%s|", found->entry);
    bool is_listed = strstr(reading->outer, item);
    free(item);
    return is_listed;
}

static enum verdict obey(struct reading *reading, const struct found *found)
{
    enum topic topic = found->row->topic;
    const struct origin *rival = rival_of(reading, topic);
    const struct found *winner = topic < TOPIC_OTHER ? reading->winners[topic] : NULL;
    if (is_of_outer_job(reading, found))
        return idle(reading, "it is the outer job's");
    if (!rival && topic == TOPIC_BINDING && !found->row->is_strict &&
        strcasecmp(found->value, "none") == 0)
        rival = find_among(reading, CPU_CHOOSERS);
    if (rival)
        return yield_to(reading, rival);
    if (winner && !(found->row->obey == obey_in_binding && winner->row->obey == obey_in_binding))
        return idle(reading, "%s wins", winner->source);
    if (found->is_of_some && found->row->obey != obey_in_binding &&
        found->row->obey != obey_nothing)
        return refuse(reading, "it can only be set for all programs, as with -genv");
    enum verdict verdict = (found->row->obey ? found->row->obey : obey_option)(reading, found);
    if (verdict == VERDICT_OBEYED && topic < TOPIC_OTHER)
        reading->winners[topic] = found;
    return verdict;
}

static int conclude(struct reading *reading, const struct found *found, enum verdict verdict)
{
    if (verdict == VERDICT_FAILED || (verdict == VERDICT_REFUSED && must_be_obeyed(found)))
        return error_prefix(reading->error, "%s", found->source);
    if (verdict == VERDICT_OBEYED || verdict == VERDICT_OBEYED_ASIDE)
        return 0;
    struct phrase setting = phrase_format("%s=%s", found->source, error_excerpt(found->value).text);
    origins_note_unused(reading->origins, setting.text, reading->error->text);
    if (verdict == VERDICT_REFUSED)
        remarks_add(reading->remarks, "%s is not obeyed: %s", setting.text, reading->error->text);
    return 0;
}

/* Ranks inherit the settings, and one of them may run a job of its own, of another shape. */
static void tell_inner_jobs(const struct reading *reading)
{
    char *text = NULL;
    size_t size;
    FILE *list = NULL;
    for (size_t i = 0; i < reading->count; i++) {
        if (!reading->found[i].is_for_one_job)
            continue;
        if (!list)
            fputs(OUTER_VARIABLE "=|", list = mem_stream_open(&text, &size));
        fprintf(list, "%s|", reading->found[i].entry);
    }
    if (!list)
        return;
    mem_stream_close(list);
    gather_export(reading->job, text);
}

/* HYDRA_HOST_FILE and HYDRA_BINDING hold for every job, as they do under Hydra. */
static bool is_for_one_job(const struct setting *row)
{
    return topics[row->topic].scope & (SCOPE_HOSTS | SCOPE_RANKS) && !row->is_strict &&
           row->obey != obey_hydra_host_file && row->obey != obey_in_binding &&
           row->obey != obey_nothing;
}

static int apply(struct reading *reading, unsigned scopes)
{
    if (gather(reading) < 0)
        return -1;
    for (size_t i = 0; i < reading->count; i++) {
        struct found *found = &reading->found[i];
        enum scope scope = topics[found->row->topic].scope;
        found->is_for_one_job = is_for_one_job(found->row);
        if (scope & scopes && conclude(reading, found, obey(reading, found)) < 0)
            return -1;
    }
    return reading->shell ? conclude(reading, reading->shell, login_finish(reading)) : 0;
}

static void release(struct reading *reading)
{
    gather_release(reading);
    free(reading->shell_words);
}

/* The first program has taken what the settings say of hosts and directories. */
static void share_among_programs(struct run_options *job, const struct reading *reading)
{
    const struct origin *directory = origins_find(&job->origins, "-wdir"),
                        *search = origins_find(&job->origins, "-path");
    for (size_t i = 0; i < job->segment_count; i++) {
        struct segment_options *segment = &job->segments[i];
        if (reading->winners[TOPIC_HOSTS]) {
            segment->first_host = i ? job->tree.hosts.count : 0;
            segment->end_host = job->tree.hosts.count;
            segment->first_file = i ? job->tree.host_files.count : 0;
            segment->end_file = job->tree.host_files.count;
        }
        if (directory && directory->source && text_starts(directory->source, "PALS_"))
            segment->directory = directory->value;
        if (search && search->source && text_starts(search->source, "PALS_"))
            segment->search = search->value;
    }
}

/* A site may bind everybody's jobs so, and a job with more ranks than cores must still run. */
static bool binds_by_default(const struct reading *reading)
{
    for (enum topic topic = TOPIC_MAPPING; topic <= TOPIC_CPU_SET; topic++) {
        const struct found *winner = reading->winners[topic];
        if (winner && winner->level >= LEVEL_ENVIRONMENT && !winner->row->is_strict &&
            winner->row->obey != obey_in_binding)
            return !reading->job->place.no_oversubscribe;
    }
    return false;
}

/* A site's setting for whole nodes must not stop a job that has a part of one. */
static bool is_binding_preset(const struct reading *reading)
{
    const struct origin *given = NULL;
    bool is_preset = false;
    for (enum topic topic = TOPIC_MAPPING; topic <= TOPIC_CPU_SET; topic++) {
        const struct found *winner = reading->winners[topic];
        if (winner && (winner->level < LEVEL_ENVIRONMENT || winner->row->is_strict))
            return false;
        is_preset |= winner != NULL;
        given = winner || given ? given : rival_of(reading, topic);
        given = given && given->source ? NULL : given;
    }
    return is_preset && !given && !gather_value(reading, "MV2_CPU_MAPPING");
}

static int apply_to_job(struct reading *reading, unsigned scopes)
{
    struct run_options *job = reading->job;
    if (apply(reading, scopes) < 0)
        return -1;
    if (!reading->count)
        return run_options_settle(job, reading->error);
    if (reading->winners[TOPIC_HOSTS] && job->tree.hosts.count)
        job->tree.hosts_source = origins_find(&job->origins, "-host")->source;
    share_among_programs(job, reading);
    tell_inner_jobs(reading);
    /* Or Open MPI 4 would bind itself by that policy, where an option has left it unbound. */
    const char *policy = gather_value(reading, "hwloc_base_binding_policy");
    if (policy && !text_is(policy, "none"))
        gather_export(job, mem_string("OMPI_MCA_orte_bound_at_launch=1"));
    if (run_options_settle(job, reading->error) < 0)
        return -1;
    bool may_overload = binds_by_default(reading), is_preset = is_binding_preset(reading);
    for (size_t i = 0; i <= job->segment_count; i++) {
        struct bind_request *request =
            i ? &job->segments[i - 1].binding.request : &job->binding.request;
        request->may_overload |= may_overload;
        request->is_preset = is_preset;
    }
    return 0;
}

int settings_parse_job(struct run_options *options, struct option_group more, char **words,
                       unsigned scopes, struct error *error)
{
    if (run_options_read(options, more, words, error) < 0)
        return -1;
    struct reading reading = {options, &options->tree, &options->origins, options->remarks, error};
    int result = apply_to_job(&reading, scopes);
    release(&reading);
    return result;
}

int settings_apply_to_tree(struct tree_options *tree, struct origins *origins, unsigned scopes,
                           struct error *error)
{
    struct remarks remarks = {0};
    struct reading reading = {NULL, tree, origins, &remarks, error};
    int result = apply(&reading, scopes);
    remarks_print(&remarks, stderr);
    remarks_release(&remarks);
    release(&reading);
    return result;
}

int settings_explain(const struct origins *origins, struct error *error)
{
    static const char *const options[] = {"-host", "-f",       "--rankfile", "-n",
                                          "-ppn",  "--map-by", "--nolocal",  "--nooversubscribe"};
    for (size_t i = 0; i < COUNT_OF(options) && !error->code; i++) {
        const struct origin *origin = origins_find(origins, options[i]);
        if (origin && origin->source)
            error_format(error, "%s; %s comes from %s", error->text, origin->option,
                         origin->source);
    }
    return -1;
}
