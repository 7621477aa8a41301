/* MPD's commands for a running ring. A daemon's id is `host_N`, and a job's is `number@host`. */
#include <netdb.h>
#include <pwd.h>
#include <signal.h>
#include <stdlib.h>

#include "common/memory.h"
#include "common/number.h"
#include "launcher/aliases.h"
#include "launcher/options/usage.h"
#include "launcher/tree/halt.h"
#include "launcher/tree/listing.h"

struct choices {
    bool is_long, ignored;
    const char *user, *job, *alias;
};

#define AT(field) offsetof(struct choices, field)
#define JOB_OPTION                                                        \
    {                                                                     \
        "-j, --jobid", "ID", OPTION_TEXT, AT(job), "the job with this id" \
    }
#define ALIAS_OPTION                                                              \
    {                                                                             \
        "-a, --alias", "ALIAS", OPTION_TEXT, AT(alias), "the job with this alias" \
    }

typedef int action_fn(struct tree_client *client, const struct usage *usage,
                      const struct choices *choices, struct error *error);

static int act_on_ring(struct usage usage, const struct option *table, char **words,
                       action_fn *action, struct error *error)
{
    struct choices choices = {0};
    struct tree_client client = {.socket = -1};
    usage.groups[0] = (struct option_group){"Options", table, &choices};
    int result = usage_parse(&usage, words, error);
    if (result == 0 && !usage.help)
        result = tree_client_open(&client, NULL, error) < 0
                     ? -1
                     : action(&client, &usage, &choices, error);
    tree_client_close(&client);
    return result;
}

static struct excerpt address_of(const char *host)
{
    struct excerpt address = {"?"};
    struct addrinfo *found;
    if (getaddrinfo(host, NULL, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found) != 0)
        return address;
    if (getnameinfo(found->ai_addr, found->ai_addrlen, address.text, sizeof address.text, NULL, 0,
                    NI_NUMERICHOST) != 0)
        address = (struct excerpt){"?"};
    freeaddrinfo(found);
    return address;
}

static int trace(struct tree_client *client, const struct usage *usage,
                 const struct choices *choices, struct error *error)
{
    struct roster roster;
    int result = roster_fetch(&roster, client, error);
    for (uint32_t i = 0; result == 0 && i < roster.count; i++) {
        const struct host_record *host = &roster.hosts[(client->daemon + i) % roster.count];
        bool is_numeric = !host->name[strspn(host->name, "0123456789.")];
        if (host->state == HOST_UP && choices->is_long)
            printf("%s_%u (%s)\n", host->name, host->id, address_of(host->name).text);
        else if (host->state == HOST_UP)
            printf("%.*s\n", (int)strcspn(host->name, is_numeric ? "" : "."), host->name);
    }
    roster_release(&roster);
    return result;
}

int command_mpdtrace(char **words, struct error *error)
{
    static const struct option table[] = {
        {"-l", NULL, OPTION_FLAG, AT(is_long), "with ids and addresses"}, {0}};
    return act_on_ring((struct usage){"mpdtrace [-l]", "Lists the hosts that are up."}, table,
                       words, trace, error);
}

static int leave(struct tree_client *client, const struct usage *usage,
                 const struct choices *choices, struct error *error)
{
    if (!usage->word_count)
        return tree_halt(client, error);
    char *host = mem_string(text_is(usage->words[0], "localmpd") ? "localhost" : usage->words[0]),
         *suffix = strrchr(host, '_');
    if (suffix && number_is_digits(suffix + 1))
        *suffix = '\0';
    int result = tree_retire(client, host, error);
    free(host);
    return result;
}

int command_mpdallexit(char **words, struct error *error)
{
    return act_on_ring((struct usage){"mpdallexit", "Halts the tree."}, NULL, words, leave, error);
}

int command_mpdexit(char **words, struct error *error)
{
    struct usage usage = {"mpdexit ID|localmpd",
                          "Takes out one daemon, by its id from 'mpdtrace -l'.", .least_words = 1,
                          .most_words = 1};
    return act_on_ring(usage, NULL, words, leave, error);
}

static void print_processes(const json_t *job, const char *user)
{
    const json_t *processes = json_object_get(job, "processes");
    const char *command = document_text(job, "command");
    for (size_t i = 0; i < json_array_size(processes); i++) {
        const json_t *process = json_array_get(processes, i);
        printf("jobid    = %lld@%s\njobalias = %s\nusername = %s\nhost     = %s\npid      = "
               "%lld\nsid      = %lld\n"
               "rank     = %lld\npgm      = %.*s\n\n",
               document_number(job, "job"), document_text(job, "from"), document_text(job, "alias"),
               user, document_text(process, "host"), document_number(process, "pid"),
               document_number(process, "pid"), document_number(process, "rank"),
               (int)strcspn(command, " \n"), command);
    }
}

static int list_jobs(struct tree_client *client, const struct usage *usage,
                     const struct choices *choices, struct error *error)
{
    json_t *document = listing_jobs(client, error), *jobs = json_object_get(document, "jobs");
    if (!document)
        return -1;
    const struct passwd *account = getpwuid(geteuid());
    const char *user = account ? account->pw_name : "";
    for (size_t i = 0; i < json_array_size(jobs); i++) {
        const json_t *job = json_array_get(jobs, i);
        if ((!choices->user || text_is(choices->user, user)) &&
            (!choices->job || strtoll(choices->job, NULL, 10) == document_number(job, "job")) &&
            (!choices->alias || text_is(choices->alias, document_text(job, "alias"))))
            print_processes(job, user);
    }
    json_decref(document);
    return EXIT_SUCCESS;
}

int command_mpdlistjobs(char **words, struct error *error)
{
    static const struct option table[] = {
        {"-u, --user", "USER", OPTION_TEXT, AT(user), "this user's jobs"},
        JOB_OPTION,
        ALIAS_OPTION,
        {0}};
    return act_on_ring((struct usage){"mpdlistjobs [OPTION...]", "Lists every rank."}, table, words,
                       list_jobs, error);
}

static int signal_job(struct tree_client *client, const char *id, const char *alias, int signal,
                      struct error *error)
{
    if (!id == !alias)
        return error_set(error, "give either a job's id or its alias");
    char *job = id ? mem_copy(id, strcspn(id, "@")) : mem_string(alias);
    int result = listing_signal(client, job, signal, error);
    free(job);
    return result;
}

static int kill_job(struct tree_client *client, const struct usage *usage,
                    const struct choices *choices, struct error *error)
{
    return signal_job(client, usage->words[0], choices->alias, SIGKILL, error);
}

int command_mpdkilljob(char **words, struct error *error)
{
    static const struct option table[] = {ALIAS_OPTION, {0}};
    struct usage usage = {"mpdkilljob NUMBER [DAEMON] | -a ALIAS", "Kills a job.", .most_words = 2};
    return act_on_ring(usage, table, words, kill_job, error);
}

static int send_signal(struct tree_client *client, const struct usage *usage,
                       const struct choices *choices, struct error *error)
{
    int signal = listing_parse_signal(usage->words[0]);
    return signal ? signal_job(client, choices->job, choices->alias, signal, error)
                  : error_set(error, "'%s' is no signal", error_excerpt(usage->words[0]).text);
}

int command_mpdsigjob(char **words, struct error *error)
{
    static const struct option table[] = {
        JOB_OPTION,
        ALIAS_OPTION,
        {"-g, -s", NULL, OPTION_FLAG, AT(ignored), "no effect: each rank's group gets it"},
        {0}};
    struct usage usage = {"mpdsigjob SIGNAL -j ID | -a ALIAS", "Signals a job.", .least_words = 1,
                          .most_words = 1};
    return act_on_ring(usage, table, words, send_signal, error);
}

static int test_ring(struct tree_client *client, const struct usage *usage,
                     const struct choices *choices, struct error *error)
{
    int64_t loops = 1;
    if (usage->word_count && number_parse(usage->words[0], 1, INT32_MAX, &loops, error) < 0)
        return -1;
    json_t *document = listing_ping(client, loops, error);
    if (!document)
        return -1;
    printf("time for %lld loops = %f seconds\n", (long long)loops,
           json_real_value(json_object_get(document, "mean_ms")) * (double)loops / 1000);
    json_decref(document);
    return EXIT_SUCCESS;
}

int command_mpdringtest(char **words, struct error *error)
{
    struct usage usage = {"mpdringtest [LOOPS]", "Times messages through the tree.",
                          .most_words = 1};
    return act_on_ring(usage, NULL, words, test_ring, error);
}
