#include "launcher/check/results.h"

#include <ctype.h>
#include <stdlib.h>

#include "common/host_range.h"
#include "common/memory.h"

static const char *const topics[CHECK_TOPIC_COUNT] = {
    "login", "version", "link", "directory", "program", "descriptors", "locked memory", "RDMA"};

/* What a failed start says, in the order in which to look for it. The last matches anything. */
static const struct diagnosis {
    const char *sign;
    enum check_topic topic;
    const char *remedy;
    bool has_own_remedy; /* after the last semicolon */
} diagnoses[] = {
    {"can take no copy", CHECK_VERSION, "install Pando at the same path there", true},
    {"didn't accept task", CHECK_LOGIN,
     "use a parallel environment with control_slaves TRUE, and a free slot on that host"},
    {"before its task called", CHECK_LOGIN,
     "see the job's standard error, whether 'pbsdsh hostname' works, and whether Pando is there"},
    {"Could not resolve", CHECK_LOGIN,
     "correct the name, or add it to /etc/hosts or ~/.ssh/config"},
    {"Host key verification", CHECK_LOGIN,
     "log in by hand once to accept the key, or remove the old one with ssh-keygen -R"},
    {"Permission denied (", CHECK_LOGIN, "allow a login with no password, as with ssh-copy-id"},
    {"connect to host", CHECK_LOGIN,
     "check that the host is up, and that its sshd listens at that port"},
    {"speaks protocol", CHECK_VERSION, "install the launch host's version there"},
    {"cannot reach the parent", CHECK_LINK,
     "choose the network with -iface, or open the ports of --port-range"},
    {"no answer in", CHECK_LOGIN,
     "see what holds up 'ssh HOST true', such as a hung mount or an rc file"},
    {"", CHECK_LOGIN, "see whether 'ssh HOST true' works with no question"},
};

struct results {
    struct check_record *list;
    size_t count;
    char **texts; /* those of our own making */
    size_t text_count;
};

static void add(struct results *results, struct check_record record)
{
    results->list = mem_grow(results->list, results->count, sizeof record);
    results->list[results->count++] = record;
}

static bool is_in_name(char letter)
{
    return letter && (isalnum((unsigned char)letter) || strchr("_-/", letter));
}

/* Without the host's name, so that hosts which fail alike are merged. */
static char *generalized(const char *reason, const char *host)
{
    const char *cause = text_starts(reason, "cannot start a daemon") ? strstr(reason, ": ") : NULL;
    const char *start = cause ? cause + 2 : reason;
    char *text;
    size_t size, length = strlen(host);
    FILE *stream = mem_stream_open(&text, &size);
    for (const char *at = start; *at;) {
        bool is_host = text_starts(at, host) && !is_in_name(at[length]) &&
                       (at == start || !is_in_name(at[-1]));
        fprintf(stream, "%.*s", is_host ? 4 : 1, is_host ? "HOST" : at);
        at += is_host ? length : 1;
    }
    mem_stream_close(stream);
    return text;
}

static void add_failure(struct results *results, uint32_t id, const struct host_record *host)
{
    const char *reason = *host->reason ? host->reason : "its daemon has not answered";
    const struct diagnosis *diagnosis = diagnoses;
    while (!strstr(reason, diagnosis->sign))
        diagnosis++;
    const char *semicolon = diagnosis->has_own_remedy ? strrchr(reason, ';') : NULL;
    char *cause = mem_copy(reason, semicolon ? (size_t)(semicolon - reason) : strlen(reason));
    char *text = generalized(cause, host->name);
    free(cause);
    results->texts[results->text_count++] = text;
    add(results,
        (struct check_record){id, diagnosis->topic, text,
                              semicolon ? semicolon + strspn(semicolon, "; ") : diagnosis->remedy});
}

static int compare_results(const struct check_record *a, const struct check_record *b)
{
    if (!*a->remedy != !*b->remedy)
        return *a->remedy ? -1 : 1;
    return a->topic != b->topic ? (int)a->topic - (int)b->topic : strcmp(a->text, b->text);
}

static int compare_records(const void *one, const void *other)
{
    const struct check_record *a = one, *b = other;
    int order = compare_results(a, b);
    return order ? order : (a->id > b->id) - (a->id < b->id);
}

void results_add(json_t *document, struct result result)
{
    json_t *rows = json_object_get(document, "results");
    size_t place = json_array_size(rows);
    while (*result.remedy && place &&
           json_is_true(json_object_get(json_array_get(rows, place - 1), "ok")))
        place--;
    char *hosts = host_range_compress(result.hosts, result.count, false);
    json_t *row =
        json_pack("{s:s, s:b, s:o, s:i, s:o, s:o}", "check", result.check, "ok", !*result.remedy,
                  "hosts", document_string(hosts), "count", (int)result.count, "result",
                  document_string(result.text), "remedy", document_string(result.remedy));
    if (json_array_insert_new(rows, place, row) < 0)
        mem_exhausted();
    if (*result.remedy)
        document_set(document, "ok", json_false());
    free(hosts);
}

static json_t *merge(const struct results *results, const struct roster *roster)
{
    json_t *document = document_made(json_pack("{s:b, s:[]}", "ok", true, "results"));
    const char **names = mem_array(results->count, sizeof *names);
    for (size_t first = 0, count; first < results->count; first += count) {
        const struct check_record *record = &results->list[first];
        for (count = 0;
             first + count < results->count && compare_results(record, record + count) == 0;
             count++)
            names[count] = roster->hosts[record[count].id % roster->count].name;
        results_add(document, (struct result){topics[record->topic], names, count, record->text,
                                              record->remedy});
    }
    free(names);
    return document;
}

json_t *results_describe(const struct roster *roster, struct msg_reader *report, bool *is_chosen,
                         struct error *error)
{
    struct results results = {.texts = mem_array(roster->count + 1, sizeof(char *))};
    bool *has_answered = mem_array(roster->count, sizeof *has_answered);
    while (msg_has_more(report)) {
        struct check_record record = check_record_get(report);
        if (record.id >= roster->count) /* it has only just been added */
            continue;
        has_answered[record.id] |= record.topic == CHECK_VERSION;
        if (is_chosen[record.id])
            add(&results, record);
    }
    for (uint32_t id = 1; id < roster->count; id++) {
        if (is_chosen[id] && !has_answered[id])
            add_failure(&results, id, &roster->hosts[id]);
        is_chosen[id] &= has_answered[id];
    }
    for (size_t i = 0; i < results.count; i++)
        if (results.list[i].topic == CHECK_VERSION && *results.list[i].remedy)
            is_chosen[results.list[i].id % roster->count] = false;
    if (results.count)
        qsort(results.list, results.count, sizeof *results.list, compare_records);
    json_t *document = msg_end(report, error) < 0 ? NULL : merge(&results, roster);
    mem_free_strings(results.texts);
    free(results.list);
    free(has_answered);
    return document;
}

void results_print(const json_t *document)
{
    const json_t *rows = json_object_get(document, "results");
    int width = MIN(document_width(rows, "hosts", "HOSTS"), 30);
    printf("     %-13s  %-*s  RESULT\n", "CHECK", width, "HOSTS");
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        const char *remedy = document_text(row, "remedy");
        printf("%-3s  %-13s  %-*s  %s\n", *remedy ? "***" : "ok", document_text(row, "check"),
               width, document_text(row, "hosts"),
               error_one_line(document_text(row, "result")).text);
        if (*remedy)
            printf("     remedy: %s\n", error_one_line(remedy).text);
    }
}
