#include "launcher/status/report.h"

#include <stdlib.h>

#include "common/host_range.h"
#include "launcher/status/deadlock.h"
#include "launcher/status/wait_table.h"

/* Both `name` and `words` are in the manual. */
static const struct {
    const char *name, *words;
} activities[ACTIVITY_COUNT] = {
    [ACTIVITY_NO_DAEMON] = {"no-daemon", "host's login is not done"},
    [ACTIVITY_NO_ANSWER] = {"no-answer", "host does not answer"},
    [ACTIVITY_LOST] = {"lost", "host is lost"},
    [ACTIVITY_BEHIND] = {"behind", "waiting behind such a host"},
    [ACTIVITY_STARTING] = {"starting", "starting"},
    [ACTIVITY_AWAITS_FILES] = {"files", "waiting for its files"},
    [ACTIVITY_OUTSIDE] = {"outside", "running, not in MPI"},
    [ACTIVITY_IN_INIT] = {"init", "in MPI_Init"},
    [ACTIVITY_IN_BARRIER] = {"barrier", "in barrier"},
    [ACTIVITY_AWAITS_VALUE] = {"lookup", "waiting for a value or name"},
    [ACTIVITY_AWAITS_SPAWN] = {"spawn", "waiting for a spawn"},
    [ACTIVITY_HELD] = {"held", "held for the debugger"},
    [ACTIVITY_RUNNING] = {"running", "running"},
    [ACTIVITY_FINALIZING] = {"finalizing", "in MPI_Finalize"},
    [ACTIVITY_FINALIZED] = {"finalized", "running, after MPI_Finalize"},
    [ACTIVITY_EXITED] = {"exited", "exited"},
};

static const char *name_state(char state)
{
    switch (state) {
    case 'R':
        return "on a CPU";
    case 'S':
        return "asleep";
    case 'D':
        return "in I/O";
    case 'T':
        return "stopped";
    case 't':
        return "traced";
    case 'Z':
        return "zombie";
    default:
        return "";
    }
}

/* Hosts that hold up others come first, and then processes that cannot go on by themselves. */
static int urgency_of(const struct condition *condition)
{
    if (condition->activity <= ACTIVITY_BEHIND)
        return condition->activity == ACTIVITY_BEHIND ? 2 : 3;
    return condition->state && !strchr("RS", condition->state);
}

static int compare_oddness(const struct finding *a, const struct finding *b)
{
    if (urgency_of(&a->condition) != urgency_of(&b->condition))
        return urgency_of(&b->condition) - urgency_of(&a->condition);
    if (a->ranks != b->ranks)
        return a->ranks < b->ranks ? -1 : 1;
    if (a->condition.activity != b->condition.activity)
        return a->condition.activity < b->condition.activity ? -1 : 1;
    return a->runs[0].first < b->runs[0].first ? -1 : 1;
}

static json_t *list_ranks(const struct finding *finding)
{
    char *text;
    size_t size;
    FILE *list = mem_stream_open(&text, &size);
    for (const struct rank_run *run = finding->runs; run < finding->runs + finding->run_count;
         run++)
        fprintf(list, run->end == run->first + 1 ? "%s%u" : "%s%u-%u",
                run == finding->runs ? "" : ",", run->first, run->end - 1);
    mem_stream_close(list);
    json_t *ranks = document_string(text);
    free(text);
    return ranks;
}

/* `seen_by` has, for each node, the last finding that listed it. */
static json_t *list_hosts(const struct finding *finding, const struct placement *placement,
                          char **names, const struct finding **seen_by)
{
    const char **hosts = mem_array(MIN(finding->ranks, placement->node_count), sizeof *hosts);
    size_t count = 0;
    for (const struct rank_run *run = finding->runs; run < finding->runs + finding->run_count;
         run++) {
        for (uint32_t rank = run->first; rank < run->end; rank++) {
            uint32_t node = placement_node_of(placement, rank);
            if (seen_by[node] != finding)
                hosts[count++] = names[node];
            seen_by[node] = finding;
        }
    }
    char *text = host_range_compress(hosts, count, false);
    json_t *list = document_string(text);
    free(text);
    free(hosts);
    return list;
}

static json_t *list_frames(const char *stack)
{
    json_t *frames = document_made(json_array());
    char *copy = mem_string(stack), *rest = copy;
    for (const char *frame; (frame = strsep(&rest, "\n")) && *frame;)
        document_append(frames, document_string(frame));
    free(copy);
    return frames;
}

static json_t *describe_group(const struct finding *finding, json_t *hosts)
{
    const struct condition *condition = &finding->condition;
    bool is_behind = condition->activity == ACTIVITY_BEHIND;
    return document_made(
        json_pack("{s:i, s:o, s:o, s:s, s:o, s:o, s:o, s:o, s:o}", "count", finding->ranks, "ranks",
                  list_ranks(finding), "hosts", hosts, "activity",
                  activities[condition->activity].name, "call", document_string(condition->call),
                  "barrier", condition->barrier ? json_integer(condition->barrier) : json_null(),
                  "behind", document_string(is_behind ? condition->note : ""), "state",
                  document_string((char[]){condition->state, '\0'}), "stack",
                  !is_behind && *condition->note ? list_frames(condition->note) : json_null()));
}

static void add_waits(json_t *job, const struct findings *findings, uint32_t size,
                      uint64_t survey_ms)
{
    struct wait_graph graph = wait_graph_make(findings, size);
    struct findings groups = wait_table_group(&graph);
    json_t *rows = document_made(json_array());
    HASH_SORT(groups.waits, compare_oddness);
    for (const struct finding *group = groups.waits; group; group = finding_next(group)) {
        json_t *row = json_pack("{s:i, s:o}", "count", group->ranks, "ranks", list_ranks(group));
        wait_table_describe(document_append(rows, document_made(row)), group, size);
    }
    document_set(job, "waits", rows);
    document_set(job, "deadlock", deadlock_describe(&graph, survey_ms));
    findings_release(&groups);
    wait_graph_release(&graph);
}

json_t *report_describe(const struct job_spec *spec, uint64_t seconds, struct findings *findings,
                        uint64_t survey_ms, struct error *error)
{
    size_t nodes;
    char **names = host_range_list(spec->hosts, &nodes, error);
    if (names && nodes != spec->placement.node_count)
        error_format(error, "the job's hosts do not match its placement");
    if (!names || nodes != spec->placement.node_count) {
        mem_free_strings(names);
        return NULL;
    }
    const struct finding **seen_by = mem_array(nodes, sizeof(struct finding *));
    json_t *groups = document_made(json_array());
    findings_settle(findings);
    HASH_SORT(findings->first, compare_oddness);
    for (const struct finding *finding = findings->first; finding; finding = finding_next(finding))
        document_append(
            groups, describe_group(finding, list_hosts(finding, &spec->placement, names, seen_by)));
    free(seen_by);
    mem_free_strings(names);
    json_t *job = document_made(json_pack(
        "{s:i, s:i, s:o, s:o, s:i, s:i, s:I, s:o}", "job", spec->number, "spawn", spec->name.spawn,
        "alias", document_string(spec->alias), "command",
        document_string(job_command(spec->apps[0].argv).text), "size", spec->placement.size,
        "host_count", (int)nodes, "seconds", (json_int_t)seconds, "groups", groups));
    add_waits(job, findings, spec->placement.size, survey_ms);
    return job;
}

static struct excerpt word_activity(const json_t *group)
{
    struct excerpt text = {""};
    size_t i = 0;
    while (i + 1 < ACTIVITY_COUNT && !text_is(activities[i].name, document_text(group, "activity")))
        i++;
    if (*document_text(group, "behind"))
        snprintf(text.text, sizeof text.text, "waiting behind %s", document_text(group, "behind"));
    else if (*document_text(group, "call") && !document_number(group, "barrier"))
        snprintf(text.text, sizeof text.text, "in %s", document_text(group, "call"));
    else
        snprintf(text.text, sizeof text.text, document_number(group, "barrier") ? "%s %lld" : "%s",
                 activities[i].words, document_number(group, "barrier"));
    return text;
}

static int width_of_activities(const json_t *groups)
{
    size_t width = strlen(activities[ACTIVITY_FINALIZED].words);
    for (size_t i = 0; i < json_array_size(groups); i++)
        width = MAX(width, strlen(word_activity(json_array_get(groups, i)).text));
    return (int)width;
}

void report_print(const json_t *job, FILE *out)
{
    const json_t *groups = json_object_get(job, "groups");
    long long seconds = document_number(job, "seconds"), hosts = document_number(job, "host_count");
    fprintf(out, "job %lld", document_number(job, "job"));
    if (*document_text(job, "alias"))
        fprintf(out, " (%s)", error_excerpt(document_text(job, "alias")).text);
    if (document_number(job, "spawn"))
        fprintf(out, ", spawn %lld", document_number(job, "spawn"));
    fprintf(out, ", on %lld host%s for %lld:%02lld:%02lld: %s\n", hosts, hosts == 1 ? "" : "s",
            seconds / 3600, seconds / 60 % 60, seconds % 60,
            error_excerpt(document_text(job, "command")).text);
    int width = width_of_activities(groups);
    fprintf(out, "  COUNT  %-*s  %-8s  RANKS\n", width, "DOING", "PROCESS");
    for (size_t i = 0; i < json_array_size(groups); i++) {
        const json_t *group = json_array_get(groups, i), *stack = json_object_get(group, "stack");
        const char *state = name_state(*document_text(group, "state"));
        fprintf(out, "%7lld  %-*s  %-8s  %s on %s\n", document_number(group, "count"), width,
                word_activity(group).text, *state ? state : "-",
                error_excerpt(document_text(group, "ranks")).text,
                error_excerpt(document_text(group, "hosts")).text);
        for (size_t frame = 0; frame < json_array_size(stack); frame++)
            fprintf(out, "           %s\n",
                    error_excerpt(json_string_value(json_array_get(stack, frame))).text);
    }
    wait_table_print(json_object_get(job, "waits"), out);
    const json_t *deadlock = json_object_get(job, "deadlock");
    if (json_is_object(deadlock))
        fprintf(out, "%s\n", document_text(deadlock, "summary"));
}
