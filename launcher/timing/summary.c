#include "launcher/timing/summary.h"

#include <stdlib.h>

#include "common/memory.h"

enum { BAR_WIDTH = 20 };

static struct excerpt name_phase(enum phase phase)
{
    static const char *const names[PHASE_COUNT] = {
        "tree up",  "files staged", "ranks started", "first contact", "puts", [PHASE_GETS] = "gets",
        "MPI_Init", "run",          "teardown",      "MPI_Init"};
    struct excerpt name;
    if (names[phase])
        snprintf(name.text, sizeof name.text, "%s", names[phase]);
    else
        snprintf(name.text, sizeof name.text, "fence %d%s", phase - PHASE_FENCE + 1,
                 phase + 1 == PHASE_GETS ? "+" : "");
    return name;
}

struct excerpt summary_duration(double seconds)
{
    struct excerpt text;
    if (seconds < 1e-5)
        return (struct excerpt){"<0.01 ms"};
    bool is_long = seconds >= 0.9995;
    double value = is_long ? seconds : seconds * 1e3;
    snprintf(text.text, sizeof text.text, "%.*f %s", value < 9.995 ? 2 : value < 99.95, value,
             is_long ? "s" : "ms");
    return text;
}

static double seconds_in(const json_t *object, const char *key)
{
    return json_number_value(json_object_get(object, key));
}

static json_t *describe_phase(const struct timings *timings, enum phase phase,
                              const struct summary_layout *layout)
{
    const struct spread *spread = &timings->phases[phase];
    if (!spread->samples)
        return json_pack("{s:s, s:i, s:n, s:n, s:n, s:n, s:n}", "phase", name_phase(phase).text,
                         "samples", 0, "min", "median", "max", "slowest_rank", "slowest_host");
    uint32_t node = placement_node_of(layout->placement, spread->slowest % layout->placement->size);
    const char *host = phase == PHASE_TREE ? timings->slowest_host
                                           : layout->hosts->hosts[layout->host_of_node[node]].name;
    return json_pack("{s:s, s:i, s:f, s:f, s:f, s:o, s:o}", "phase", name_phase(phase).text,
                     "samples", spread->samples, "min", (double)spread->least_ns / 1e9, "median",
                     (double)spread_median_ns(spread) / 1e9, "max", (double)spread->most_ns / 1e9,
                     "slowest_rank",
                     phase == PHASE_TREE ? json_null() : json_integer(spread->slowest),
                     "slowest_host", document_string(host));
}

static const struct {
    const char *key, *words;
} tallies[TALLY_COUNT] = {{"keys", "keys"},
                          {"bytes", "bytes"},
                          {"gets_from_shared_memory", "from shared memory"},
                          {"gets_from_daemon", "from the daemon"},
                          {"gets_through_tree", "through the tree"},
                          {"gets_from_owner", "from the owner"},
                          {"channel_connections", "connections"},
                          {"store_messages", "messages of the store"},
                          {"store_bytes", "their bytes"},
                          {"root_control_messages", "control messages at the root"}};

static json_t *describe_counts(const struct timings *timings)
{
    json_t *counts = document_made(json_object());
    for (int tally = 0; tally < TALLY_COUNT; tally++) {
        uint64_t count = timings->tallies[tally].count / (tally == TALLY_CONNECTION_ENDS ? 2 : 1);
        document_set(counts, tallies[tally].key,
                     timings->tallies[tally].is_observed ? json_integer((json_int_t)count)
                                                         : json_null());
    }
    return counts;
}

/* In a fence and in MPI_Init, the rank that takes longest has only waited for another. What they
 * cost by themselves shows in the rank that came last, and so took the least. */
static bool is_shared_wait(enum phase phase)
{
    return (phase >= PHASE_FENCE && phase < PHASE_GETS) || phase == PHASE_INIT;
}

static uint64_t cost_of(const struct timings *timings, enum phase phase)
{
    return is_shared_wait(phase) ? timings->phases[phase].least_ns : timings->phases[phase].most_ns;
}

/* MPI_Init holds several of the other phases, so it wins only if none of them is half of it. */
static enum phase find_dominant(const struct timings *timings)
{
    enum phase dominant = PHASE_TREE;
    for (enum phase phase = PHASE_TREE; phase < PHASE_INIT; phase++)
        dominant = cost_of(timings, phase) > cost_of(timings, dominant) ? phase : dominant;
    if (cost_of(timings, PHASE_SILENT_INIT) > cost_of(timings, dominant))
        dominant = PHASE_SILENT_INIT;
    return cost_of(timings, PHASE_INIT) > 2 * cost_of(timings, dominant) ? PHASE_INIT : dominant;
}

static struct phrase name_slowest(const json_t *phase)
{
    struct phrase who;
    if (json_is_null(json_object_get(phase, "slowest_rank")))
        who = phrase_format("%s", document_text(phase, "slowest_host"));
    else
        who = phrase_format("rank %lld on %s", document_number(phase, "slowest_rank"),
                            document_text(phase, "slowest_host"));
    return who;
}

static struct phrase conclude(enum phase dominant, const json_t *phase)
{
    struct phrase sentence;
    if (is_shared_wait(dominant))
        sentence = phrase_format(
            "Start-up was dominated by %s itself: every rank spent at least %s there.",
            name_phase(dominant).text, summary_duration(seconds_in(phase, "min")).text);
    else if (dominant == PHASE_SILENT_INIT)
        sentence =
            phrase_format("Start-up was dominated by MPI_Init, before the library first "
                          "spoke: %s took %s, and the median was %s.",
                          name_slowest(phase).text, summary_duration(seconds_in(phase, "max")).text,
                          summary_duration(seconds_in(phase, "median")).text);
    else
        sentence =
            phrase_format("Start-up was dominated by '%s': %s took %s, and the median was %s.",
                          name_phase(dominant).text, name_slowest(phase).text,
                          summary_duration(seconds_in(phase, "max")).text,
                          summary_duration(seconds_in(phase, "median")).text);
    return sentence;
}

const json_t *summary_phase(const json_t *summary, const char *name)
{
    const json_t *phases = json_object_get(summary, "phases");
    for (size_t i = 0; i < json_array_size(phases); i++)
        if (text_is(document_text(json_array_get(phases, i), "phase"), name) &&
            document_number(json_array_get(phases, i), "samples"))
            return json_array_get(phases, i);
    return NULL;
}

json_t *summary_describe(const struct timings *timings, const struct summary_layout *layout)
{
    json_t *phases = document_made(json_array());
    enum phase dominant = find_dominant(timings);
    struct phrase sentence = {"No rank was started."};
    for (enum phase phase = 0; phase <= PHASE_TEARDOWN; phase++) {
        bool is_optional = phase == PHASE_STAGE || (phase > PHASE_FENCE && phase < PHASE_GETS);
        if (is_optional && !timings->phases[phase].samples)
            continue;
        document_append(phases, describe_phase(timings, phase, layout));
    }
    json_t *row = document_made(describe_phase(timings, dominant, layout));
    if (timings->phases[PHASE_START].samples)
        sentence = conclude(dominant, row);
    json_decref(row);
    return document_made(
        json_pack("{s:i, s:i, s:i, s:n, s:o, s:o, s:s, s:o}", "format", SUMMARY_FORMAT, "ranks",
                  layout->placement->size, "hosts", layout->placement->node_count, "seconds",
                  "phases", phases, "counts", describe_counts(timings), "dominant",
                  name_phase(dominant).text, "summary", document_string(sentence.text)));
}

/* Up to the median, and on to the maximum. */
static struct excerpt draw_bar(const json_t *phase, double scale)
{
    struct excerpt bar = {""};
    for (int i = 0; i < BAR_WIDTH; i++) {
        double at = (i + 0.5) / BAR_WIDTH * scale;
        bar.text[i] = (char)(at < seconds_in(phase, "median") ? '#'
                             : at < seconds_in(phase, "max")  ? '-'
                                                              : ' ');
    }
    return bar;
}

static void print_phase(const json_t *phase, double scale, long long ranks, FILE *out)
{
    long long samples = document_number(phase, "samples");
    fprintf(out, "%-13s", document_text(phase, "phase"));
    if (!samples) {
        fputs("  not observed\n", out);
        return;
    }
    fprintf(out, " %9s %9s %9s  |%s|  %s", summary_duration(seconds_in(phase, "min")).text,
            summary_duration(seconds_in(phase, "median")).text,
            summary_duration(seconds_in(phase, "max")).text, draw_bar(phase, scale).text,
            name_slowest(phase).text);
    if (samples < ranks && !json_is_null(json_object_get(phase, "slowest_rank")))
        fprintf(out, " (seen in %lld)", samples);
    fputc('\n', out);
}

static void print_counts(const json_t *counts, const char *title, enum tally first, enum tally last,
                         FILE *out)
{
    const char *separator = "";
    bool any = false;
    for (enum tally tally = first; tally <= last; tally++)
        any |= !json_is_null(json_object_get(counts, tallies[tally].key));
    fprintf(out, "%-8s %s", title, any ? "" : "not observed");
    for (enum tally tally = first; any && tally <= last; tally++, separator = ", ") {
        if (json_is_null(json_object_get(counts, tallies[tally].key)))
            fprintf(out, "%s%s: not observed", separator, tallies[tally].words);
        else
            fprintf(out, "%s%s: %lld", separator, tallies[tally].words,
                    document_number(counts, tallies[tally].key));
    }
    fputc('\n', out);
}

/* The bars leave a long run out of their scale, or it would flatten all the rest. */
void summary_print(const json_t *summary, FILE *out)
{
    const json_t *phases = json_object_get(summary, "phases"),
                 *counts = json_object_get(summary, "counts");
    long long ranks = document_number(summary, "ranks"), hosts = document_number(summary, "hosts");
    double scale = 0;
    for (size_t i = 0; i < json_array_size(phases); i++)
        if (!text_is(document_text(json_array_get(phases, i), "phase"), "run"))
            scale = MAX(scale, seconds_in(json_array_get(phases, i), "max"));
    fprintf(out, "%lld rank%s on %lld host%s: %s from launch to exit", ranks, ranks == 1 ? "" : "s",
            hosts, hosts == 1 ? "" : "s", summary_duration(seconds_in(summary, "seconds")).text);
    if (json_is_number(json_object_get(summary, "waited")))
        fprintf(out, ", after %s of waiting for slots",
                summary_duration(seconds_in(summary, "waited")).text);
    fprintf(out, "\n%-13s %9s %9s %9s  %*s  SLOWEST\n", "PHASE", "MIN", "MEDIAN", "MAX",
            BAR_WIDTH + 2, "");
    for (size_t i = 0; i < json_array_size(phases); i++)
        print_phase(json_array_get(phases, i), scale, ranks, out);
    print_counts(counts, "put", TALLY_KEYS, TALLY_BYTES, out);
    print_counts(counts, "gets", TALLY_SHARED_GETS, TALLY_OWNER_GETS, out);
    print_counts(counts, "channel", TALLY_CONNECTION_ENDS, TALLY_CONNECTION_ENDS, out);
    print_counts(counts, "tree", TALLY_STORE_MESSAGES, TALLY_ROOT_MESSAGES, out);
    fprintf(out, "%s\n", document_text(summary, "summary"));
}
